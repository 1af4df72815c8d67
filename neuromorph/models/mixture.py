"""Gaussian and Bayesian-network mixtures, as one scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NotEnoughDataError
from neuromorph.models.covariances import (
    NETWORK,
    Family,
    FamilyName,
    Graph,
    LearnedGraph,
    Structure,
)
from neuromorph.models.em import Gaussians
from neuromorph.models.search import Search


@dataclass(frozen=True)
class Candidate:
    """The best fit for one K. A lower ``bic`` is better."""

    gaussians: Gaussians
    log_likelihood: float
    bic: float
    parameter_count: int
    converged: bool
    sound: bool
    """Whether every component has enough rows. If not, it is never chosen."""
    arcs: Mask | None
    """Of a network."""


class Mixture(DensityMixin, BaseEstimator):
    """A mixture of Gaussians, fitted by EM.

    ``n_components`` is a number, or several among which BIC chooses. ``covariance`` is
    "spherical", "diagonal", "tied" or "full", or a boolean matrix whose ``[i, j]`` is an arc from
    column i to column j: each component is then a linear Gaussian network with those arcs.
    With "network", the arcs are learned too. The other parameters are those of ``Search``.

    Fitting sets ``n_components_``, ``weights_``, ``means_``, ``covariances_`` and ``arcs_``, and
    keeps the fit for each K in ``candidates_``.
    """

    def __init__(
        self,
        n_components: int | Sequence[int] = 1,
        covariance: str | Mask = "full",
        *,
        restarts: int = 1,
        tol: float = 1e-4,
        max_iter: int = 300,
        reg_covar: float = 1e-6,
        prior_rows: float = 0.0,
        min_size: int = 1,
        random_state: int = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance = covariance
        self.restarts = restarts
        self.tol = tol
        self.max_iter = max_iter
        self.reg_covar = reg_covar
        self.prior_rows = prior_rows
        self.min_size = min_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, starts: Mapping[int, Ints] | None = None) -> Self:
        """Fit each number of components, and keep the sound fit of lowest BIC."""
        rows = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2)
        structure, centre = self._structure(rows.shape[1]), rows.mean(axis=0)
        search = Search(
            rows - centre if np.abs(centre).max() > 1e-9 else rows,
            structure,
            restarts=self.restarts,
            tolerance=self.tol,
            max_iterations=self.max_iter,
            ridge=self.reg_covar,
            prior_rows=self.prior_rows,
            min_size=self.min_size,
            seed=self.random_state,
            starts=starts or {},
        )
        needed = max(structure.min_rows, self.min_size)
        ks = np.atleast_1d(self.n_components).tolist()
        self.candidates_: dict[int, Candidate] = {}
        for k, fit in search.sweep(k for k in ks if k * needed <= len(rows)).items():
            self.candidates_[k] = Candidate(
                replace(fit.gaussians, means=fit.gaussians.means + centre),
                fit.log_likelihood,
                fit.bic,
                fit.parameter_count,
                fit.converged,
                search.is_sound(fit),
                fit.structure.arcs if isinstance(fit.structure, Graph) else None,
            )
        sound = {k: found.bic for k, found in self.candidates_.items() if found.sound}
        if not sound:
            raise NotEnoughDataError(
                f"{len(rows)} rows do not make {min(ks)} clusters of {needed} or more. "
                "Try fewer clusters, a simpler covariance or more data"
            )
        return self.select(min(sound, key=sound.__getitem__))

    def select(self, k: int) -> Self:
        """Keep the fit with this many components, in place of BIC's choice."""
        self.n_components_ = k
        self.best_ = self.candidates_[k]
        best = self.best_.gaussians
        self.weights_, self.means_, self.covariances_ = best.weights, best.means, best.covariances
        self.arcs_ = self.best_.arcs
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each row's membership of each component, (n, k)."""
        return self._expect(X)[0].T

    def predict(self, X: Any) -> Ints:
        """Each row's most probable component."""
        return self.predict_proba(X).argmax(axis=1)

    def score_samples(self, X: Any) -> Floats:
        """Each row's log-likelihood."""
        return self._expect(X)[1]

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood."""
        return float(self.score_samples(X).mean())

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion on these rows; lower is better."""
        likelihoods = self.score_samples(X)
        return float(self.best_.parameter_count * np.log(len(likelihoods)) - 2 * likelihoods.sum())

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        """Random rows, and the component of each."""
        check_is_fitted(self)
        rng = np.random.default_rng(self.random_state)
        components = rng.choice(self.n_components_, n_samples, p=self.weights_)
        return self.best_.gaussians.sample(components, rng), components

    def _expect(self, X: Any) -> tuple[Floats, Floats]:
        check_is_fitted(self)
        return self.best_.gaussians.expect(validate_data(self, X, dtype=np.float64, reset=False))

    def _structure(self, dimension: int) -> Structure:
        if isinstance(self.covariance, str):
            if self.covariance == NETWORK:
                return LearnedGraph(np.zeros((dimension, dimension), bool))
            return Family(cast(FamilyName, self.covariance), dimension)
        arcs = np.asarray(self.covariance, bool)
        if arcs.shape != (dimension, dimension):
            raise ValueError(f"{dimension} columns need a square matrix of arcs, not {arcs.shape}")
        return Graph(arcs)
