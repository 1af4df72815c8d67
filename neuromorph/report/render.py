"""Pictures of meshes, by ray casting: no OpenGL and no display."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.geometry.rays import RayCaster

Colour = tuple[int, int, int]
_LIGHT = np.array([-0.3, 0.4, 0.866])


@dataclass(frozen=True)
class Layer:
    """A ``mesh`` with one colour (3,) or a colour for each face (n, 3)."""

    mesh: Trimesh
    colours: Colour | NDArray[np.integer]
    opacity: float = 1.0


def render(
    layers: Sequence[Layer],
    centre: Floats,
    views: Sequence[Floats],
    reach: float,
    pixels: int,
    height: int | None = None,
) -> Image.Image:
    """Views side by side, square unless given a ``height`` in pixels,
    each layer painted over the last.

    A view's rows are its right, up and towards-the-viewer directions.
    """
    height = height or pixels
    steps, rows = np.linspace(-reach, reach, pixels), np.linspace(reach, -reach, height)
    rows *= (height - 1) / (pixels - 1)
    screen = np.stack(np.broadcast_arrays(steps, rows[:, None], 4.0 * reach), -1).reshape(-1, 3)
    canvas = np.full((len(views), height * pixels, 3), 255.0)
    for layer in layers:
        caster = RayCaster(layer.mesh)
        colours = np.broadcast_to(layer.colours, (len(layer.mesh.faces), 3))
        for view, picture in zip(views, canvas, strict=True):
            hits = caster.hits(centre + screen @ view, -view[2])
            seen = hits.faces >= 0
            light = 0.35 + 0.65 * np.abs(hits.normals[seen] @ (_LIGHT @ view))
            painted = colours[hits.faces[seen]] * light[:, None]
            picture[seen] += layer.opacity * (painted - picture[seen])
    return Image.fromarray(np.hstack(list(canvas.reshape(-1, height, pixels, 3))).astype(np.uint8))


def draw_scale_bar(picture: Image.Image, pixels_per_micrometre: float, at_most: float) -> None:
    """A power of ten of µm, at the bottom left."""
    bar, draw = 10.0 ** np.floor(np.log10(at_most)), ImageDraw.Draw(picture)
    end, height = 8 + bar * pixels_per_micrometre, picture.height - 10
    draw.line([(8, height), (end, height)], "black", 2)
    draw.text((end + 6, height - 6), f"{bar:g} um", "black")


def encoded(picture: Image.Image, image_format: str, **options: object) -> bytes:
    """A picture's bytes in a format of Pillow's."""
    buffer = io.BytesIO()
    picture.save(buffer, image_format, **options)
    return buffer.getvalue()
