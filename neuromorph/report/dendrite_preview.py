"""A dendrite with its spines in colour and numbered, and its centreline."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from neuromorph.arrays import Floats
from neuromorph.dendrite.missed import SearchedDendrite
from neuromorph.dendrite.search import Search
from neuromorph.dendrite.stretch import Stretch
from neuromorph.geometry.poisson import principal_axes
from neuromorph.report.palette import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, rgb
from neuromorph.report.render import Layer, draw_scale_bar, render

_COLOURS = (ORANGE, SKY, GREEN, PURPLE, BLUE)
_SHAFT = (200, 200, 200)
_PIXELS_PER_MICROMETRE = 40
_WIDTHS = (480, 1400)
_LEGIBLE = 15  # Pixels to a µm, for the numbers.


def numbered_spines(found: Search) -> Image.Image:
    """Neighbours differ in colour."""
    colours = [_COLOURS[number % len(_COLOURS)] for number in range(len(found.spines))]
    places = {str(number): spine.mesh.centre_of() for number, spine in enumerate(found.spines)}
    return dendrite_picture(found, colours, places)


def broad_side(vertices: Floats, stretch: Stretch) -> Floats:
    """Right, up and towards the viewer: from the broad side, or along the blur."""
    flattening = np.eye(3)
    if stretch.factor > 1:
        flattening -= np.outer(stretch.axis, stretch.axis)
    _, up, right = principal_axes(_some(vertices) @ flattening)
    return np.array([right, up, np.cross(right, up)])


def dendrite_picture(
    found: Search | SearchedDendrite,
    colours: Sequence[str],
    names: Mapping[str, Floats],
    over: Sequence[Layer] = (),
) -> Image.Image:
    """With a colour for each spine that was found, ``names`` at their places, and more layers."""
    vertices = np.asarray(found.surface.vertices)
    view = broad_side(vertices, found.stretch)
    seen = _some(vertices) @ view.T
    low, high = seen.min(axis=0), seen.max(axis=0)
    centre, spans = (low + high) / 2 @ view, (high - low) * 1.04 + 0.8
    width = int(np.clip(spans[0] * _PIXELS_PER_MICROMETRE, *_WIDTHS))
    scale = width / spans[0]
    height = min(round(spans[1] * scale), 2 * width) + 24
    by_face = np.array([*map(rgb, colours), _SHAFT], np.uint8)[found.spine_of_face]
    layers = [Layer(found.surface, by_face), *over]
    picture = render(layers, centre, [view], spans[0] / 2, width, height)

    def on_screen(points: Floats) -> Floats:
        return (points - centre) @ view[:2].T * (scale, -scale) + (width / 2, height / 2)

    draw, line = ImageDraw.Draw(picture), found.centreline
    for run in np.split(on_screen(line.points), np.flatnonzero(np.diff(line.branches)) + 1):
        draw.line(run.ravel().tolist(), VERMILION)
    for name, place in names.items() if scale > _LEGIBLE else ():
        x, y = on_screen(place)
        draw.text((x, y), name, "black", anchor="mm", stroke_width=1, stroke_fill="white")
    draw_scale_bar(picture, scale, spans[0] / 2)
    return picture


def _some(vertices: Floats) -> Floats:
    return vertices[:: 1 + len(vertices) // 50_000]
