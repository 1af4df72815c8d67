"""Points spread over a surface by area, so that its tessellation does not matter."""

from dataclasses import dataclass

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.vectors import cross, norms, unit

# Steps of Roberts' R2 sequence, which fills a square evenly however many points are taken.
_R2_STEPS = np.array([0.7548776662466927, 0.5698402909980532])


@dataclass(frozen=True)
class SurfacePoints:
    """``points`` (n, 3) with their unit ``normals`` and the ``areas`` that they stand for."""

    points: Floats
    normals: Floats
    areas: Floats

    def __getitem__(self, chosen: Mask | Ints) -> "SurfacePoints":
        return SurfacePoints(self.points[chosen], self.normals[chosen], self.areas[chosen])


class Faces:
    """The areas and normals of a mesh's faces, and samples of them."""

    def __init__(self, mesh: Trimesh) -> None:
        self._vertices, self._faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
        self._vector_areas = np.empty((len(self._faces), 3))
        for start in range(0, len(self._faces), 16_384):  # In blocks that fit the cache.
            block = slice(start, start + 16_384)
            a, b, c = self._vertices.take(self._faces[block].T, axis=0)
            self._vector_areas[block] = np.cross(b - a, c - a) / 2
        self.areas = norms(self._vector_areas)
        self.area = float(self.areas.sum())

    def sample(self, count: int) -> SurfacePoints:
        """``count`` points that each stand for the same area."""
        marks = (np.arange(count) + 0.5) * self.area / count
        faces = np.searchsorted(np.cumsum(self.areas), marks).clip(max=len(self.areas) - 1)
        return self._points_on(faces, np.full(count, self.area / count))

    def cover(self, spacing: float) -> SurfacePoints:
        """Points on every face, about ``spacing`` apart or closer, whose areas add up exactly."""
        counts = np.ceil(self.areas / spacing**2).astype(np.intp)
        faces = np.repeat(np.arange(len(counts)), counts)
        return self._points_on(faces, self.areas[faces] / counts[faces])

    def _points_on(self, faces: Ints, areas: Floats) -> SurfacePoints:
        rank = np.arange(len(faces)) - np.searchsorted(faces, faces)
        # A face's first point is its centroid.
        u, v = (1 / 3 + _R2_STEPS[:, None] * rank) % 1
        outside = u + v > 1
        u, v = np.where(outside, 1 - u, u)[:, None], np.where(outside, 1 - v, v)[:, None]
        a, b, c = self._vertices.take(self._faces.take(faces, axis=0).T, axis=0)
        normals = unit(self._vector_areas.take(faces, axis=0))
        return SurfacePoints(a + u * (b - a) + v * (c - a), normals, areas)


def group_into_patches(surface: SurfacePoints, size: float) -> tuple[SurfacePoints, Ints]:
    """Group points that share a cube of side ``size`` and face the same way.

    Returns one point for each patch, carrying the patch's area, and each point's patch.
    """
    cells = ((surface.points - surface.points[0]) // size).astype(np.int64)
    axis = np.abs(surface.normals).argmax(axis=1)
    facing = 2 * axis + (surface.normals[np.arange(len(axis)), axis] > 0)
    keys = cells @ np.array([1 << 43, 1 << 23, 1 << 3]) + facing
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=keys[order[0]] - 1))
    sizes = np.diff(starts, append=len(keys))
    patch_of = np.empty(len(keys), np.intp)
    patch_of[order] = np.repeat(np.arange(len(starts)), sizes)
    middle = surface[order[starts + sizes // 2]]
    areas = np.bincount(patch_of, surface.areas).astype(float)
    return SurfacePoints(middle.points, middle.normals, areas), patch_of


def face_areas(vertices: Floats, faces: Ints) -> Floats:
    """Each triangle's area."""
    a, b, c = vertices.take(faces.T, axis=0)
    return norms(cross(b - a, c - a)) / 2


def vertex_shares(vertices: Floats, faces: Ints) -> Floats:
    """The share of a surface's area that each vertex stands for."""
    areas = np.bincount(faces.ravel(), np.repeat(face_areas(vertices, faces), 3))
    return areas / areas.sum()
