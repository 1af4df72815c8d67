"""Whether clusters come back when the data are resampled (Hennig's clusterboot)."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NotEnoughDataError
from neuromorph.models.mixture import Mixture
from neuromorph.models.search import ROUGH_TOLERANCE


@dataclass(frozen=True)
class Stability:
    """Each cluster's mean ``jaccard`` index with its best match, and the K chosen each time."""

    jaccard: Floats
    chosen_ks: list[int]


def cluster_stability(
    scores: Floats,
    labels: Ints,
    k: int,
    groups: Ints,
    mixture: Mixture,
    resamples: int,
    share: float = 0.632,
) -> Stability:
    """Fit ``mixture`` anew on a random ``share`` of the ``groups``; by default, a bootstrap's.

    ``labels`` run from 0 to below ``k``, which must be among the mixture's candidates.
    """
    rng = np.random.default_rng(mixture.random_state)
    group_count = int(groups.max()) + 1
    matches, chosen = np.full((resamples, k), np.nan), []
    for match in matches:
        drawn = rng.permutation(group_count)[groups] < share * group_count
        seed = int(rng.integers(2**31))
        refit = clone(mixture).set_params(random_state=seed, restarts=1, tol=ROUGH_TOLERANCE)
        if drawn.sum() < 2:
            continue
        try:
            refit.fit(scores[drawn])
        except NotEnoughDataError:
            continue
        chosen.append(refit.n_components_)
        if k in refit.candidates_:
            found = refit.candidates_[k].gaussians.log_joint(scores[drawn]).argmax(axis=0)
            match[:] = _best_jaccard(labels[drawn], found, k)
    if not resamples:
        return Stability(np.full(k, np.nan), chosen)
    return Stability(np.ma.masked_invalid(matches).mean(axis=0).filled(np.nan), chosen)


def _best_jaccard(first: Ints, second: Ints, k: int) -> Floats:
    both = np.bincount(first * k + second, minlength=k * k).reshape(k, k)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return np.where(both.any(axis=1), (both / np.maximum(either, 1)).max(axis=1), np.nan)
