"""The width of a ball inside a spine, from wall to wall through its centre.

Each chord is averaged with its neighbours. A ball that only touched would rest on the inner edges
of voxels' steps, and be too small by half a voxel on each side.
"""

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.lines import frames_along
from neuromorph.geometry.rays import RayCaster, spread_directions
from neuromorph.geometry.vectors import dot

_AROUND = np.linspace(0, np.pi, 12, endpoint=False)
_ALL_WAYS = spread_directions(200)
_NEIGHBOURS = np.exp((_ALL_WAYS @ _ALL_WAYS.T - 1) / np.radians(7) ** 2)
_NEIGHBOURS /= _NEIGHBOURS.sum(axis=0)
_FAR = 2  # A wall this many times further than the nearest cannot hold the ball.
_SHIFTS = np.stack(np.meshgrid(*[[0, -0.5, 0.5, -1, 1]] * 3), axis=-1).reshape(-1, 3)


class Calipers:
    """Its directions turn with the mesh."""

    def __init__(self, mesh: HalfEdgeMesh) -> None:
        self.mesh = mesh
        self._caster = RayCaster(mesh)
        self._axes = mesh.principal_axes

    def chords(self, points: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """The lengths (n, k) of chords through points, and how far ahead their middles lie."""
        both = self._caster.lengths(points, np.concatenate([directions, -directions], axis=-2))
        ahead, behind = np.split(both.astype(float), 2, axis=1)
        lengths = ahead + behind
        is_inside = np.isfinite(lengths)
        return lengths, np.subtract(ahead, behind, np.zeros_like(ahead), where=is_inside) / 2

    def largest_ball(self, near: Floats, reach: float) -> tuple[Floats, float]:
        """The centre and the diameter of the largest ball within about ``reach`` of a point."""
        lengths = self._caster.lengths(near[None], _ALL_WAYS @ self._axes.T)[0].astype(float)
        lengths = lengths.clip(max=min(_FAR * lengths.min() + 3 * reach, 1e3))
        walls = _NEIGHBOURS.T @ (_ALL_WAYS * lengths[:, None])
        centre = np.zeros(3)
        for step in reach * np.array([0.7, 0.25, 0.08]):
            tried = centre + step * _SHIFTS
            squares = (dot(walls, walls) - 2 * tried @ walls.T).min(axis=1) + dot(tried, tried)
            centre = tried[squares.argmax()]
        return near + self._axes @ centre, 2 * float(np.sqrt(max(squares.max(), 0)))

    def widths_across(self, line: Floats, headings: Floats) -> Floats:
        """Widths (n, directions) across a line. A direction keeps its column along the line."""
        frames = frames_along(headings @ self._axes) @ self._axes.T
        directions = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)]) @ frames
        # The line may run a little off the middle, which would shorten the chords.
        lengths, middles = self.chords(line, directions[:, ::3])
        lengths = lengths.clip(1e-9, 1e9)
        shifts = middles * (lengths.min(axis=1, keepdims=True) / lengths) ** 2 / 2
        lengths, _ = self.chords(line + dot(shifts[:, None], directions[:, ::3].mT), directions)
        return (2 * lengths + np.roll(lengths, 1, axis=1) + np.roll(lengths, -1, axis=1)) / 4
