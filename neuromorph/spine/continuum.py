"""How distinct the clusters of spines are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.models.cluster_model import ClusterModel
from neuromorph.models.clustering import mixture_for
from neuromorph.models.cohort import Cohort, Columns
from neuromorph.models.covariances import shrunk
from neuromorph.models.em import Gaussians, maximise
from neuromorph.models.search import searchable
from neuromorph.models.stability import cluster_stability
from neuromorph.parameters import Parameters
from neuromorph.spine.clusters import spine_cohort
from neuromorph.stats.factors import Factor
from neuromorph.stats.nesting import groups_of, hold_out
from neuromorph.stats.separation import (
    Pair,
    bhattacharyya_distances,
    classical_scaling,
    compare_pairs,
    judge_separation,
    membership_counts,
)


@dataclass(frozen=True)
class Separation:
    """The ``verdict``, continuum, separate, mixed or undetermined, and the evidence.

    Arrays follow ``clusters``.
    """

    clusters: list[str]
    verdict: str
    modes: int
    sizes: Ints
    confident: Ints
    """(k, 5): spines whose top membership passes each of ``MEMBERSHIP_LEVELS``."""
    pairs: list[Pair]
    jaccard: Floats
    places: Floats
    """(k, 3): the clusters by classical scaling."""
    spine_places: Floats
    """(n, 3): each spine at its membership-weighted place."""
    components: Floats
    """(n, 2): each spine on the first two principal components, which know nothing of clusters."""


def analyse_separation(
    table: Columns,
    clusters: Sequence[object] | Ints,
    dendrites: Sequence[str] | None = None,
    parameters: Parameters | None = None,
    *,
    model: ClusterModel | None = None,
    probabilities: Floats | None = None,
) -> Separation:
    """Without the ``model`` that gave the ``clusters``, a Gaussian is fitted to each of them."""
    parameters, labels = parameters or Parameters(), Factor.of("cluster", clusters)
    cohort, k = spine_cohort(table, None, at_least=10), len(labels.levels)
    known = model and _from_model(model, cohort, labels)
    scores, gaussians, covariance = known or _from_labels(cohort, labels)
    memberships, distances = gaussians.expect(scores)[0], bhattacharyya_distances(gaussians)
    if probabilities is None:
        probabilities = memberships[labels.codes, np.arange(len(scores))]
    groups, settings = groups_of(dendrites, len(scores)), parameters.spine_clusters
    unseen = hold_out(groups, 0.5, settings.seed)
    pairs = compare_pairs(
        scores, labels.codes, memberships, distances, unseen, parameters.tests.alpha
    )
    verdict, modes = judge_separation(pairs, k)
    places = classical_scaling(distances)

    some = searchable(len(scores))
    mixture = mixture_for(covariance, settings).set_params(n_components=k)
    jaccard = cluster_stability(
        scores[some], labels.codes[some], k, groups[some], mixture, settings.stability_resamples
    )
    return Separation(
        labels.levels,
        verdict,
        modes,
        np.bincount(labels.codes),
        membership_counts(labels.codes, probabilities, k),
        pairs,
        jaccard,
        places,
        memberships.T @ places,
        PCA(2, svd_solver="covariance_eigh").fit_transform(scores),
    )


def _from_model(
    model: ClusterModel, cohort: Cohort, labels: Factor
) -> tuple[Floats, Gaussians, str | Mask] | None:
    """Only if the model does give these labels."""
    k = len(labels.levels)
    if (
        k not in model.mixtures
        or np.mean(model.assign_values(cohort.values, k)[0] == labels.codes + 1) < 0.999
    ):
        return None
    covariance = model.arcs.get(k, model.covariance)
    return model.scaling.forward(cohort.values), model.mixtures[k], covariance


def _from_labels(cohort: Cohort, labels: Factor) -> tuple[Floats, Gaussians, str | Mask]:
    """On whichever scale, plain or transformed, the Gaussians give back more of the labels."""
    dimension, fits = cohort.values.shape[1], []
    roomy = np.bincount(labels.codes).min() > 2 * dimension

    def regular(covariances: Floats, sizes: Floats) -> Floats:
        pooled = np.diag(np.average(covariances, 0, sizes).diagonal())
        return shrunk(covariances, sizes, pooled, 0.0 if roomy else dimension) + 1e-6 * np.eye(
            dimension
        )

    for linear in (False, True):
        scores = cohort.scaling(linear).forward(cohort.values)
        gaussians = maximise(scores, np.eye(len(labels.levels))[:, labels.codes], regular)
        fits.append(
            (np.mean(gaussians.log_joint(scores).argmax(axis=0) == labels.codes), linear, gaussians)
        )
    _, linear, gaussians = max(fits, key=lambda fit: fit[0])
    return cohort.scaling(linear).forward(cohort.values), gaussians, "full" if roomy else "diagonal"
