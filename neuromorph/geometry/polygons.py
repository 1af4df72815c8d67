"""Polygons to triangles."""

import numpy as np
from mapbox_earcut import triangulate_float64

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.vectors import cross, dot, perpendiculars, unit


def triangulate(vertices: Floats, corners: Ints, sizes: Ints) -> Ints:
    """Triangles (n, 3) for polygons given as their ``corners`` end to end, and their ``sizes``."""
    if len(corners) == 3 * np.count_nonzero(sizes) and sizes.max(initial=0) <= 3:
        return corners.reshape(-1, 3)
    starts, counts = np.cumsum(sizes) - sizes, np.maximum(sizes - 2, 0)
    polygon = np.repeat(np.arange(len(sizes)), counts)
    step = np.arange(len(polygon)) - np.repeat(np.cumsum(counts) - counts, counts)
    first = starts[polygon]
    fans = corners[np.column_stack([first, first + step + 1, first + step + 2])]

    a, b, c = vertices[fans.T]
    areas = cross(b - a, c - a)
    normals = np.zeros((len(sizes), 3))
    np.add.at(normals, polygon, areas)
    concave = np.unique(polygon[dot(areas, normals[polygon]) < 0])  # A fan would fold over.
    clipped = [
        _clip_ears(vertices, corners[starts[i] : starts[i] + sizes[i]], normals[i]) for i in concave
    ]
    return np.vstack([fans[~np.isin(polygon, concave)], *clipped])


def _clip_ears(vertices: Floats, outline: Ints, normal: Floats) -> Ints:
    flat = vertices[outline] @ np.array(perpendiculars(unit(normal))).T
    return outline[triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)]
