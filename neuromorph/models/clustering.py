"""Cluster a cohort, and keep the result as plain arrays."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NotEnoughDataError, some_of
from neuromorph.models.choice import Choice, GapTest, choose_k
from neuromorph.models.cluster_model import ClusterModel
from neuromorph.models.cohort import Cohort
from neuromorph.models.covariances import NETWORK, shrunk
from neuromorph.models.em import Gaussians, maximise
from neuromorph.models.mixture import Mixture
from neuromorph.models.poor_fit import poor_fit_below
from neuromorph.parameters import ClusterParameters

_QUANTILES = 101


@dataclass(frozen=True)
class Clustering:
    """A fitted ``model``, the ``cohort`` that it was fitted on, and how K was chosen."""

    model: ClusterModel
    cohort: Cohort
    selection: list[dict[str, Any]]
    """For each K: ``k``, ``log_likelihood``, ``bic``, and whether it is ``eligible``."""
    choice: Choice
    notes: list[str] = field(default_factory=list)
    families: list[dict[str, Any]] = field(default_factory=list)
    """If BIC chose the covariance too: each family's best ``k`` and ``bic`` in a rough fit."""

    @property
    def caveat(self) -> str:
        """Why the chosen K is not settled, if it is not."""
        return self.choice.caveat

    def assignments(self, k: int | None = None) -> tuple[Ints, Floats]:
        """Each item's cluster, numbered from 1 by size of shape, and its probability."""
        return self.model.assign_values(self.cohort.values, k)


def mixture_for(covariance: str | Mask, parameters: ClusterParameters) -> Mixture:
    """The estimator that these parameters describe."""
    return Mixture(
        parameters.ks,
        covariance,
        restarts=parameters.restarts,
        tol=parameters.tolerance,
        max_iter=parameters.max_iterations,
        prior_rows=parameters.prior_rows,
        min_size=parameters.min_cluster_size,
        random_state=parameters.seed,
    )


def cluster_cohort(
    kind: str,
    cohort: Cohort,
    sizes: Floats,
    covariance: str | Mask,
    parameters: ClusterParameters,
    has_gaps: GapTest | None = None,
) -> Clustering:
    """Fit each K. Clusters are numbered by the mean of their items' ``sizes``."""
    scaling = cohort.scaling(parameters.linear)
    scores = scaling.forward(cohort.values)
    mixture = mixture_for(covariance, parameters).fit(scores)
    choice = choose_k(mixture, scores, parameters.k_refits, has_gaps)
    mixture.select(choice.k)
    candidates = dict(mixture.candidates_)
    # Apart, since in one search each K also starts from its neighbours.
    for k in set(parameters.keep_k) - set(parameters.ks):
        with suppress(NotEnoughDataError):
            extra = mixture_for(covariance, parameters).set_params(n_components=k)
            candidates |= extra.fit(scores).candidates_
    candidates = dict(sorted(candidates.items()))
    step = 1 + len(scores) // 100_000
    mixtures, draws = {}, {}
    for k in (k for k, candidate in candidates.items() if candidate.sound):
        mixtures[k] = _by_size(candidates[k].gaussians, scores[::step], sizes[::step])
        draws[k] = _draw_covariances(mixtures[k], scores[::step], parameters.simulation_prior_rows)
    is_learned = isinstance(covariance, str) and covariance == NETWORK
    model = ClusterModel(
        kind=kind,
        columns=list(cohort.quantities),
        scaling=scaling,
        covariance=covariance,
        mixtures=mixtures,
        k=choice.k,
        draw_covariances=draws,
        arcs={k: arcs for k in mixtures if is_learned and (arcs := candidates[k].arcs) is not None},
        poor_fit=poor_fit_below(scores, mixture),
    )
    quantiles = {k: _quantiles(g, scores[::step], model.bulk) for k, g in mixtures.items()}
    model = replace(model, bulk_quantiles=quantiles)
    selection = [
        {
            "k": k,
            "log_likelihood": candidate.log_likelihood,
            "bic": candidate.bic,
            "covariance": model.family,
            "parameters": candidate.parameter_count,
            "smallest_cluster": round(candidate.gaussians.weights.min() * len(scores)),
            "converged": candidate.converged,
            "eligible": candidate.sound,
            "chosen": k == model.k,
        }
        for k, candidate in candidates.items()
    ]
    notes = [*_notes(model, cohort, mixture, parameters), *_notes_on_k(kind, choice)]
    return Clustering(model, cohort, selection, choice, notes)


def _notes_on_k(kind: str, choice: Choice) -> list[str]:
    if choice.k != choice.bic_k:
        return [
            f"{kind}s: K = {choice.k} is the most clusters with gaps between them all. "
            f"BIC is least at {choice.bic_k}, but does not settle on it"
        ]
    return [f"{kind}s: K = {choice.k} is not settled: {choice.caveat}"] if choice.caveat else []


def _by_size(gaussians: Gaussians, scores: Floats, sizes: Floats) -> Gaussians:
    memberships = gaussians.expect(scores)[0]
    return gaussians.reordered(np.argsort(memberships @ sizes / memberships.sum(axis=1)))


def _quantiles(gaussians: Gaussians, scores: Floats, bulk: Floats) -> Floats:
    levels, sums = np.linspace(0, 1, _QUANTILES), scores @ bulk.T
    return np.array(
        [
            np.quantile(sums, levels, 0, weights=shares * (shares > 1e-3), method="inverted_cdf").T
            for shares in gaussians.expect(scores)[0]
        ]
    )


def _draw_covariances(gaussians: Gaussians, scores: Floats, prior_rows: float) -> Floats:
    """Each cluster's full covariance, with the model's as its prior.

    A sparse model tells clusters apart well, but drops the many weak correlations that make
    neighbouring rings agree: shapes drawn from it alone are lumpy, and too alike in size.
    """

    def blended(covariances: Floats, sizes: Floats) -> Floats:
        return shrunk(covariances, sizes, gaussians.covariances, prior_rows)

    return maximise(scores, gaussians.expect(scores)[0], blended).covariances


def _notes(
    model: ClusterModel, cohort: Cohort, mixture: Mixture, parameters: ClusterParameters
) -> list[str]:
    notes, what = [], f"{model.kind}s"
    if not parameters.linear and (strange := cohort.out_of_range()):
        notes.append(f"{what}: modelled as they are, being out of range: {some_of(strange)}")
    if not mixture.best_.converged:
        notes.append(f"{what}: EM had not converged at K = {model.k}. Raise max_iterations")
    if lost := [str(k) for k in parameters.keep_k if k not in model.mixtures]:
        notes.append(f"{what}: too few to make K = {some_of(lost)} clusters")
    return notes
