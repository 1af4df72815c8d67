"""Build solids by adding and carving shapes on a grid of signed distances."""

from collections.abc import Callable

import numpy as np
from skimage.measure import marching_cubes
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.geometry.vectors import norms

Distance = Callable[[Floats], Floats]
"""Points (..., 3) -> their distance outside a shape, negative inside."""


class Grid:
    """An empty cube about the origin, ``reach`` to each side."""

    def __init__(self, reach: float, voxel: float) -> None:
        self._voxel = voxel
        self._axis = np.arange(-reach, reach + voxel, voxel)
        self._distances = np.full((len(self._axis),) * 3, 4 * voxel + 2, np.float32)

    def add(self, shape: Distance, centre: Floats, reach: float, blend: float = 0.0) -> None:
        """Add a shape that lies within ``reach`` of ``centre``; ``blend`` rounds the joint."""
        old, new = self._near(shape, centre, reach + blend)
        fillet = np.maximum(blend - np.abs(old - new), 0) ** 2 / (4 * blend) if blend else 0
        old[:] = np.minimum(old, new) - fillet

    def add_rod(self, start: Floats, end: Floats, radius: float, blend: float = 0.0) -> None:
        """Add a round-ended rod, which is a ball if it has no length."""
        self.add(*_rod(start, end, radius), blend)

    def carve_rod(self, start: Floats, end: Floats, radius: float) -> None:
        """Take a round-ended rod away."""
        old, new = self._near(*_rod(start, end, radius))
        old[:] = np.maximum(old, -new)

    def surface(self) -> Trimesh:
        """The outward-facing surface of what the grid holds."""
        inside = np.argwhere(self._distances < 0)
        low, high = np.maximum(inside.min(axis=0) - 1, 0), inside.max(axis=0) + 2
        box = self._distances[tuple(map(slice, low, high))]
        vertices, faces, _, _ = marching_cubes(box, 1e-5)
        return Trimesh((vertices + low) * self._voxel + self._axis[0], faces, process=False)

    def _near(self, shape: Distance, centre: Floats, reach: float) -> tuple[Floats, Floats]:
        reach += 2 * self._voxel
        box = tuple(slice(*np.searchsorted(self._axis, (x - reach, x + reach))) for x in centre)
        points = np.stack(np.meshgrid(*(self._axis[side] for side in box), indexing="ij"), axis=-1)
        return self._distances[box], shape(points)


def _rod(start: Floats, end: Floats, radius: float) -> tuple[Distance, Floats, float]:
    axis = end - start

    def distance(points: Floats) -> Floats:
        along = ((points - start) @ axis / max(float(axis @ axis), 1e-12)).clip(0, 1)
        return norms(points - start - along[..., None] * axis) - radius

    return distance, (start + end) / 2, float(np.abs(axis).max() / 2 + radius)
