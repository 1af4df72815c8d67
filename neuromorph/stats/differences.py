"""Which descriptors differ between groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.stats import circmean, circstd, rankdata

from neuromorph.arrays import Floats
from neuromorph.parameters import StatisticsParameters
from neuromorph.quantity import Domain, Quantity
from neuromorph.stats.design import Design
from neuromorph.stats.factors import Factor
from neuromorph.stats.nesting import Nesting, codes_of
from neuromorph.stats.significance import adjusted, obstacle, share_as_extreme


@dataclass(frozen=True)
class Difference:
    """One descriptor against one factor."""

    factor: str
    descriptor: str
    effect_size: float
    """The share of the ranks' variance between the groups (ε²); for angles, of the sines'
    and cosines'.
    """
    p: float
    q: float
    """Benjamini and Hochberg's false-discovery rate, over the descriptors tested together."""
    verdict: str


def compare_ranks(
    columns: Mapping[str, Floats],
    quantities: Mapping[str, Quantity],
    factor: Factor,
    nesting: Nesting,
    parameters: StatisticsParameters,
) -> list[Difference]:
    """Kruskal–Wallis statistics, or their circular kin, with p-values by relabelling."""
    known = factor.codes >= 0
    names = [name for name, values in columns.items() if known.any() and np.ptp(values[known]) > 0]
    if not names or len(np.unique(factor.codes[known])) < 2:
        return []
    scores = [_scores(columns[name][known], quantities[name].domain) for name in names]
    starts = np.cumsum([0, *(score.shape[1] for score in scores[:-1])])
    design = Design(codes_of(factor.codes[known]), np.hstack(scores), nesting[known])

    def explained(excess: Floats) -> Floats:
        between = (excess**2 / np.maximum(design.level_sizes, 1)[:, None]).sum(axis=-2)
        return np.add.reduceat(between, starts, axis=-1)

    effects, p_values = explained(design.excess), [nan] * len(names)
    if not (hindrance := obstacle(design, factor.name, parameters.alpha)):
        draws = design.under_the_null(
            parameters.permutations, np.random.default_rng(parameters.seed)
        )
        null = np.vstack(list(map(explained, draws)))
        p_values = share_as_extreme(null, explained(design.statistic)).tolist()
    return [
        Difference(
            factor=factor.name,
            descriptor=name,
            effect_size=effect,
            p=p,
            q=q,
            verdict=hindrance or ("significant" if q <= parameters.alpha else "not significant"),
        )
        for name, effect, p, q in zip(
            names, effects.tolist(), p_values, adjusted(p_values, "fdr_bh"), strict=True
        )
    ]


def summarise(values: Floats, domain: Domain) -> dict[str, float]:
    """Mean, standard deviation and quartiles; for angles, the circular mean and deviation."""
    if not domain.periodic:
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
        deviation = float(values.std(ddof=1)) if len(values) > 1 else nan
        return {
            "mean": float(values.mean()),
            "sd": deviation,
            "q1": low,
            "median": median,
            "q3": high,
        }
    limits = domain.high, domain.low
    return {"mean": float(circmean(values, *limits)), "sd": float(circstd(values, *limits))}


def _scores(values: Floats, domain: Domain) -> Floats:
    """Centred columns whose squares add up to one."""
    if domain.periodic:
        phases = 2 * np.pi * values / (domain.high - domain.low)
        scores = np.column_stack([np.cos(phases), np.sin(phases)])
    else:
        scores = rankdata(values)[:, None]
    scores = scores - scores.mean(axis=0)
    return scores / np.linalg.norm(scores)
