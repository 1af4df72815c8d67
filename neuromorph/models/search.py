"""Search for the best mixture at each number of components.

EM finds a local optimum, and in many dimensions single starts vary widely. So after a k-means
start, each K also starts from its neighbours' best: K − 1 with a component split, and K + 1
with one dropped. A good arrangement that is found at any K spreads to the others.

A learned graph is revised between runs of EM, and each K has its own.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from loky import cpu_count
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from neuromorph.arrays import Floats, Ints
from neuromorph.models.covariances import LearnedGraph, Structure, shrunk
from neuromorph.models.em import Fit, Gaussians, maximise, run_em

SEARCH_ROWS = 20_000  # Past this, starts compete on a sample and only the winner sees every row.
_STEPS_ON_ALL_ROWS = 15
ROUGH_TOLERANCE = 3e-3
_WORTH_REVISING = 0.03  # What the last graph must have gained for each row, to try another.
_THREADS_ABOVE = 50_000  # Table cells. On fewer, threads only wait for the interpreter.
_MAX_THREADS = 4
_LIBRARIES = ThreadpoolController()


@dataclass(frozen=True)
class StructuredFit(Fit):
    """A fit to that many ``rows``, with the ``structure`` of its covariances."""

    structure: Structure
    rows: int

    @property
    def parameter_count(self) -> int:
        """The free numbers in the mixture."""
        k, dimension = self.gaussians.means.shape
        return k * (1 + dimension) - 1 + self.structure.parameter_count(k)

    @property
    def bic(self) -> float:
        """Lower is better."""
        return float(self.parameter_count * np.log(self.rows) - 2 * self.log_likelihood)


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
    starts: Mapping[int, Ints] = field(default_factory=dict)
    """By K, labels to start from in place of k-means. Only for up to ``SEARCH_ROWS`` rows."""

    def sweep(self, ks: Iterable[int]) -> dict[int, StructuredFit]:
        """The best fit found for each K."""
        ks = sorted(ks, reverse=True)  # The slowest first.
        busy = self.rows.size > _THREADS_ABOVE
        threads = ThreadPoolExecutor(min(cpu_count(), _MAX_THREADS) if busy else 1)
        # Threads inside BLAS are slower at these sizes, and make results depend on their number.
        with _LIBRARIES.limit(limits=1), threads, warnings.catch_warnings(action="ignore"):

            def for_each_k(work: Callable[[int], StructuredFit]) -> dict[int, StructuredFit]:
                return dict(zip(ks, threads.map(work, ks), strict=True))

            best = for_each_k(self._first_fit)
            for attempt in range(1, self.restarts):
                best = for_each_k(partial(self._improved, best, attempt))
            if len(self._sample) < len(self.rows):
                best = for_each_k(lambda k: self._on_all_rows(best[k]))
        return dict(sorted(best.items()))

    def is_sound(self, fit: StructuredFit) -> bool:
        """Whether each component has the rows to define it. Too few can give any likelihood."""
        weights = fit.gaussians.weights
        needed = max(fit.structure.min_rows, self.min_size)
        return len(weights) == 1 or bool(weights.min() * fit.rows > needed - 0.5)

    @cached_property
    def _sample(self) -> Floats:
        if len(self.rows) <= SEARCH_ROWS:
            return self.rows
        return np.random.default_rng(self.seed).choice(self.rows, SEARCH_ROWS, replace=False)

    @cached_property
    def _pooled(self) -> Floats:
        return np.atleast_2d(np.cov(self._sample.T, bias=True))

    def _regular(self, covariances: Floats, sizes: Floats) -> Floats:
        if self.prior_rows:
            covariances = shrunk(covariances, sizes, self._pooled, self.prior_rows)
        return covariances + self.ridge * np.eye(self.rows.shape[1])

    def _em(
        self, rows: Floats, start: Gaussians, structure: Structure, tolerance: float = 0.0
    ) -> StructuredFit:
        fit = run_em(
            rows,
            start,
            lambda covariances, sizes: structure.project(self._regular(covariances, sizes), sizes),
            tolerance=max(tolerance, self.tolerance),
            max_iterations=self.max_iterations,
        )
        return StructuredFit(**vars(fit), structure=structure, rows=len(rows))

    def _from_memberships(
        self, memberships: Floats, structure: Structure, tolerance: float, revise: bool = True
    ) -> StructuredFit:
        rows = self._sample
        free, sizes = maximise(rows, memberships, self._regular), memberships.sum(axis=1) + 1e-12
        if revise and isinstance(structure, LearnedGraph):
            structure = structure.revised(free.covariances, sizes)
        start = replace(free, covariances=structure.project(free.covariances, sizes))
        return self._em(rows, start, structure, tolerance)

    def _settled(self, fit: StructuredFit) -> StructuredFit:
        """A rough fit, carried on until neither its graph nor its parameters gain."""
        rows, gain = self._sample, np.inf
        while isinstance(fit.structure, LearnedGraph) and gain > _WORTH_REVISING * len(rows):
            memberships = fit.gaussians.expect(rows)[0]
            revised = self._from_memberships(memberships, fit.structure, ROUGH_TOLERANCE)
            better = max(fit, revised, key=self._merit)
            fit, gain = better, (fit.bic - better.bic) / 2
        if self.tolerance >= ROUGH_TOLERANCE:
            return fit
        return self._em(rows, fit.gaussians, fit.structure)

    def _first_fit(self, k: int) -> StructuredFit:
        labels = self.starts[k] if k in self.starts else _k_means(self._sample, k, self.seed)
        memberships = _memberships(labels, k)
        if not isinstance(self.structure, LearnedGraph):
            return self._from_memberships(memberships, self.structure, 0.0)
        return self._settled(self._from_memberships(memberships, self.structure, ROUGH_TOLERANCE))

    def _improved(self, best: Mapping[int, StructuredFit], attempt: int, k: int) -> StructuredFit:
        if k == 1:
            return best[k]
        rng = np.random.default_rng([self.seed, attempt, k])
        if attempt % 3 == 1 and k - 1 in best:
            labels = self._split(best[k - 1].gaussians, rng)
        elif attempt % 3 == 2 and k + 1 in best:
            labels = self._dropped(best[k + 1].gaussians, rank=attempt // 3 % k)
        else:
            labels = _k_means(self._sample, k, int(rng.integers(2**31)))
        trial = self._from_memberships(
            _memberships(labels, k), best[k].structure, ROUGH_TOLERANCE, revise=False
        )
        if self._merit(trial) <= self._merit(best[k]):
            return best[k]
        return max(best[k], self._settled(trial), key=self._merit)

    def _on_all_rows(self, fit: StructuredFit) -> StructuredFit:
        """A few more steps. Their number is bounded, so that time is linear in the rows."""
        bounded = replace(self, max_iterations=min(self.max_iterations, _STEPS_ON_ALL_ROWS))
        final = bounded._em(self.rows, fit.gaussians, fit.structure)
        return replace(final, converged=fit.converged)

    def _merit(self, fit: StructuredFit) -> tuple[bool, float]:
        return self.is_sound(fit), -fit.bic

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


def searchable(row_count: int) -> slice:
    """Evenly spaced rows, few enough for a search to see them all."""
    return slice(None, None, 1 + row_count // (SEARCH_ROWS + 1))


def _memberships(labels: Ints, k: int) -> Floats:
    return (labels == np.arange(k)[:, None]).astype(float)


def _k_means(rows: Floats, k: int, seed: int) -> Ints:
    with _LIBRARIES.limit(limits=1, user_api="openmp"):  # This limit is the calling thread's own.
        return KMeans(k, n_init=1, random_state=seed).fit(rows).labels_
