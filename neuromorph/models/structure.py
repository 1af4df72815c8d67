"""Learn the arcs of a linear Gaussian network by hill climbing on BIC.

A search needs only each component's covariance, and all bootstrap searches climb side by side,
as one array. Each node keeps the covariance swept on its parents (Goodnight's sweep operator),
from which the gain of adding or dropping any one parent is read off without another regression.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree

from neuromorph.arrays import Floats, Ints, Mask

_RIDGE = 1e-10
_MIN_GAIN = 1e-8
_SEARCHES_AT_ONCE = 500
_LEAP_SHARE = 0.5


def hill_climb(covariances: Floats, rows: int, sources: int) -> Mask:
    """Arcs (searches, sources, d) for covariances (searches, d, d) of that many ``rows``.

    Only the first ``sources`` variables can be parents. Each step takes the best addition,
    removal or reversal of one arc, until none helps.
    """
    starts = range(0, len(covariances), _SEARCHES_AT_ONCE)
    batches = (covariances[i : i + _SEARCHES_AT_ONCE, None] for i in starts)
    return np.concatenate([_Climb(b, np.array([rows]), sources).to_the_top() for b in batches])


def shared_arcs(covariances: Floats, sizes: Floats, start: Mask, max_parents: int) -> Mask:
    """Climb from ``start`` to one graph (d, d) for components (k, d, d) of these ``sizes``."""
    climb = _Climb(covariances[None], sizes, len(start), max_parents)
    climb.add(start if start.any() or not max_parents else climb.best_tree())
    climb.leap()
    return np.asarray(climb.to_the_top()[0])


def descendants(arcs: Mask) -> Mask:
    """For graphs (..., d, d), whether a path of arcs leads from i to j."""
    reach = arcs.astype(np.float32)
    for _ in range(int(np.ceil(np.log2(arcs.shape[-1])))):
        reach = np.minimum(reach + reach @ reach, 1)
    return reach > 0


def bootstrap_arcs(
    rows: Floats, groups: Ints, sources: int, count: int, rng: np.random.Generator
) -> Floats:
    """The share of searches that find each arc (sources, d), resampling whole ``groups``."""
    centred, group_count = rows - rows.mean(axis=0), groups.max() + 1
    covariances = np.empty((count, rows.shape[1], rows.shape[1]))
    for covariance in covariances:
        draws = np.bincount(rng.integers(group_count, size=group_count), minlength=group_count)
        weights = draws[groups] / draws[groups].sum()
        mean = weights @ centred
        covariance[:] = (centred.T * weights) @ centred - mean[:, None] * mean
    return hill_climb(covariances, len(rows), sources).mean(axis=0)


def network_score(rows: Floats, arcs: Mask) -> float:
    """Log-likelihood less half of log(n) for each parameter. Higher is better, as in bnlearn."""
    centred, score = rows - rows.mean(axis=0), 0.0
    for node, is_parent in zip(centred.T, arcs.T, strict=True):
        parents = centred[:, np.flatnonzero(is_parent)]
        variance = np.mean((node - parents @ np.linalg.lstsq(parents, node)[0]) ** 2)
        score -= len(rows) / 2 * (np.log(2 * np.pi * variance) + 1)
    return float(score - np.log(len(rows)) / 2 * (arcs.sum() + 2 * rows.shape[1]))


class _Climb:
    """``covariances`` (searches, components, d, d). The components of a search share its arcs."""

    def __init__(
        self, covariances: Floats, sizes: Floats, sources: int, max_parents: int | None = None
    ) -> None:
        searches, _, variables, _ = covariances.shape
        scales = np.sqrt(np.maximum(np.diagonal(covariances, axis1=2, axis2=3), 1e-300))
        correlations = covariances / scales[..., :, None] / scales[..., None, :]
        # For each node: the possible parents, then itself.
        kept = np.column_stack([np.tile(np.arange(sources), (variables, 1)), np.arange(variables)])
        self._swept = correlations[:, :, kept[:, :, None], kept[:, None]].swapaxes(1, 2).copy()
        self._swept += _RIDGE * np.eye(sources + 1)
        self._sizes, self._sources = sizes, sources
        self._max_parents = sources if max_parents is None else max_parents
        self._arcs = np.zeros((searches, sources, variables), bool)
        self._gains = np.empty(self._arcs.shape)
        self._score(*np.divmod(np.arange(searches * variables), variables))

    def best_tree(self) -> Mask:
        """For a first search that has no arc yet, the best with one parent each (Chow and Liu).

        Arcs added one by one point either way, and each wrong one costs further arcs to mend.
        """
        gains = np.triu(self._gains[0], 1).clip(min=0)
        forest, arcs = minimum_spanning_tree(csr_array(-gains)), np.zeros(gains.shape, bool)
        for root in np.unique(connected_components(forest)[1], return_index=True)[1]:
            order, parents = breadth_first_order(forest, root, directed=False)
            arcs[parents[order[1:]], order[1:]] = True
        return arcs

    def add(self, arcs: Mask) -> None:
        """Give the first search these arcs: each node's first parent, then each one's second."""
        ranks = np.cumsum(arcs, axis=0) * arcs
        for rank in range(1, ranks.max() + 1):
            parents, nodes = np.nonzero(ranks == rank)
            self._toggle(np.zeros_like(nodes), parents, nodes)

    def leap(self) -> None:
        """Climb the first search by many arcs a step: each node's best, if near the best of all.

        Gains at different nodes add up, so only cycles make the moves depend on each other.
        """
        each, itself = np.arange(self._sources), np.eye(self._sources, dtype=bool)
        while True:
            reach = descendants(self._arcs[0]) | itself
            gains = np.where(reach.T, -np.inf, self._gains[0]).round(7)
            parents = gains.argmax(axis=0)
            best, taken = gains[parents, each], []
            near_best = np.count_nonzero(best > max(_LEAP_SHARE * best.max(), _MIN_GAIN))
            for node in np.argsort(-best, kind="stable")[:near_best]:
                if not reach[node, parents[node]]:
                    reach[reach[:, parents[node]]] |= reach[node]
                    taken.append(node)
            if not taken:
                return
            self._toggle(np.zeros(len(taken), int), parents[taken], np.array(taken))

    def to_the_top(self) -> Mask:
        climbing = np.arange(len(self._arcs))
        while len(climbing):
            # Rounded, so that the two directions of an arc tie and the first is always taken.
            moves = self._move_gains(climbing).round(7)
            best = moves.reshape(len(climbing), -1).argmax(axis=1)
            helps = moves.reshape(len(climbing), -1)[np.arange(len(best)), best] > _MIN_GAIN
            climbing, (reverse, parents, nodes) = (
                climbing[helps],
                np.unravel_index(best[helps], moves.shape[1:]),
            )
            self._toggle(climbing, parents, nodes)
            reverse = reverse == 1
            self._toggle(climbing[reverse], nodes[reverse], parents[reverse])
        return self._arcs

    def _move_gains(self, searches: Ints) -> Floats:
        """(searches, 2, sources, d): of toggling each arc, and of reversing it."""
        gains, square = self._gains[searches], np.s_[:, :, : self._sources]
        arcs = self._arcs[searches][square]
        reach = descendants(arcs)
        has_detour = arcs.astype(np.float32) @ reach.astype(np.float32) > 0
        moves = np.full((len(searches), 2, *gains.shape[1:]), -np.inf)
        moves[:, 0] = gains
        moves[:, 0][square][reach.mT | np.eye(self._sources, dtype=bool)] = -np.inf
        moves[:, 1][square] = np.where(
            arcs & ~has_detour, gains[square] + gains[square].mT, -np.inf
        )
        return moves

    def _toggle(self, searches: Ints, parents: Ints, nodes: Ints) -> None:
        if not len(searches):
            return
        each, swept = np.arange(len(searches)), self._swept[searches, nodes]
        column = swept[each, :, parents]
        pivots = column[each, :, parents][..., None]
        swept -= column[..., :, None] * (column / pivots)[..., None, :]
        swept[each, :, parents] = swept[each, :, :, parents] = column / np.abs(pivots)
        swept[each, :, parents, parents] = -1 / pivots[..., 0]
        self._swept[searches, nodes] = swept
        self._arcs[searches, parents, nodes] ^= True
        self._score(searches, nodes)

    def _score(self, searches: Ints, nodes: Ints) -> None:
        diagonal = np.diagonal(self._swept, axis1=3, axis2=4)[searches, nodes]
        pivots, before = diagonal[..., :-1], diagonal[..., -1:]  # A parent's pivot is negative.
        after = before - self._swept[searches, nodes, :, -1, :-1] ** 2 / pivots
        # Below the ridge's scale there is nothing left to explain, only rounding.
        ratio = np.maximum(before, 100 * _RIDGE) / np.maximum(after, 100 * _RIDGE)
        is_parent = self._arcs[searches, :, nodes]
        penalty = np.where(is_parent, -1, 1) * len(self._sizes) * np.log(self._sizes.sum())
        gains = (self._sizes @ np.log(ratio) - penalty) / 2
        is_full = is_parent.sum(axis=1, keepdims=True) >= self._max_parents
        self._gains[searches, :, nodes] = np.where(is_full & ~is_parent, -np.inf, gains)
