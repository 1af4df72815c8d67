"""A linear model with nested random intercepts, by REML, and its cluster-robust intervals.

In a nested design the likelihood needs only each group's weight and mean, level by level, so
after one pass over the items a fit costs no more than its groups do.

With a few animals their variance is often estimated as zero, and a test that trusts that estimate
rejects too often. So the estimate's variance is taken from the scatter of the outermost groups
(CR2), with Bell and McCaffrey's degrees of freedom. In a balanced design that is the t-test on the
animals' means, paired or not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.stats import t as student

from neuromorph.arrays import Floats, Ints

_ALONE = 1e-8  # One less a leverage: under this, one group decides part of the fit.
_MOST = 1e6
_LOG_LINK_STEPS = 8


@dataclass(frozen=True)
class Effect:
    """An ``estimate``, with no ``error`` if a single group decides it."""

    estimate: float
    error: float = np.nan
    df: float = np.nan

    def interval(self, alpha: float) -> tuple[float, float]:
        """With coverage 1 − ``alpha``."""
        reach = self.error * student.isf(alpha / 2, self.df)
        return self.estimate - reach, self.estimate + reach

    @property
    def p(self) -> float:
        """Two-sided. With no scatter at all there is nothing to judge by."""
        if not self.error > 1e-12 * (1 + abs(self.estimate)):
            return np.nan
        return float(2 * student.sf(abs(self.estimate) / self.error, self.df))


@dataclass(frozen=True)
class MixedFit:
    """The ``coefficients``, and the ``deviations`` of each level and then of the items."""

    coefficients: Floats
    deviations: Floats
    products: Floats
    """For each outermost group, [X y]ᵀ V⁻¹ [X y]."""

    def effect(self, contrast: Floats) -> Effect:
        """Of a weighted sum of the coefficients."""
        root, leverages, axes, scores = self._whitened
        estimate, along = float(contrast @ self.coefficients), (root @ contrast) @ axes
        is_alone = leverages > 1 - _ALONE
        if (along[is_alone] ** 2).sum() > _ALONE * (along[0] ** 2).sum():
            return Effect(estimate)
        along = along * ~is_alone / np.sqrt(np.maximum(1 - leverages, _ALONE))
        own = (leverages * along**2).sum(axis=1)
        shared = np.einsum("gij,gj->gi", axes, leverages * along)
        squares = (shared**2).sum(axis=1)
        spread = own @ own - 2 * own @ squares + ((shared.T @ shared) ** 2).sum()
        error = np.sqrt(((along * scores).sum(axis=1) ** 2).sum())
        return Effect(estimate, float(error), float((own - squares).sum() ** 2 / spread))

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats, Floats, Floats]:
        information = self.products[:, :-1, :-1]
        root = np.linalg.inv(np.linalg.cholesky(information.sum(axis=0)))
        leverages, axes = np.linalg.eigh(root @ information @ root.T)
        scores = (self.products[:, :-1, -1] - information @ self.coefficients) @ root.T
        return root, leverages, axes, np.einsum("gi,gij->gj", scores, axes)


class NestedModel:
    """``design`` (n, p) has full rank. ``levels`` give each item's groups, from 0, innermost first.

    With no levels the items are independent.
    """

    def __init__(self, design: Floats, levels: Sequence[Ints]) -> None:
        self._design = design
        self._outermost = levels[-1] if levels else np.arange(len(design))
        self._parents, self._tops = [], [self._outermost]
        inner: Ints = np.arange(len(design))
        for codes in levels:
            parents, tops = np.empty(inner.max() + 1, int), np.empty(codes.max() + 1, int)
            parents[inner], tops[codes], inner = codes, self._outermost, codes
            self._parents.append(parents)
            self._tops.append(tops)
        self._sums = list(map(_summing, self._parents))

    def fit(self, response: Floats, weights: Floats | None = None) -> MixedFit:
        """An item's variance is inversely as its weight."""
        weights = np.ones(len(response)) if weights is None else weights / weights.mean()
        rows = np.column_stack([self._design, response])
        within: Floats = np.zeros((self._outermost.max() + 1, rows.shape[1], rows.shape[1]))
        if self._parents:
            offsets, merged, rows = self._merge(0, weights, rows)
            within += _products(offsets, weights, self._outermost)
            weights = merged
        total, freedom = within.sum(axis=0), len(response) - self._design.shape[1]

        def deviance(ratios: Floats) -> float:
            parts, determinant = self._climb(ratios, weights, rows)
            products = total + sum((own.T * shares) @ own for own, shares in parts)
            fixed = np.linalg.slogdet(products[:-1, :-1])[1]
            return determinant + fixed + freedom * np.log(max(_solved(products)[1], 1e-300))

        ratios = np.full(len(self._parents), 0.1)  # Each level's variance over the items'.
        if len(ratios):
            ratios = minimize(deviance, ratios, bounds=[(0, _MOST)] * len(ratios), tol=1e-10).x
        parts = self._climb(ratios, weights, rows)[0]
        for (own, shares), tops in zip(parts, self._tops[-len(parts) :], strict=True):
            within += _products(own, shares, tops)
        coefficients, residual = _solved(within.sum(axis=0))
        deviation = np.sqrt(max(residual, 0) / max(freedom, 1))
        return MixedFit(coefficients, deviation * np.sqrt(np.append(ratios, 1)), within)

    def fit_log_mean(self, response: Floats, exposure: Floats | None = None) -> MixedFit:
        """With the log of the mean linear, for rates and for sizes that may be zero."""
        exposure = np.ones(len(response)) if exposure is None else exposure
        logs = np.full(len(response), np.log(np.average(response, weights=exposure)))
        for _ in range(_LOG_LINK_STEPS):
            fit = self.fit(logs + response / np.exp(logs) - 1, exposure)
            logs, before = self._design @ fit.coefficients, logs
            if np.abs(logs - before).max() < 1e-4:
                break
        return fit

    def _merge(self, level: int, weights: Floats, means: Floats) -> tuple[Floats, Floats, Floats]:
        """The offsets from their groups' means; and those groups' weights and means."""
        totals = self._sums[level] @ weights
        merged = self._sums[level] @ (means * weights[:, None]) / totals[:, None]
        return means - merged[self._parents[level]], totals, merged

    def _climb(
        self, ratios: Floats, weights: Floats, means: Floats
    ) -> tuple[list[tuple[Floats, Floats]], float]:
        """From the innermost groups out: each level's rows and weights, and log det V."""
        parts, determinant = [], 0.0
        for level, ratio in enumerate(ratios, 1):
            determinant += np.log1p(ratio * weights).sum()
            weights = weights / (1 + ratio * weights)
            if level < len(ratios):
                offsets, merged, means = self._merge(level, weights, means)
                parts.append((offsets, weights))
                weights = merged
        return [*parts, (means, weights)], determinant


def _summing(groups: Ints) -> csr_array:
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def _products(rows: Floats, weights: Floats, groups: Ints) -> Floats:
    summing = _summing(groups)
    return np.stack([summing @ (rows * (weights * column)[:, None]) for column in rows.T], axis=1)


def _solved(products: Floats) -> tuple[Floats, float]:
    """The coefficients, and the residual sum of squares."""
    coefficients = np.linalg.solve(products[:-1, :-1], products[:-1, -1])
    return coefficients, float(products[-1, -1] - products[-1, :-1] @ coefficients)
