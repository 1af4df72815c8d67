"""The widest ways through a spine from its base: those that keep to the largest balls."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.interior import STEPS, Interior
from neuromorph.geometry.lines import smoothed
from neuromorph.geometry.vectors import norms

_STATIONS_PER_RADIUS = 2
_STEP_LENGTHS = np.linalg.norm(STEPS, axis=1)
_SMOOTHING = 1.5  # In stations: enough to hide the lattice, too little to cut a bend.


class Routes:
    """A step costs its length over the square of the radius of the ball there."""

    def __init__(self, interior: Interior, start: Floats) -> None:
        self.interior = interior
        self.start = start
        neighbours, halves = interior.neighbours, interior.radii**-2 / 2
        costs = (halves[:, None] + halves[neighbours]) * _STEP_LENGTHS
        rows = np.arange(0, neighbours.size + 1, len(STEPS), dtype=np.int32)
        graph = csr_array((costs.ravel(), neighbours.ravel(), rows), shape=(len(halves),) * 2)
        _, self._before = dijkstra(graph, indices=interior.nearest(start), return_predecessors=True)

    def to(self, ball: int) -> Ints:
        """The balls on the way, in order."""
        way = [ball]
        while self._before[way[-1]] >= 0:
            way.append(self._before[way[-1]])
        return np.array(way[::-1])

    def centreline(self, balls: Ints, end: Floats) -> tuple[Floats, Floats]:
        """Points of a smooth line from the start through ``balls`` to ``end``, and their radii."""
        points = np.vstack([self.start, self.interior.centres[balls[1:-1]], end])
        radii = self.interior.radii[[balls[0], *balls[1:-1], balls[-1]]]
        scales = np.maximum(radii, 2 * self.interior.pitch)
        steps = norms(np.diff(points, axis=0)) / (scales[1:] + scales[:-1]) * 2
        passed = np.cumsum([0, *steps]) * _STATIONS_PER_RADIUS
        stations = np.linspace(0, passed[-1], max(round(passed[-1]), 4) + 1)
        line = np.column_stack([np.interp(stations, passed, axis) for axis in points.T])
        return smoothed(line, _SMOOTHING), np.interp(stations, passed, radii)


def squared_gaps(points: Floats, line: Floats) -> Floats:
    """Squared distances (points, line)."""
    return cdist(points, line, "sqeuclidean")
