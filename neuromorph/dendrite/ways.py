"""The widest ways from one ball to all others, and how far each keeps to a shaft."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from neuromorph.arrays import Floats, Ints
from neuromorph.dendrite.balls import Balls
from neuromorph.geometry.compiled import compiled
from neuromorph.geometry.vectors import norms
from neuromorph.parameters import SpineSearchParameters

_MEMORY = 2.0  # µm. The stretch of shaft that the next ball is compared with.
_HAIRPIN = 0.2  # What a step counts for, at least, if it turns back.
_SWELLING = 1.3  # Of the shaft's radius. A larger ball is in a swelling or a head.


class Ways:
    """In ``order``, each ball comes after the one ``before`` it, which is one of ``steps`` away.

    ``radius`` is the shaft's at the root.
    """

    def __init__(
        self, balls: Balls, graph: csr_array, root: int, radius: float, rules: SpineSearchParameters
    ) -> None:
        costs, before = dijkstra(graph, indices=root, return_predecessors=True)
        before[root] = root
        self.balls = balls
        self.before: Ints = before.astype(np.int64)
        self.order: Ints = np.argsort(costs, kind="stable")
        self.steps = norms(balls.centres - balls.centres[before])
        self._radius = radius
        self._rules = rules

    @cached_property
    def index(self) -> KDTree:
        """Of the balls' centres."""
        return KDTree(self.balls.centres)

    @cached_property
    def shaft_radii(self) -> Floats:
        """At each ball, the running mean of the radius; or 0, once a neck is passed.

        A narrowing is no neck if more lies beyond it than any spine is long.
        """
        radii = self.balls.radii[:, None]
        means = self._running_means(radii, np.array([self._radius]), _MEMORY, _SWELLING)[:, 0]
        is_neck = self.balls.radii < self._rules.neck_share * means[self.before]
        is_neck &= _best_beyond(self.order, self.before, self.steps)[0] < self._rules.max_length
        return np.where(_is_beyond(self.order, self.before, is_neck), 0, means)

    @cached_property
    def along_shaft(self) -> tuple[Floats, Ints]:
        """For each ball, the bulk of the best way on from it without a neck, and its next ball.

        Thickness counts for much, and a step only as far as it leads on. So at a cut end, a short
        stump of shaft beats a long spine to the side.
        """
        centres = self.balls.centres
        behind = self._running_means(centres, centres[self.order[0]], 2 * _MEMORY)[self.before]
        progress = norms(centres - behind) - norms(centres[self.before] - behind)
        progress = np.maximum(progress, _HAIRPIN * self.steps)
        radii = np.minimum(self.balls.radii, _SWELLING * self.shaft_radii)
        gains = np.where(self.shaft_radii, progress * radii**4, -np.inf)
        return _best_beyond(self.order, self.before, gains)

    def middle(self) -> int:
        """The last ball that has half of all the bulk beyond it."""
        bulks = _sum_beyond(self.order, self.before, self.balls.radii.copy())[self.order]
        return int(self.order[np.flatnonzero(2 * bulks >= bulks[0])[-1]])

    def _running_means(
        self, values: Floats, first: Floats, memory: float, most: float = 0.0
    ) -> Floats:
        """A value counts as no more than ``most`` times the mean so far, if that is given."""
        shares = np.minimum(self.steps / memory, 1)
        return _running_means(self.order, self.before, shares, values.copy(), first.copy(), most)


def chain_from(following: Ints, start: int) -> list[int]:
    """A ball, and each that follows."""
    chain = [start]
    while following[chain[-1]] >= 0:
        chain.append(following[chain[-1]])
    return chain


@compiled
def _running_means(
    order: Ints, before: Ints, shares: Floats, means: Floats, first: Floats, most: float
) -> Floats:
    for column in range(len(first)):
        means[order[0], column] = first[column]
        for ball in order[1:]:
            earlier = means[before[ball], column]
            value = min(means[ball, column], most * earlier) if most else means[ball, column]
            means[ball, column] = earlier + (value - earlier) * shares[ball]
    return means


@compiled
def _is_beyond(order: Ints, before: Ints, is_marked: np.ndarray) -> np.ndarray:
    is_marked[order[0]] = False
    for ball in order[1:]:
        is_marked[ball] |= is_marked[before[ball]]
    return is_marked


@compiled
def _sum_beyond(order: Ints, before: Ints, sums: Floats) -> Floats:
    for ball in order[:0:-1]:
        sums[before[ball]] += sums[ball]
    return sums


@compiled
def _best_beyond(order: Ints, before: Ints, gains: Floats) -> tuple[Floats, Ints]:
    best, following = np.zeros(len(order)), np.full(len(order), -1)
    for ball in order[:0:-1]:
        if best[ball] + gains[ball] > best[before[ball]]:
            best[before[ball]], following[before[ball]] = best[ball] + gains[ball], ball
    return best, following
