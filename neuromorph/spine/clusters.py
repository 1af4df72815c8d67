"""Cluster spines with a Gaussian mixture (P3)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from neuromorph.errors import NotEnoughDataError
from neuromorph.models.clustering import Clustering, cluster_cohort, mixture_for
from neuromorph.models.cohort import Cohort, Columns
from neuromorph.models.covariances import FAMILIES
from neuromorph.models.search import ROUGH_TOLERANCE, SEARCH_ROWS
from neuromorph.parameters import Parameters, SpineClusterParameters
from neuromorph.spine.columns import PUBLISHED_COLUMNS


def spine_cohort(table: Columns, ids: Sequence[str] | None, at_least: int) -> Cohort:
    """A table's 54 published descriptors."""
    return Cohort.gather(table, PUBLISHED_COLUMNS, ids, at_least, "spines")


def cluster_spines(
    table: Columns, parameters: Parameters | None = None, ids: Sequence[str] | None = None
) -> Clustering:
    """Fit a mixture for each K, and choose by BIC."""
    settings = (parameters or Parameters()).spine_clusters
    cohort = spine_cohort(table, ids, settings.min_items)
    trials = _try_families(cohort, settings) if settings.covariance == "best" else []
    family = (
        min(trials, key=lambda trial: trial["bic"])["covariance"] if trials else settings.covariance
    )
    clustering = cluster_cohort("spine", cohort, cohort.column("V"), family, settings)
    return replace(clustering, families=trials)


def _try_families(cohort: Cohort, settings: SpineClusterParameters) -> list[dict[str, Any]]:
    """Each family's best K and BIC, from one rough start: families differ far more than starts."""
    values = cohort.values[:: 1 + len(cohort.ids) // (SEARCH_ROWS + 1)]
    scores, trials = cohort.scaling(settings.linear).forward(values), []
    for family in FAMILIES:
        mixture = mixture_for(family, settings).set_params(restarts=1, tol=ROUGH_TOLERANCE)
        try:
            mixture.fit(scores)
        except NotEnoughDataError:
            if family == FAMILIES[0]:  # If the simplest does not fit, none will.
                raise
        else:
            trials.append(
                {"covariance": family, "k": mixture.n_components_, "bic": mixture.best_.bic}
            )
    return trials
