"""Whether clusters come back when the data are resampled (Hennig's clusterboot)."""

from collections.abc import Iterator

import numpy as np
from sklearn.base import clone

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NotEnoughDataError
from neuromorph.models.mixture import Mixture
from neuromorph.models.search import ROUGH_TOLERANCE

_BOOTSTRAP_SHARE = 0.632


def resampled_fits(
    scores: Floats, groups: Ints, mixture: Mixture, resamples: int, share: float
) -> Iterator[tuple[Mask, Mixture]]:
    """The rows of a random ``share`` of the ``groups``, and ``mixture`` fitted anew on them.

    A draw that is too small to fit is passed over.
    """
    rng = np.random.default_rng(mixture.random_state)
    group_count = int(groups.max()) + 1
    for _ in range(resamples):
        drawn = rng.permutation(group_count)[groups] < share * group_count
        seed = int(rng.integers(2**31))
        refit = clone(mixture).set_params(random_state=seed, restarts=1, tol=ROUGH_TOLERANCE)
        if drawn.sum() < 2:
            continue
        try:
            refit.fit(scores[drawn])
        except NotEnoughDataError:
            continue
        yield drawn, refit


def cluster_stability(
    scores: Floats, labels: Ints, k: int, groups: Ints, mixture: Mixture, resamples: int
) -> Floats:
    """Each cluster's mean Jaccard index with its best match, among as many as a bootstrap draws.

    ``labels`` run from 0 to below ``k``, which must be among the mixture's candidates.
    """
    matches = [np.full(k, np.nan)]
    for drawn, refit in resampled_fits(scores, groups, mixture, resamples, _BOOTSTRAP_SHARE):
        if k in refit.candidates_:
            found = refit.candidates_[k].gaussians.log_joint(scores[drawn]).argmax(axis=0)
            matches.append(_best_jaccard(labels[drawn], found, k))
    return np.asarray(np.ma.masked_invalid(matches).mean(axis=0).filled(np.nan))


def _best_jaccard(first: Ints, second: Ints, k: int) -> Floats:
    both = np.bincount(first * k + second, minlength=k * k).reshape(k, k)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return np.where(both.any(axis=1), (both / np.maximum(either, 1)).max(axis=1), np.nan)
