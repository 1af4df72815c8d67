"""A small mesh as plain arrays, with each edge's twin. trimesh's caches cost more than a spine."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from igl import point_mesh_squared_distance

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.compiled import compiled
from neuromorph.geometry.vectors import cross, dot, norms, unit

_COPLANAR = 1e-5  # One less the cosine between two normals.


@dataclass(frozen=True)
class HalfEdgeMesh:
    """Half-edge ``3f + i`` runs from corner i of face f to its next corner."""

    vertices: Floats
    faces: Ints

    @classmethod
    def of(cls, vertices: Floats, faces: Ints) -> "HalfEdgeMesh":
        """In the one layout for which the kernels are compiled."""
        return cls(np.array(vertices, np.float64, order="C"), np.array(faces, np.int64, order="C"))

    @cached_property
    def twins(self) -> Ints:
        """The half-edge that runs the other way, or −1."""
        return _find_twins(self.faces.ravel(), len(self.vertices))

    @cached_property
    def corners(self) -> Floats:
        """(3, faces, 3): each face's first, second and third corner."""
        return self.vertices.take(self.faces.T, axis=0)

    @cached_property
    def vector_areas(self) -> Floats:
        """Each face's normal, times its area."""
        a, b, c = self.corners
        return cross(b - a, c - a) / 2

    @cached_property
    def areas(self) -> Floats:
        """Each face's area."""
        return norms(self.vector_areas)

    @cached_property
    def centroids(self) -> Floats:
        """Each face's centre."""
        return self.corners.sum(axis=0) / 3

    @cached_property
    def volume(self) -> float:
        """The volume inside; negative if the surface is wound inside out."""
        return float(dot(self.vector_areas, self.centroids - self.vertices[0]).sum() / 3)

    @cached_property
    def covariance(self) -> Floats:
        """The surface's second moments about its centre of area, however it is triangulated."""
        origin, weights = self.centre_of(), self.areas / self.areas.sum()
        corners, centroids = self.corners - origin, self.centroids - origin
        spread = ((corners.mT * weights) @ corners).sum(axis=0) / 12
        return spread + 0.75 * (centroids.T * weights) @ centroids

    @cached_property
    def principal_axes(self) -> Floats:
        """As columns, the longest last. They turn with the mesh: each points to its long tail."""
        axes = np.linalg.eigh(self.covariance)[1]
        offsets = (self.centroids - self.centre_of()) @ axes
        return axes * np.where(self.areas @ (offsets * offsets * offsets) < 0, -1, 1)

    def pieces(self) -> Ints:
        """For each face, the first face of the piece that edges connect it to."""
        return _pieces(self.twins)

    @cached_property
    def facets(self) -> Ints:
        """For each face, the first face of the plane facet that it is part of."""
        normals = unit(self.vector_areas)
        is_coplanar = dot(np.repeat(normals, 3, axis=0), normals[self.twins // 3]) > 1 - _COPLANAR
        return _pieces(np.where(is_coplanar, self.twins, -1))

    def faces_towards(self, direction: Floats) -> Mask:
        """The faces that look exactly this way, as the terraces of voxels do."""
        return self.vector_areas @ direction > (1 - _COPLANAR) * self.areas

    def nearest(self, point: Floats) -> tuple[int, Floats]:
        """The face nearest a point, and the nearest point on it."""
        a, b, c = self.corners - point
        # Only faces whose box is as near as the nearest vertex: indexing them all costs more.
        gaps = np.maximum(np.minimum(np.minimum(a, b), c), -np.maximum(np.maximum(a, b), c))
        near = np.flatnonzero(norms(np.maximum(gaps, 0)) <= norms(a).min() * (1 + 1e-9))
        _, faces, feet = point_mesh_squared_distance(point[None], self.vertices, self.faces[near])
        return int(near[faces[0]]), feet[0]

    def flood(self, seeds: Mask, allowed: Mask) -> Mask:
        """The ``seeds``, and the ``allowed`` faces that can be reached from them."""
        return _flood(self.twins, seeds.copy(), allowed)

    def centre_of(self, faces: Mask | Ints | slice = slice(None)) -> Floats:
        """The centre of area of some faces."""
        return self.areas[faces] @ self.centroids[faces] / self.areas[faces].sum()


@compiled
def following(half_edge: int) -> int:
    """The next half-edge round the same face."""
    return half_edge - 2 if half_edge % 3 == 2 else half_edge + 1


@compiled
def leaving(starts: Ints, vertex_count: int) -> tuple[Ints, Ints]:
    """Linked lists of the half-edges that leave each vertex: the first, and the next after each."""
    first, after = np.full(vertex_count, -1), np.empty(len(starts), np.int64)
    for half_edge in range(len(starts)):
        after[half_edge] = first[starts[half_edge]]
        first[starts[half_edge]] = half_edge
    return first, after


@compiled
def root_of(parents: Ints, node: int) -> int:
    """The root in a union–find forest."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@compiled
def _find_twins(starts: Ints, vertex_count: int) -> Ints:
    first, after = leaving(starts, vertex_count)
    twins = np.full(len(starts), -1)
    for half_edge in range(len(starts)):
        other = first[starts[following(half_edge)]]
        while other >= 0 and twins[half_edge] < 0:
            if twins[other] < 0 and starts[following(other)] == starts[half_edge]:
                twins[half_edge], twins[other] = other, half_edge
            other = after[other]
    return twins


@compiled
def _flood(twins: Ints, reached: Mask, allowed: Mask) -> Mask:
    stack = list(np.flatnonzero(reached))
    while stack:
        face = stack.pop()
        for twin in twins[3 * face : 3 * face + 3]:
            if twin >= 0 and allowed[twin // 3] and not reached[twin // 3]:
                reached[twin // 3] = True
                stack.append(twin // 3)
    return reached


@compiled
def _pieces(twins: Ints) -> Ints:
    parents = np.arange(len(twins) // 3)
    for half_edge in range(len(twins)):
        if twins[half_edge] > half_edge:
            one, other = root_of(parents, half_edge // 3), root_of(parents, twins[half_edge] // 3)
            parents[max(one, other)] = min(one, other)
    for face in range(len(parents)):
        parents[face] = parents[parents[face]]
    return parents
