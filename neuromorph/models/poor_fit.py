"""How low a new item's density must be for it to be unlike those that a mixture was fitted on."""

from contextlib import suppress

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NotEnoughDataError
from neuromorph.models.mixture import Mixture
from neuromorph.models.search import searchable

FLAGGED_SHARE = 0.01
_FOLDS = 5


def poor_fit_below(scores: Floats, mixture: Mixture) -> float:
    """The log density that ``FLAGGED_SHARE`` of unseen items from the same source fall below.

    A model fits its own items better than new ones, so each is scored by a refit without it.
    """
    scores = scores[searchable(len(scores))]
    k, labels = mixture.n_components_, mixture.predict(scores)
    covariance = mixture.covariance if mixture.arcs_ is None else mixture.arcs_
    settings = {"n_components": k, "covariance": covariance, "restarts": 1, "max_iter": 0}
    refit = Mixture(**mixture.get_params() | settings | {"min_size": 1})
    folds, unseen = np.arange(len(scores)) % _FOLDS, []
    for fold in range(_FOLDS):
        seen = folds != fold
        with suppress(NotEnoughDataError):
            refit.fit(scores[seen], starts={k: labels[seen]})
            unseen.append(refit.score_samples(scores[~seen]))
    if not unseen:
        return -np.inf
    return float(np.quantile(np.concatenate(unseen), FLAGGED_SHARE, method="lower"))
