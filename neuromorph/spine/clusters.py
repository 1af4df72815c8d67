"""Cluster spines with a mixture of Gaussians or of Gaussian networks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from neuromorph.errors import NotEnoughDataError
from neuromorph.models.clustering import Clustering, cluster_cohort, mixture_for
from neuromorph.models.cohort import Cohort, Columns
from neuromorph.models.covariances import FAMILIES, NETWORK
from neuromorph.models.search import searchable
from neuromorph.parameters import Parameters, SpineClusterParameters
from neuromorph.spine.columns import PUBLISHED_COLUMNS
from neuromorph.stats.separation import are_all_separate

_TRIAL_STEPS = 2
_GAP_LEVEL = 0.05


def spine_cohort(table: Columns, ids: Sequence[str] | None, at_least: int) -> Cohort:
    """A table's 54 published descriptors."""
    return Cohort.gather(table, PUBLISHED_COLUMNS, ids, at_least, "spines")


def cluster_spines(
    table: Columns, parameters: Parameters | None = None, ids: Sequence[str] | None = None
) -> Clustering:
    """Fit a mixture for each K, and choose by BIC."""
    settings = (parameters or Parameters()).spine_clusters
    cohort = spine_cohort(table, ids, settings.min_items)
    fit = partial(cluster_cohort, "spine", cohort, cohort.column("V"), parameters=settings)
    if settings.covariance != "best":
        return fit(settings.covariance)
    has_gaps = partial(are_all_separate, alpha=_GAP_LEVEL, seed=settings.seed)
    clustering = fit(NETWORK, has_gaps=has_gaps)
    trials = _try_families(clustering, settings)
    if (family := min(trials, key=lambda trial: trial["bic"])["covariance"]) != NETWORK:
        clustering = fit(family, has_gaps=has_gaps)
    return replace(clustering, families=trials)


def _try_families(network: Clustering, settings: SpineClusterParameters) -> list[dict[str, Any]]:
    """Each family's best K and BIC, a few steps from the network's clusters.

    A network can mimic each of them, so one that suits the data better has its clusters nearby.
    """
    model, values = network.model, network.cohort.values
    values = values[searchable(len(values))]
    ks = [k for k in settings.ks if k in model.mixtures]
    starts = {k: model.assign_values(values, k)[0] - 1 for k in ks}
    scores = model.scaling.forward(values)
    best = network.choice.bic_k
    trials = []
    for family in (*FAMILIES, NETWORK):
        mixture = mixture_for(model.arcs[best] if family == NETWORK else family, settings)
        mixture.set_params(n_components=best if family == NETWORK else ks)
        with suppress(NotEnoughDataError):
            mixture.set_params(restarts=1, max_iter=_TRIAL_STEPS).fit(scores, starts=starts)
            trials.append(
                {"covariance": family, "k": mixture.n_components_, "bic": mixture.best_.bic}
            )
    return trials
