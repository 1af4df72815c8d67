"""A dendrite with its spines in colour and numbered, and its centreline."""

import numpy as np
from PIL import Image, ImageDraw

from neuromorph.arrays import Floats
from neuromorph.dendrite.search import Search
from neuromorph.geometry.poisson import principal_axes
from neuromorph.report.palette import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, rgb
from neuromorph.report.render import Layer, draw_scale_bar, render

_COLOURS = np.array([*map(rgb, (ORANGE, SKY, GREEN, PURPLE, BLUE)), (200, 200, 200)], np.uint8)
_PIXELS_PER_MICROMETRE = 40
_WIDTHS = (480, 1400)
_LEGIBLE = 15  # Pixels to a µm, for the numbers.


def dendrite_picture(found: Search) -> Image.Image:
    """From its broad side, or along the blur."""
    vertices, labels = np.asarray(found.surface.vertices), found.spine_of_face
    some = vertices[:: 1 + len(vertices) // 50_000]
    flattening = np.eye(3)
    if found.stretch.factor > 1:
        flattening -= np.outer(found.stretch.axis, found.stretch.axis)
    _, up, right = principal_axes(some @ flattening)
    view = np.array([right, up, np.cross(right, up)])
    low, high = (some @ view.T).min(axis=0), (some @ view.T).max(axis=0)
    centre, spans = (low + high) / 2 @ view, (high - low) * 1.04 + 0.8
    width = int(np.clip(spans[0] * _PIXELS_PER_MICROMETRE, *_WIDTHS))
    scale = width / spans[0]
    height = min(round(spans[1] * scale), 2 * width) + 24
    colours = _COLOURS[np.where(labels < 0, -1, labels % (len(_COLOURS) - 1))]
    picture = render([Layer(found.surface, colours)], centre, [view], spans[0] / 2, width, height)

    def on_screen(points: Floats) -> Floats:
        return (points - centre) @ view[:2].T * (scale, -scale) + (width / 2, height / 2)

    draw, line = ImageDraw.Draw(picture), found.centreline
    for run in np.split(on_screen(line.points), np.flatnonzero(np.diff(line.branches)) + 1):
        draw.line(run.ravel().tolist(), VERMILION)
    for number, spine in enumerate(found.spines if scale > _LEGIBLE else ()):
        x, y = on_screen(spine.mesh.centre_of())
        draw.text((x, y), str(number), "black", anchor="mm", stroke_width=1, stroke_fill="white")
    draw_scale_bar(picture, scale, spans[0] / 2)
    return picture
