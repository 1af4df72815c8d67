"""Cluster somas with a mixture of networks that share their arcs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.models.clustering import Clustering, cluster_cohort, mixture_for
from neuromorph.models.cohort import Cohort, Columns
from neuromorph.models.covariances import NETWORK
from neuromorph.models.stability import cluster_stability
from neuromorph.parameters import Parameters, SomaClusterParameters
from neuromorph.soma.network import Arc, learn_template, slice_columns, soma_cohort, unroll

_ROUGH = {"restarts": 1, "min_k": 1, "keep_k": (), "k_refits": 0}


def learn_soma_network(
    table: Columns, parameters: Parameters | None = None, ids: Sequence[str] | None = None
) -> list[Arc]:
    """The network's template, from a table of ray-graph descriptors."""
    parameters = parameters or Parameters()
    cohort = soma_cohort(table, ids, parameters.soma_clusters.min_items)
    template = learn_template(cohort, parameters.soma_network)
    if not parameters.soma_network.within_clusters:
        return template
    rough = parameters.soma_clusters.model_copy(update=_ROUGH)
    labels, _ = _cluster(cohort, template, rough).assignments()
    if labels.max() == 1:
        return template
    # Any two columns in which the clusters differ look dependent when the clusters are pooled.
    values = cohort.values.copy()
    for label in np.unique(labels):
        values[labels == label] += cohort.values.mean(0) - cohort.values[labels == label].mean(0)
    return learn_template(replace(cohort, values=values), parameters.soma_network)


def cluster_somas(
    table: Columns,
    network: Sequence[Arc] | None = None,
    parameters: Parameters | None = None,
    ids: Sequence[str] | None = None,
) -> Clustering:
    """Fit a mixture for each K, on the given ``network`` or one learned now, and choose by BIC."""
    parameters = parameters or Parameters()
    network = learn_soma_network(table, parameters, ids) if network is None else network
    cohort = soma_cohort(table, ids, parameters.soma_clusters.min_items)
    return _cluster(cohort, network, parameters.soma_clusters)


def soma_stability(clustering: Clustering, parameters: SomaClusterParameters) -> Floats:
    """Each cluster's mean Jaccard index with its best match among resampled somas."""
    model = clustering.model
    mixture = mixture_for(model.covariance, parameters).set_params(n_components=model.k)
    scores = model.scaling.forward(clustering.cohort.values)
    labels = clustering.assignments()[0] - 1
    somas, count = np.arange(len(labels)), parameters.stability_resamples
    return cluster_stability(scores, labels, model.k, somas, mixture, count)


def _cluster(
    cohort: Cohort, network: Sequence[Arc], parameters: SomaClusterParameters
) -> Clustering:
    covariance = NETWORK if parameters.covariance == NETWORK else unroll(network, cohort)
    return cluster_cohort("soma", cohort, _ring_volumes(cohort), covariance, parameters)


def _ring_volumes(cohort: Cohort) -> Floats:
    """A soma's volume, roughly: each ring as a slab."""
    heights, r_h, e = (
        np.array([cohort.column(column) for column in slice_columns(cohort)[name]])
        for name in ("height", "r_h", "e")
    )
    spans = heights[:-1] + heights[1:]
    return (np.pi * (r_h * spans) ** 2 * e * spans / 2).sum(axis=0)
