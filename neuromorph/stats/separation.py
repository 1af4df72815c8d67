"""Clusters or a continuum. One skewed cloud also gives K > 1 and confident memberships."""

import warnings
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from diptest import diptest
from sklearn.covariance import ledoit_wolf
from sklearn.manifold import ClassicalMDS

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.topology import group_labels
from neuromorph.models.em import Gaussians
from neuromorph.quantity import MEMBERSHIP_LEVELS
from neuromorph.stats.nesting import hold_out
from neuromorph.stats.significance import adjusted

_MIN_ROWS = 5
_MAX_DIP_ROWS = 50_000


@dataclass(frozen=True)
class Pair:
    """Two clusters, by position."""

    first: int
    second: int
    overlap: float
    """The mean membership of each one's items in the other, averaged over the two."""
    bhattacharyya: float
    dip_p: float
    """Hartigan's test of one mode along their discriminant, on items left out of its fit."""
    dip_p_adjusted: float
    separate: bool | None
    """None if they have too few items for the test to find even a perfect gap."""


def membership_counts(labels: Ints, probabilities: Floats, k: int) -> Ints:
    """For each cluster, its items whose top membership passes each of ``MEMBERSHIP_LEVELS``."""
    passing = (labels[probabilities > level] for level in MEMBERSHIP_LEVELS)
    return np.column_stack([np.bincount(chosen, minlength=k) for chosen in passing])


def bhattacharyya_distances(gaussians: Gaussians) -> Floats:
    """Between each pair of components, (k, k)."""
    means, covariances = gaussians.means, gaussians.covariances
    gaps, pooled = means[:, None] - means, (covariances[:, None] + covariances) / 2
    squares = (gaps[..., None] * np.linalg.solve(pooled, gaps[..., None])).sum(axis=(2, 3))
    logs = np.linalg.slogdet(covariances)[1]
    return np.maximum(
        squares / 8 + (np.linalg.slogdet(pooled)[1] - (logs[:, None] + logs) / 2) / 2, 0
    )


def classical_scaling(distances: Floats, dimensions: int = 3) -> Floats:
    """Torgerson's coordinates. The first two are the best picture in two dimensions."""
    scaling = ClassicalMDS(min(dimensions, len(distances)), metric="precomputed")
    with np.errstate(invalid="ignore"):  # These distances need not fit in any space.
        places = np.nan_to_num(scaling.fit_transform((distances + distances.T) / 2))
    places[:, scaling.eigenvalues_ <= 1e-12 * scaling.eigenvalues_[0]] = 0
    places *= np.where(places[-1] < 0, -1, 1)  # An axis's sign is arbitrary; fix it.
    return np.pad(places, [(0, 0), (0, dimensions - places.shape[1])])


def compare_pairs(
    scores: Floats,
    labels: Ints,
    memberships: Floats,
    distances: Floats,
    held_out: Mask,
    alpha: float,
) -> list[Pair]:
    """Every pair of clusters. ``labels`` count from 0; ``memberships`` is (k, n)."""
    k = len(memberships)
    shared = np.array([np.bincount(labels, row, k) for row in memberships]) / np.maximum(
        np.bincount(labels, minlength=k), 1
    )
    pairs = list(combinations(range(k), 2))
    # Holm's correction may ask this much of a p.
    needed = alpha / max(len(pairs), 1)
    p_values = [_dip_p(scores, labels == i, labels == j, held_out, needed) for i, j in pairs]
    return [
        Pair(
            first=i,
            second=j,
            overlap=round(float(shared[i, j] + shared[j, i]) / 2, 9),
            bhattacharyya=float(distances[i, j]),
            dip_p=p,
            dip_p_adjusted=q,
            separate=None if np.isnan(q) else q <= alpha,
        )
        for (i, j), p, q in zip(pairs, p_values, adjusted(p_values, "holm"), strict=True)
    ]


def are_all_separate(scores: Floats, labels: Ints, alpha: float, seed: int) -> bool:
    """Whether the dip test finds a gap between every two clusters."""
    pairs = list(combinations(np.unique(labels), 2))
    held_out = hold_out(np.arange(len(labels)), 0.5, seed)
    needed = alpha / max(len(pairs), 1)
    p_values = (_dip_p(scores, labels == i, labels == j, held_out, needed) for i, j in pairs)
    return all(p <= needed for p in p_values)


def judge_separation(pairs: list[Pair], k: int) -> tuple[str, int]:
    """The verdict, and the number of groups that gaps are known to part.

    Clusters with no dip between them are joined. The verdict is continuum for one group, separate
    for K, and mixed between them; but undetermined if a pair that cannot be tested could change it.
    """
    groups = _joined([pair for pair in pairs if pair.separate is False], k)
    parted = {groups[end] for pair in pairs if pair.separate for end in (pair.first, pair.second)}
    fewest = _joined([pair for pair in pairs if not pair.separate], k)
    verdicts = {
        "continuum" if modes == 1 else "separate" if modes == k else "mixed"
        for modes in (groups.max() + 1, fewest.max() + 1)
    }
    return verdicts.pop() if len(verdicts) == 1 else "undetermined", max(len(parted), 1)


def _joined(pairs: list[Pair], k: int) -> Ints:
    links = np.array([(pair.first, pair.second) for pair in pairs], int).reshape(-1, 2)
    return group_labels(k, *links.T)


def _dip_p(scores: Floats, first: Mask, second: Mask, held_out: Mask, needed: float) -> float:
    """NaN if no data of this size could reach the ``needed`` p."""
    # A direction fitted to the tested items would show a dip even in one Gaussian.
    tested = np.flatnonzero((first | second) & held_out)[:_MAX_DIP_ROWS]
    sides = [scores[np.flatnonzero(side & ~held_out)[:_MAX_DIP_ROWS]] for side in (first, second)]
    if min(map(len, sides)) < _MIN_ROWS or len(tested) < 2 * _MIN_ROWS:
        return float("nan")
    within = ledoit_wolf(np.vstack([side - side.mean(axis=0) for side in sides]))[0]
    direction = np.linalg.lstsq(within, sides[0].mean(axis=0) - sides[1].mean(axis=0))[0]
    perfect_gap = first[tested] + np.linspace(0, 1e-6, len(tested))
    with warnings.catch_warnings(action="ignore"):
        if diptest(perfect_gap)[1] > needed:
            return float("nan")
        return float(diptest(scores[tested] @ direction)[1])
