"""A spine as rings at equal steps of geodesic distance from its base."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromorph.arrays import Floats, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.geodesic import geodesic_distances
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.levels import LevelCurves, level_curves
from neuromorph.geometry.rings import RingStack, fit_rings
from neuromorph.geometry.vectors import norms
from neuromorph.spine.columns import SECTIONS

STEPS = 3
"""Rings are traced this many times more finely than the sections, to follow the spine's bends."""
_TIP_LEVEL = (
    0.985  # The farthest vertex can lie anywhere along a ridge; this curve's centre cannot.
)


@dataclass(frozen=True)
class Profile:
    """The ``distances`` of a ``mesh``'s vertices, the ``curves`` at each level, and their rings."""

    mesh: HalfEdgeMesh
    distances: Floats
    levels: Floats
    curves: LevelCurves
    rings: RingStack

    @cached_property
    def stack(self) -> RingStack:
        """The six rings that part the seven sections."""
        return self.rings.every(STEPS)

    @cached_property
    def widths(self) -> Floats:
        """Each ring's minor diameter, which a microscope's blur along Z does not swell."""
        return 2 * self.rings.semi_axes[:, 1]


def trace_profile(mesh: HalfEdgeMesh, base: Floats, base_faces: Mask | None) -> Profile:
    """Measure from the whole of the ``base_faces`` if there are any, else from the ``base``
    point.
    """
    if base_faces is None:
        mesh = _with_a_vertex_at(mesh, base)
    distances = geodesic_distances(mesh, base_faces, base)
    if not 0 < distances.max() < np.inf:
        raise NeuromorphError("it is degenerate: no surface leads away from its base")
    steps = np.arange(1, SECTIONS * STEPS) / (SECTIONS * STEPS)
    levels = np.append(steps, _TIP_LEVEL) * distances.max()
    curves = level_curves(mesh, distances, levels)
    points, weights = curves.quadrature()
    if not weights.any(axis=1).all():
        raise NeuromorphError("it is degenerate: it has too few faces to trace rings on")
    poles = np.array([base, curves.centres[-1]])
    return Profile(mesh, distances, levels, curves, fit_rings(poles, points[:-1], weights[:-1]))


def _with_a_vertex_at(mesh: HalfEdgeMesh, point: Floats) -> HalfEdgeMesh:
    """The same surface. Without the vertex, a large face could hold the lowest rings whole."""
    face, foot = mesh.nearest(point)
    if norms(mesh.corners[:, face] - foot).min() < 1e-6:
        return mesh
    (a, b, c), new = mesh.faces[face], len(mesh.vertices)
    faces = np.vstack([mesh.faces, (b, c, new), (c, a, new)])
    faces[face, 2] = new
    return HalfEdgeMesh.of(np.vstack([mesh.vertices, foot]), faces)
