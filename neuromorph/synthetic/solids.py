"""Build solids by adding and carving shapes on a grid of signed distances."""

from collections.abc import Callable, Sequence

import numpy as np
from skimage.measure import marching_cubes
from trimesh import Trimesh

from neuromorph.arrays import Floats, Mask
from neuromorph.geometry.vectors import norms

Distance = Callable[[Floats], Floats]
"""Points (..., 3) -> their distance outside a shape, negative inside."""


class Grid:
    """An empty box about the origin: ``reach`` to each side, or so far along X, Y and Z."""

    def __init__(self, reach: float | Sequence[float], voxel: float) -> None:
        self.voxel = voxel
        self._axes = [np.arange(-far, far + voxel, voxel) for far in np.broadcast_to(reach, 3)]
        self.corner = np.array([axis[0] for axis in self._axes])
        self._distances = np.full(tuple(map(len, self._axes)), 4 * voxel + 2, np.float32)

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

    def keep_between(self, low: float, high: float) -> None:
        """Cut away all that lies outside this range of X."""
        beyond = np.maximum(low - self._axes[0], self._axes[0] - high).astype(np.float32)
        np.maximum(self._distances, beyond[:, None, None], out=self._distances)

    @property
    def mask(self) -> Mask:
        """The voxels inside, as (z, y, x), from the box's lowest corner."""
        return self._distances.T < 0

    def surface(self) -> Trimesh:
        """The outward-facing surface of what the grid holds."""
        inside = np.argwhere(self._distances < 0)
        low, high = np.maximum(inside.min(axis=0) - 1, 0), inside.max(axis=0) + 2
        box = self._distances[tuple(map(slice, low, high))]
        vertices, faces, _, _ = marching_cubes(box, 1e-5)
        return Trimesh((vertices + low) * self.voxel + self.corner, faces, process=False)

    def _near(self, shape: Distance, centre: Floats, reach: float) -> tuple[Floats, Floats]:
        reach += 2 * self.voxel
        sides = [
            (axis, slice(*np.searchsorted(axis, (x - reach, x + reach))))
            for axis, x in zip(self._axes, centre, strict=True)
        ]
        points = np.stack(
            np.meshgrid(*(axis[side] for axis, side in sides), indexing="ij"), axis=-1
        )
        box = tuple(side for _, side in sides)
        return self._distances[box], shape(points)


def _rod(start: Floats, end: Floats, radius: float) -> tuple[Distance, Floats, float]:
    axis = end - start

    def distance(points: Floats) -> Floats:
        along = ((points - start) @ axis / max(float(axis @ axis), 1e-12)).clip(0, 1)
        return norms(points - start - along[..., None] * axis) - radius

    return distance, (start + end) / 2, float(np.abs(axis).max() / 2 + radius)
