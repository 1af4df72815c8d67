"""The inside of a closed surface, as the largest ball that fits at each point of a lattice."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.compiled import compiled
from neuromorph.geometry.halfedges import HalfEdgeMesh, following
from neuromorph.geometry.vectors import dot

STEPS = np.array([step for step in product((-1, 0, 1), repeat=3) if any(step)])
_MAX_LATTICE = 8e6
_SKIN = 0.25  # The least radius, in pitches.
_NUDGE = np.array([1.1e-4, 1.7e-4, 2.3e-4])  # Keeps the lattice off a symmetric mesh's edges.


@dataclass(frozen=True)
class Interior:
    """The balls' ``centres``, ``radii`` and ``neighbours``, which are a step of ``STEPS`` away.

    Points that the surface grazes are among them, so the thinnest neck still connects. A ball
    stands in for a neighbour that it lacks.
    """

    pitch: float
    centres: Floats
    radii: Floats
    inside: Mask
    neighbours: Ints

    def nearest(self, point: Floats) -> int:
        """The ball whose centre is nearest a point."""
        offsets = self.centres - point
        return int(dot(offsets, offsets).argmin())


def fill(mesh: HalfEdgeMesh, pitch: float) -> Interior:
    """The lattice follows the surface's principal axes, so it turns with the mesh."""
    origin, axes = mesh.centre_of(), mesh.principal_axes
    axes = axes * (1, 1, np.sign(np.linalg.det(axes)))  # A mirror would turn it inside out.
    points = (mesh.vertices - origin) @ axes
    pitch = max(pitch, float(np.cbrt(np.prod(np.ptp(points, axis=0) + pitch) / _MAX_LATTICE)))
    points = points / pitch + _NUDGE
    corner = np.floor(points.min(axis=0)) - 1
    points -= corner
    shape = np.ceil(points.max(axis=0)).astype(np.int64) + 2
    radii, inside = _radii(points, mesh.faces, shape)
    cells = np.flatnonzero(radii > 0)
    places = np.column_stack(np.unravel_index(cells, shape)) + corner - _NUDGE
    return Interior(
        pitch,
        origin + pitch * places @ axes.T,
        pitch * radii[cells].astype(float),
        inside[cells],
        _neighbours(cells, STEPS @ (shape[1] * shape[2], shape[2], 1), len(radii)),
    )


@compiled
def _neighbours(cells: Ints, offsets: Ints, count: int) -> Ints:
    numbers = np.full(count, -1, np.int32)
    numbers[cells] = np.arange(len(cells))
    found = np.empty((len(cells), len(offsets)), np.int32)
    for ball, cell in enumerate(cells):
        for way, offset in enumerate(offsets):
            found[ball, way] = ball if numbers[cell + offset] < 0 else numbers[cell + offset]
    return found


@compiled
def _radii(points: Floats, faces: Ints, shape: Ints) -> tuple[Floats, Mask]:
    """Each lattice point's distance to where the lattice's lines cross the surface."""
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    squares = np.full((3, shape.prod()), np.inf, np.float32)
    votes = np.zeros(shape.prod(), np.int8)
    for axis in range(3):
        _scan(points, faces, shape, strides, axis, squares[axis], votes)
    inside = votes >= 2
    cells = np.flatnonzero(inside)
    for axis in range(3):
        for turn in (1, 2):
            _spread(squares[axis], cells, strides[(axis + turn) % 3], inside)
    radii = np.zeros(len(votes), np.float32)
    starts = faces.ravel()
    for edge in range(len(starts)):
        start, end = points[starts[edge]], points[starts[following(edge)]]
        steps = 1 + int(max(abs(end[0] - start[0]), abs(end[1] - start[1]), abs(end[2] - start[2])))
        for step in range(steps):
            cell = 0
            for axis in range(3):
                place = start[axis] + (end[axis] - start[axis]) * step / steps
                cell += int(place + 0.5) * strides[axis]
            radii[cell] = _SKIN
    for ball in cells:
        radii[ball] = max(np.sqrt(min(squares[0, ball], squares[1, ball], squares[2, ball])), _SKIN)
    return radii, inside


@compiled
def _scan(
    points: Floats, faces: Ints, shape: Ints, strides: Ints, axis: int, squares: Floats, votes: Ints
) -> None:
    """Along each line of one axis: the squared distance to a crossing, and a vote if inside."""
    u, v, along = (axis + 1) % 3, (axis + 2) % 3, strides[axis]
    windings = np.zeros(len(votes), np.int8)
    crossed = np.zeros((shape[u], shape[v]), np.bool_)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        au, av = points[a, u], points[a, v]
        bu, bv, cu, cv = points[b, u], points[b, v], points[c, u], points[c, v]
        area = (bu - au) * (cv - av) - (bv - av) * (cu - au)
        for i in range(int(min(au, bu, cu)) + 1, int(max(au, bu, cu)) + 1):
            for j in range(int(min(av, bv, cv)) + 1, int(max(av, bv, cv)) + 1):
                s = ((i - au) * (cv - av) - (j - av) * (cu - au)) / area
                t = ((bu - au) * (j - av) - (bv - av) * (i - au)) / area
                if s >= 0 and t >= 0 and s + t <= 1:
                    at = (1 - s - t) * points[a, axis] + s * points[b, axis] + t * points[c, axis]
                    cell = i * strides[u] + j * strides[v] + int(at) * along
                    squares[cell] = min(squares[cell], at - int(at))
                    squares[cell + along] = min(squares[cell + along], int(at) + 1 - at)
                    windings[cell + along] += 1 if area < 0 else -1
                    crossed[i, j] = True
    for i, j in np.argwhere(crossed):
        cell, winding = i * strides[u] + j * strides[v], 0
        for _ in range(shape[axis] - 1):
            cell += along
            winding += windings[cell]
            votes[cell] += winding > 0
            squares[cell] = min(squares[cell], squares[cell - along] + 1)
        for _ in range(shape[axis] - 1):
            squares[cell - along] = min(squares[cell - along], squares[cell] + 1)
            squares[cell] **= 2
            cell -= along
        squares[cell] **= 2


@compiled
def _spread(squares: Floats, cells: Ints, stride: int, inside: Mask) -> None:
    """One pass of the separable distance transform, which need not leave the inside."""
    spread = squares[cells]
    for index, cell in enumerate(cells):
        for way in (-stride, stride):
            step = 1
            while step * step < spread[index]:
                spread[index] = min(spread[index], squares[cell + step * way] + step * step)
                if not inside[cell + step * way]:
                    break
                step += 1
    squares[cells] = spread
