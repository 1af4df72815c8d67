"""Choose the number of clusters, and see whether that choice holds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from neuromorph.arrays import Floats, Ints
from neuromorph.models.mixture import Mixture
from neuromorph.models.search import searchable
from neuromorph.models.stability import resampled_fits

GapTest = Callable[[Floats, Ints], bool]
"""(scores, labels from 0) -> whether there is a gap between every two clusters."""

REFIT_SHARE = 0.9  # BIC's choice depends on the number of items, so refits take nearly all.
_DISSENT = 0.25  # With this share of refits against it, a K is not settled.
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Choice:
    """``k``; the one of least BIC; those that refits gave; and why ``k`` is not settled."""

    k: int
    bic_k: int
    refit_ks: list[int]
    caveat: str = ""


def choose_k(mixture: Mixture, scores: Floats, refits: int, has_gaps: GapTest | None) -> Choice:
    """BIC's K, unless that is not settled and fewer clusters have gaps between them all.

    Further components then only trace the curves and tails of those clusters.
    """
    best, tried = mixture.n_components_, np.atleast_1d(mixture.n_components).tolist()
    if len(tried) == 1:
        return Choice(best, best, [])
    refit_ks = [] if best == max(tried) else _refit_ks(mixture, scores, refits)
    others = [k for k in refit_ks if k != best]
    if best == max(tried):
        caveat = "it is the largest tried. Raise max_k to try more"
    elif others and len(others) >= _DISSENT * len(refit_ks):
        named = " or ".join(map(str, sorted(set(others))))
        caveat = f"{len(others)} of {len(refit_ks)} refits on resampled data chose K = {named}"
    else:
        return Choice(best, best, refit_ks)
    if has_gaps and (k := _most_with_gaps(mixture, scores[searchable(len(scores))], has_gaps)):
        return Choice(k, best, refit_ks, caveat if k == best else "")
    return Choice(best, best, refit_ks, caveat)


def _refit_ks(mixture: Mixture, scores: Floats, count: int) -> list[int]:
    """Each with a seed of its own, among the chosen K and its neighbours."""
    best = mixture.n_components_
    near = [k for k in (best - 1, best, best + 1) if k in mixture.candidates_]
    refit = clone(mixture).set_params(n_components=near)
    refits = resampled_fits(scores, np.arange(len(scores)), refit, count, REFIT_SHARE)
    return [fitted.n_components_ for _, fitted in refits]


def _most_with_gaps(mixture: Mixture, scores: Floats, has_gaps: GapTest) -> int | None:
    """One cluster of nearly all does not count, or a few strays would hide all that is in it."""
    for k in range(mixture.n_components_, 1, -1):
        fit = mixture.candidates_.get(k)
        is_even = fit and fit.sound and fit.gaussians.weights.max() < _NEARLY_ALL
        if fit and is_even and has_gaps(scores, fit.gaussians.log_joint(scores).argmax(axis=0)):
            return k
    return None
