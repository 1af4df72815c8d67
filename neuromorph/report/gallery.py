"""Many small shapes in one picture, all at one scale."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.geometry.vectors import perpendiculars, unit
from neuromorph.report.palette import rgb
from neuromorph.report.render import Layer, draw_scale_bar, render

Tile = tuple[Trimesh, Floats | None, str]
"""A shape, the point on it that goes at the bottom if it has one, and its colour."""


def gallery(tiles: Sequence[Tile | None], across: int, pixels: int = 110) -> Image.Image:
    """The tiles row by row, with a scale bar. None leaves a gap."""
    views = [tile and upright_view(*tile[:2]) for tile in tiles]
    reach = 1.05 * float(np.quantile([view[2] for view in views if view], 0.95))
    sheet = Image.new("RGB", (pixels * across, pixels * -(-len(tiles) // across) + 22), "white")
    for number, (tile, view) in enumerate(zip(tiles, views, strict=True)):
        if tile and view:
            picture = render([Layer(tile[0], rgb(tile[2]))], view[0], [view[1]], reach, pixels)
            sheet.paste(picture, (number % across * pixels, number // across * pixels))
    draw_scale_bar(sheet, pixels / (2 * reach), (1.9 if across > 1 else 1.1) * reach)
    return sheet


def upright_view(mesh: Trimesh, base: Floats | None) -> tuple[Floats, Floats, float]:
    """Centre, axes and reach.

    A soma shows its broad side; a spine stands up, seen along its blur.
    """
    points = np.asarray(mesh.vertices)
    centre = points.mean(axis=0)
    thinnest, _, longest = np.linalg.eigh(np.cov(points.T))[1].T
    up, towards = longest, thinnest
    if base is not None:
        up = unit(centre - base)
        is_across = abs(up @ longest) < 0.9
        up = unit(up - (up @ longest) * longest) if is_across else up
        towards = longest if is_across else perpendiculars(up)[0]
    axes = np.array([np.cross(up, towards), up, towards])
    local = (points - centre) @ axes.T
    middle = (local.min(axis=0) + local.max(axis=0)) / 2
    return centre + middle @ axes, axes, float(np.abs(local - middle)[:, :2].max())
