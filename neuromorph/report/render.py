"""Pictures of meshes, by ray casting: no OpenGL and no display."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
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
    layers: Sequence[Layer], centre: Floats, views: Sequence[Floats], reach: float, pixels: int
) -> Image.Image:
    """Square views side by side, each layer painted over the last.

    A view's rows are its right, up and towards-the-viewer directions.
    """
    steps = np.linspace(-reach, reach, pixels)
    screen = np.stack(np.broadcast_arrays(steps, -steps[:, None], 4.0 * reach), -1).reshape(-1, 3)
    canvas = np.full((len(views), pixels * pixels, 3), 255.0)
    for layer in layers:
        caster = RayCaster(layer.mesh)
        colours = np.broadcast_to(layer.colours, (len(layer.mesh.faces), 3))
        for view, picture in zip(views, canvas, strict=True):
            hits = caster.hits(centre + screen @ view, -view[2])
            seen = hits.faces >= 0
            light = 0.35 + 0.65 * np.abs(hits.normals[seen] @ (_LIGHT @ view))
            painted = colours[hits.faces[seen]] * light[:, None]
            picture[seen] += layer.opacity * (painted - picture[seen])
    return Image.fromarray(np.hstack(list(canvas.reshape(-1, pixels, pixels, 3))).astype(np.uint8))


def encoded(picture: Image.Image, image_format: str, **options: object) -> bytes:
    """A picture's bytes in a format of Pillow's."""
    buffer = io.BytesIO()
    picture.save(buffer, image_format, **options)
    return buffer.getvalue()
