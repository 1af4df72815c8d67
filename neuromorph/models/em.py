"""The one EM loop, for every Gaussian mixture in the package.

A model is told apart from the others only by its ``Constraint``, which maps each
component's weighted covariance to the nearest one that the model allows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg.lapack import dtrtri

from neuromorph.arrays import Floats

Constraint = Callable[[Floats, Floats], Floats]
"""(covariances (k, d, d), rows per component (k,)) -> allowed covariances (k, d, d)."""

_BAND = 18
_BLOCK_ROWS = 2048  # A block and its products stay in the processor's cache.
_NEGLIGIBLE_MEMBERSHIP = 1e-6
_SINGLE_PRECISION_ABOVE = 100_000  # Table cells.


@dataclass(frozen=True)
class Gaussians:
    """A mixture: ``weights`` (k,), ``means`` (k, d) and ``covariances`` (k, d, d)."""

    weights: Floats
    means: Floats
    covariances: Floats

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        """Lower triangular maps (k, d, 1 + d) that whiten ``[1, x]``, and their log constants."""
        factors = np.linalg.cholesky(self.covariances)
        inverses = np.array([dtrtri(factor, lower=True)[0] for factor in factors])
        log_determinants = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
        constants = np.log(self.weights) - log_determinants
        constants -= self.means.shape[1] / 2 * np.log(2 * np.pi)
        return np.concatenate([-inverses @ self.means[:, :, None], inverses], axis=2), constants

    def log_joint(self, rows: Floats) -> Floats:
        """log(weight × density) of each row under each component, (k, n)."""
        step = 32 * _BLOCK_ROWS  # So that a large table is never copied whole.
        parts = (_blocks(rows[i : i + step], np.float64) for i in range(0, len(rows), step))
        return np.hstack([self._log_joint(blocks) for blocks in parts])

    def _log_joint(self, blocks: list[Floats]) -> Floats:
        whitening, constants = self._whitening
        count, dimension = self.means.shape
        # All components in one product, and in bands that leave out most of the triangle's zeros.
        edges = [*range(0, dimension, _BAND), dimension]
        bands = [
            whitening[:, low:high, : high + 1].reshape(-1, high + 1).astype(blocks[0].dtype)
            for low, high in pairwise(edges)
        ]
        squares = []
        for block in blocks:
            whites = (
                (band @ block[: band.shape[1]]).reshape(count, -1, block.shape[1]) for band in bands
            )
            squares.append(sum(np.einsum("kdn,kdn->kn", white, white) for white in whites))
        return constants[:, None] - 0.5 * np.hstack(squares)

    def expect(self, rows: Floats) -> tuple[Floats, Floats]:
        """The E step: memberships (k, n) and each row's log-likelihood (n,)."""
        return _normalised(self.log_joint(rows))

    def sample(self, components: np.ndarray, rng: np.random.Generator) -> Floats:
        """One draw from each of the given components, (n, d)."""
        draws = rng.standard_normal((len(components), self.means.shape[1]))
        for component, factor in enumerate(np.linalg.cholesky(self.covariances)):
            chosen = components == component
            draws[chosen] = self.means[component] + draws[chosen] @ factor.T
        return draws

    def reordered(self, order: np.ndarray) -> "Gaussians":
        """The same mixture with its components in another order."""
        return Gaussians(self.weights[order], self.means[order], self.covariances[order])


@dataclass(frozen=True)
class Fit:
    """Where EM ended, and the total log-likelihood there."""

    gaussians: Gaussians
    log_likelihood: float
    iterations: int
    converged: bool


def maximise(rows: Floats, memberships: Floats, constraint: Constraint) -> Gaussians:
    """The M step: each component's weighted mean and constrained covariance."""
    count, dimension = len(memberships), rows.shape[1]
    sizes = memberships.sum(axis=1) + 1e-12
    means = np.zeros((count, dimension))
    covariances = np.zeros((count, dimension, dimension))
    for component, membership in enumerate(memberships):
        # In many dimensions nearly all memberships are zero; skipping them saves most of the work.
        members = np.flatnonzero(membership > _NEGLIGIBLE_MEMBERSHIP)
        if len(members) == 0:
            continue
        weights = membership[members] / membership[members].sum()
        centred = rows.take(members, axis=0)
        means[component] = weights @ centred
        centred -= means[component]
        centred *= np.sqrt(weights)[:, None]
        covariances[component] = centred.T @ centred
        del centred  # Before the next component's rows are copied.
    return Gaussians(sizes / sizes.sum(), means, constraint(covariances, sizes))


def run_em(
    rows: Floats,
    start: Gaussians,
    constraint: Constraint,
    *,
    tolerance: float,
    max_iterations: int,
    counts: Floats | None = None,
) -> Fit:
    """Alternate E and M steps until the mean log-likelihood gains less than ``tolerance``.

    ``rows`` (n, d) should be centred. ``counts`` says how often each row was seen.
    """
    counts = np.ones(len(rows)) if counts is None else counts
    # Memberships need few digits. Covariances and the reported likelihood keep all of theirs.
    blocks = _blocks(rows, np.float32 if rows.size > _SINGLE_PRECISION_ABOVE else np.float64)
    gaussians, previous, converged, iterations = start, -np.inf, False, 0
    while not converged and iterations < max_iterations:
        memberships, likelihoods = _normalised(gaussians._log_joint(blocks))
        memberships *= counts
        gaussians = maximise(rows, memberships, constraint)
        current = counts @ likelihoods / counts.sum()
        converged, previous = bool(abs(current - previous) < tolerance), current
        iterations += 1
    del blocks
    return Fit(gaussians, float(counts @ gaussians.expect(rows)[1]), iterations, converged)


def _blocks(rows: Floats, precision: type[np.floating]) -> list[Floats]:
    """The rows as columns ``[1, x]``, in blocks."""
    parts = (rows[start : start + _BLOCK_ROWS].T for start in range(0, len(rows), _BLOCK_ROWS))
    return [np.vstack([np.ones(part.shape[1]), part], dtype=precision) for part in parts]


def _normalised(joint: Floats) -> tuple[Floats, Floats]:
    top = joint.max(axis=0)
    joint -= top
    # Far below this, exp leaves its fast path to make subnormal numbers.
    memberships = np.exp(np.maximum(joint, -200.0, out=joint), out=joint)
    total = memberships.sum(axis=0)
    memberships /= total
    return memberships, top + np.log(total)
