"""Whether the clusters' shares depend on a factor."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
from scipy.stats import chi2, chisquare
from statsmodels.stats.contingency_tables import Table

from neuromorph.arrays import Floats
from neuromorph.parameters import StatisticsParameters
from neuromorph.stats.design import Design
from neuromorph.stats.factors import Factor
from neuromorph.stats.nesting import Nesting, codes_of
from neuromorph.stats.significance import adjusted, obstacle, share_as_extreme

_BOOTSTRAPS = 999
_MOST_CROSSED = 3


@dataclass
class ClusterTest:
    """One cluster's spread over a factor's levels, against that of all items."""

    factor: str
    cluster: str
    chi2: float
    p_pooled: float
    p_nested: float = nan
    p_adjusted: float = nan


@dataclass
class FactorTest:
    """The pooled χ² test, and beside it the test that respects nesting and gives the
    ``verdict``.
    """

    factor: str
    p_pooled: float = nan
    p_nested: float = nan
    verdict: str = ""
    p_adjusted: float = nan
    """By Holm's method, over the factors that could be tested."""
    cramers_v: float = nan
    """Less what chance alone gives in this design."""
    v_low: float = nan
    v_high: float = nan
    chi2: float = nan
    df: int = 0
    items: int = 0
    """Those that the nested test uses, or the pooled one where there is no other."""
    units: int = 0
    """At the level where the factor varies most. ``relabelled`` names every level."""
    relabelled: str = ""
    left_out: int = 0
    """The other items."""


@dataclass
class Associations:
    """The tests by factor and by cluster, and the counts behind them."""

    factors: list[FactorTest] = field(default_factory=list)
    clusters: list[ClusterTest] = field(default_factory=list)
    counts: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def associate(
    clusters: Factor, factors: Sequence[Factor], nesting: Nesting, parameters: StatisticsParameters
) -> Associations:
    """Test each factor. Pairs of them get the pooled test, to compare with the literature."""
    found = Associations()
    for factor in factors:
        _test_factor(found, clusters, factor, nesting, parameters)
    families: list[Sequence[FactorTest | ClusterTest]] = [found.factors, found.clusters]
    for tests in families:
        for each, p in zip(tests, adjusted([t.p_nested for t in tests], "holm"), strict=True):
            each.p_adjusted = p
    for test in (test for test in found.factors if not test.verdict):
        test.verdict = "significant" if test.p_adjusted <= parameters.alpha else "not significant"
        if nesting.dendrites is None and nesting.individuals is None:
            test.verdict += "; independence was assumed, since no nesting was given"
    plain = [factor for factor in factors if not factor.binned and len(factor.levels) > 1]
    for first, second in combinations(plain, 2) if len(plain) <= _MOST_CROSSED else ():
        test = _pooled(_counts(clusters, both := first.crossed_with(second)), both.name)
        test.verdict = "not testable as one factor: see the verdict on each of the two"
        test.left_out = len(clusters.codes) - test.items
        found.factors.append(test)
    return found


def _test_factor(
    found: Associations,
    clusters: Factor,
    factor: Factor,
    nesting: Nesting,
    parameters: StatisticsParameters,
) -> None:
    counts = _counts(clusters, factor)
    test = _pooled(counts, factor.name)
    test.left_out = len(clusters.codes) - test.items
    found.factors.append(test)
    found.counts += [
        {"factor": factor.name, "level": level, "cluster": cluster, "count": int(count)}
        for level, row in zip(factor.levels, counts, strict=True)
        for cluster, count in zip(clusters.levels, row, strict=True)
        if row.any()
    ]
    if test.verdict:
        return
    by_cluster = _goodness_of_fit(counts, factor.name, clusters.levels)
    found.clusters += by_cluster

    known = (factor.codes >= 0) & (clusters.codes >= 0)
    members = np.eye(len(by_cluster))[codes_of(clusters.codes[known])]
    design = Design(codes_of(factor.codes[known]), members, nesting[known])
    test.units, test.relabelled = design.unit_count, design.description
    test.verdict = obstacle(design, factor.name, parameters.alpha)
    if test.verdict:
        return
    if unused := test.items - design.item_count:
        found.notes.append(
            f"{factor.name} is tested without {unused:,} items: it does not vary in their "
            "individual, and two individuals are too few to compare"
        )
    test.items -= unused
    test.left_out += unused
    expected = np.maximum(design.level_sizes, 1)[:, None] * members.mean(axis=0)

    def chi2_parts(excess: Floats) -> Floats:
        return (excess**2 / expected).sum(axis=-2)

    rng = np.random.default_rng(parameters.seed)
    observed = chi2_parts(design.statistic)
    null = np.vstack(list(map(chi2_parts, design.under_the_null(parameters.permutations, rng))))
    test.p_nested = float(share_as_extreme(null.sum(axis=1), observed.sum()))
    for cluster_test, p in zip(by_cluster, share_as_extreme(null, observed), strict=True):
        cluster_test.p_nested = float(p)

    resampled = np.vstack(list(map(chi2_parts, design.bootstrapped(_BOOTSTRAPS, rng)))).sum(axis=1)
    spread = np.quantile(resampled, [parameters.alpha / 2, 1 - parameters.alpha / 2]) - np.median(
        resampled
    )
    effect = chi2_parts(design.excess).sum()
    beyond_chance = effect - null.sum(axis=1).mean() + np.array([0, *spread])
    most = design.item_count * (min(expected.shape) - 1)
    test.cramers_v, test.v_low, test.v_high = np.sqrt(np.clip(beyond_chance / most, 0, 1)).tolist()


def _counts(clusters: Factor, factor: Factor) -> np.ndarray:
    cells, shape = factor.crossed_with(clusters).codes, (len(factor.levels), len(clusters.levels))
    return np.bincount(cells[cells >= 0], minlength=shape[0] * shape[1]).reshape(shape)


def _pooled(counts: np.ndarray, name: str) -> FactorTest:
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    test = FactorTest(name, items=int(counts.sum()))
    if len(counts) < 2:
        test.verdict = f"not testable: {name} has fewer than two values"
    elif counts.shape[1] < 2:
        test.verdict = "not testable: all items are in one group"
    else:
        result = Table(counts, shift_zeros=False).test_nominal_association()
        test.chi2, test.df = float(result.statistic), int(result.df)
        # statsmodels takes 1 − cdf, which rounds to zero below 1e-16.
        test.p_pooled = float(chi2.sf(test.chi2, test.df))
    return test


def _goodness_of_fit(counts: np.ndarray, name: str, clusters: Sequence[str]) -> list[ClusterTest]:
    counts = counts[counts.any(axis=1)]
    shares = counts.sum(axis=1) / counts.sum()
    return [
        ClusterTest(name, cluster, *map(float, chisquare(column, shares * column.sum())))
        for cluster, column in zip(clusters, counts.T, strict=True)
        if column.any()
    ]
