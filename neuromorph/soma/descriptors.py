"""Global descriptors of a soma."""

from math import pi, sqrt

import numpy as np
from scipy.spatial import ConvexHull
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.measures import (
    box_sides,
    feret_diameter,
    signed_volume,
    volume_moments,
)
from neuromorph.geometry.sampling import Faces
from neuromorph.geometry.topology import is_closed
from neuromorph.geometry.validity import check_surface
from neuromorph.geometry.vectors import norms
from neuromorph.soma.columns import SOLIDS

_QUADRATURE_POINTS = 40_000


def global_descriptors(soma: Trimesh) -> dict[str, float | str]:
    """The ``GLOBAL_DESCRIPTORS`` of a closed mesh in µm, of either winding."""
    require_closed(soma)
    faces = np.asarray(soma.faces)
    centroid, covariance = volume_moments(np.asarray(soma.vertices), faces)
    # In its own frame, so that the search for the box starts alike in every pose.
    vertices = (np.asarray(soma.vertices) - centroid) @ np.linalg.eigh(covariance)[1]
    surface, hull = Faces(Trimesh(vertices, faces, process=False)), ConvexHull(vertices)
    volume, area = abs(signed_volume(vertices, faces)), surface.area
    shortest, _, longest = box_sides(vertices[hull.vertices])
    ratios = area_ratios(volume, area)
    return {
        "volume": volume,
        "area": area,
        "feret_diameter": feret_diameter(vertices[hull.vertices]),
        "min_diameter": shortest,
        "aspect_ratio": longest / shortest,
        "log_aspect_ratio": float(np.log10(longest / shortest)),
        "vertex_count": len(vertices),
        "area_volume_index": 4 * pi * area / volume**2,
        "mean_radius": _mean_radius(surface),
        "rms_radius": _rms_radius(vertices[faces], surface.areas),
        "solidity": area / hull.area,
        "ellipticity": pi * longest * shortest / (4 * area),
        "sphericity": 1 / ratios["sphere"],
        **{f"{solid}_area_ratio": ratio for solid, ratio in ratios.items()},
        "likeness_class": min(ratios, key=lambda solid: abs(ratios[solid] - 1)),
    }


def area_ratios(volume: float, area: float) -> dict[str, float]:
    """For each solid, ``area`` over the area that the solid has at this ``volume``."""
    return {solid: area / (a * (volume / v) ** (2 / 3)) for solid, (a, v) in SOLIDS.items()}


def require_closed(soma: Trimesh) -> None:
    """Refuse a mesh whose volume is not defined."""
    check_surface(np.asarray(soma.vertices), np.asarray(soma.faces))
    if not is_closed(soma.faces):
        raise NeuromorphError(
            "the soma is not a closed, consistently wound surface. Pass it through cut_soma first"
        )


def _mean_radius(surface: Faces) -> float:
    cover = surface.cover(sqrt(surface.area / _QUADRATURE_POINTS))
    return float(np.average(norms(cover.points), weights=cover.areas))


def _rms_radius(triangles: Floats, areas: Floats) -> float:
    """Exact: the midpoints of a triangle's sides integrate a quadratic without error."""
    midpoints = (triangles + np.roll(triangles, 1, axis=1)) / 2
    return sqrt(np.average((midpoints**2).sum(axis=2).mean(axis=1), weights=areas))
