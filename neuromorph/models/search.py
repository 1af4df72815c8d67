"""Search for the best mixture at each number of components.

EM finds a local optimum, and in many dimensions single starts vary widely. So after a k-means
start, each K also starts from its neighbours' best: K − 1 with a component split, and K + 1
with one dropped. A good arrangement that is found at any K spreads to the others.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from loky import cpu_count
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from neuromorph.arrays import Floats, Ints
from neuromorph.models.covariances import Structure, shrunk
from neuromorph.models.em import Fit, Gaussians, maximise, run_em

SEARCH_ROWS = 20_000  # Past this, starts compete on a sample and only the winner sees every row.
_STEPS_ON_ALL_ROWS = 15
ROUGH_TOLERANCE = 3e-3
_THREADS_ABOVE = 50_000  # Table cells. On fewer, threads only wait for the interpreter.
_MAX_THREADS = 4
_LIBRARIES = ThreadpoolController()


@dataclass(frozen=True)
class Search:
    """The centred ``rows`` (n, d), the allowed covariances, and how hard to look."""

    rows: Floats
    structure: Structure
    restarts: int = 1
    tolerance: float = 1e-4
    max_iterations: int = 300
    ridge: float = 1e-6
    """Added to each variance."""
    prior_rows: float = 0.0
    """Each component is drawn towards the whole table's covariance, as if by this many rows."""
    min_size: int = 1
    seed: int = 0

    def sweep(self, ks: Iterable[int]) -> dict[int, Fit]:
        """The best fit found for each K."""
        ks = sorted(ks, reverse=True)  # The slowest first.
        busy = self.rows.size > _THREADS_ABOVE
        threads = ThreadPoolExecutor(min(cpu_count(), _MAX_THREADS) if busy else 1)
        # Threads inside BLAS are slower at these sizes, and make results depend on their number.
        with _LIBRARIES.limit(limits=1), threads, warnings.catch_warnings(action="ignore"):

            def for_each_k(work: Callable[[int], Fit]) -> dict[int, Fit]:
                return dict(zip(ks, threads.map(work, ks), strict=True))

            best = for_each_k(self._first_fit)
            for attempt in range(1, self.restarts):
                best = for_each_k(partial(self._improved, best, attempt))
            if len(self._sample) < len(self.rows):
                best = for_each_k(lambda k: self._on_all_rows(best[k]))
        return dict(sorted(best.items()))

    def converge(self, rows: Floats, start: Gaussians, tolerance: float = 0.0) -> Fit:
        """EM from a start."""
        tolerance = max(tolerance, self.tolerance)
        return run_em(
            rows, start, self._constrain, tolerance=tolerance, max_iterations=self.max_iterations
        )

    def is_sound(self, fit: Fit, row_count: int) -> bool:
        """Whether each component has the rows to define it. Too few can give any likelihood."""
        weights = fit.gaussians.weights
        needed = max(self.structure.min_rows, self.min_size)
        return len(weights) == 1 or bool(weights.min() * row_count > needed - 0.5)

    @cached_property
    def _sample(self) -> Floats:
        if len(self.rows) <= SEARCH_ROWS:
            return self.rows
        return np.random.default_rng(self.seed).choice(self.rows, SEARCH_ROWS, replace=False)

    @cached_property
    def _pooled(self) -> Floats:
        return np.atleast_2d(np.cov(self._sample.T, bias=True))

    def _constrain(self, covariances: Floats, sizes: Floats) -> Floats:
        if self.prior_rows:
            covariances = shrunk(covariances, sizes, self._pooled, self.prior_rows)
        return self.structure.project(covariances + self.ridge * np.eye(self.rows.shape[1]), sizes)

    def _first_fit(self, k: int) -> Fit:
        return self._fit_labels(_k_means(self._sample, k, self.seed), k)

    def _improved(self, best: Mapping[int, Fit], attempt: int, k: int) -> Fit:
        if k == 1:
            return best[k]
        rng = np.random.default_rng([self.seed, attempt, k])
        if attempt % 3 == 1 and k - 1 in best:
            labels = self._split(best[k - 1].gaussians, rng)
        elif attempt % 3 == 2 and k + 1 in best:
            labels = self._dropped(best[k + 1].gaussians, rank=attempt // 3 % k)
        else:
            labels = _k_means(self._sample, k, int(rng.integers(2**31)))
        trial = self._fit_labels(labels, k, ROUGH_TOLERANCE)
        if self._merit(trial) <= self._merit(best[k]):
            return best[k]
        return max(best[k], self.converge(self._sample, trial.gaussians), key=self._merit)

    def _on_all_rows(self, fit: Fit) -> Fit:
        """A few more steps. Their number is bounded, so that time is linear in the rows."""
        steps = min(self.max_iterations, _STEPS_ON_ALL_ROWS)
        final = replace(self, max_iterations=steps).converge(self.rows, fit.gaussians)
        return replace(final, converged=fit.converged)

    def _merit(self, fit: Fit) -> tuple[bool, float]:
        return self.is_sound(fit, len(self._sample)), fit.log_likelihood

    def _fit_labels(self, labels: Ints, k: int, tolerance: float = 0.0) -> Fit:
        memberships = (labels == np.arange(k)[:, None]).astype(float)
        start = maximise(self._sample, memberships, self._constrain)
        return self.converge(self._sample, start, tolerance)

    def _split(self, fewer: Gaussians, rng: np.random.Generator) -> Ints:
        """Labels with one component, more likely a large one, cut in two."""
        labels = fewer.log_joint(self._sample).argmax(axis=0)
        members = np.flatnonzero(labels == rng.choice(labels))
        halves = _k_means(self._sample[members], min(2, len(members)), int(rng.integers(2**31)))
        labels[members[halves == 1]] = len(fewer.weights)
        return labels

    def _dropped(self, more: Gaussians, rank: int) -> Ints:
        """Labels without the smallest component, or the next smallest, and so on."""
        dropped = np.argsort(more.weights)[rank]
        return np.delete(more.log_joint(self._sample), dropped, axis=0).argmax(axis=0)


def _k_means(rows: Floats, k: int, seed: int) -> Ints:
    with _LIBRARIES.limit(limits=1, user_api="openmp"):  # This limit is the calling thread's own.
        return KMeans(k, n_init=1, random_state=seed).fit(rows).labels_
