"""Learn the arcs of a linear Gaussian network by hill climbing on BIC.

A search needs only the covariance, and all bootstrap searches climb side by side, as one array.
Each node keeps the covariance swept on its parents (Goodnight's sweep operator), from which the
gain of adding or dropping any one parent is read off without another regression.
"""

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.models.covariances import descendants

_RIDGE = 1e-10
_MIN_GAIN = 1e-8
_SEARCHES_AT_ONCE = 500


def hill_climb(covariances: Floats, rows: int, sources: int) -> Mask:
    """Arcs (searches, sources, d) for covariances (searches, d, d) of that many ``rows``.

    Only the first ``sources`` variables can be parents. Each step takes the best addition,
    removal or reversal of one arc, until none helps.
    """
    starts = range(0, len(covariances), _SEARCHES_AT_ONCE)
    climbs = (_Climb(covariances[i : i + _SEARCHES_AT_ONCE], rows, sources) for i in starts)
    return np.concatenate([climb.to_the_top() for climb in climbs])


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
    def __init__(self, covariances: Floats, rows: int, sources: int) -> None:
        searches, variables, _ = covariances.shape
        scales = np.sqrt(np.maximum(np.diagonal(covariances, axis1=1, axis2=2), 1e-300))
        correlations = covariances / scales[:, :, None] / scales[:, None]
        # For each node: the possible parents, then itself.
        kept = np.column_stack([np.tile(np.arange(sources), (variables, 1)), np.arange(variables)])
        self._swept = correlations[:, kept[:, :, None], kept[:, None]] + _RIDGE * np.eye(
            sources + 1
        )
        self._rows, self._sources = rows, sources
        self._arcs = np.zeros((searches, sources, variables), bool)
        self._gains = np.empty(self._arcs.shape)
        self._score(*np.divmod(np.arange(searches * variables), variables))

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
        each, swept = np.arange(len(searches)), self._swept[searches, nodes]
        column = swept[each, parents]
        pivots = column[each, parents]
        swept -= column[:, :, None] * (column / pivots[:, None])[:, None]
        swept[each, parents] = swept[each, :, parents] = column / np.abs(pivots)[:, None]
        swept[each, parents, parents] = -1 / pivots
        self._swept[searches, nodes] = swept
        self._arcs[searches, parents, nodes] ^= True
        self._score(searches, nodes)

    def _score(self, searches: Ints, nodes: Ints) -> None:
        swept = self._swept[searches, nodes]
        pivots = np.diagonal(swept, axis1=1, axis2=2)[:, :-1]  # Negative for a parent.
        # Below the ridge's scale there is nothing left to explain, only rounding.
        before = swept[:, -1, -1:]
        after = before - swept[:, -1, :-1] ** 2 / pivots
        ratio = np.maximum(before, 100 * _RIDGE) / np.maximum(after, 100 * _RIDGE)
        penalty = np.sign(pivots) * np.log(self._rows)
        self._gains[searches, :, nodes] = (self._rows * np.log(ratio) - penalty) / 2
