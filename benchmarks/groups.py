"""Comparing groups, against statsmodels' mixed model."""

import warnings

import numpy as np
import pandas as pd
from statsmodels.formula.api import mixedlm

import neuromorph as nm
from benchmarks.timing import seconds, show

_ANIMALS = 12
_ON_A_DENDRITE = 100


def spines(count: int) -> pd.DataFrame:
    """In dendrites in animals, half of which have spines a fifth longer."""
    rng, dendrite = np.random.default_rng(0), np.arange(count) // _ON_A_DENDRITE
    animal = dendrite % _ANIMALS
    logs = rng.normal(0, 0.08, _ANIMALS)[animal] + rng.normal(0, 0.1, count)[dendrite]
    length = np.exp(logs + rng.normal(0, 0.4, count)) * 1.2 ** (animal % 2)
    return pd.DataFrame(
        {"individual": animal, "dendrite": dendrite, "genotype": animal % 2, "length": length}
    )


def ours(table: pd.DataFrame) -> float:
    """The ratio."""
    return (
        nm.compare_groups(table[["length"]], table.drop(columns="length")).comparisons[0].estimate
    )


def theirs(table: pd.DataFrame) -> float:
    """The same model."""
    nested = {"re_formula": "1", "vc_formula": {"dendrite": "0 + C(dendrite)"}}
    with warnings.catch_warnings(action="ignore"):
        fit = mixedlm("np.log(length) ~ genotype", table, groups="individual", **nested).fit()
    return float(np.exp(fit.params["genotype"]))


if __name__ == "__main__":
    table, ratios = spines(100_000), []
    fast = seconds(lambda: ratios.append(ours(table)), 3)
    slow = seconds(lambda: ratios.append(theirs(table)))
    show("100,000 spines, against MixedLM", f"{fast:.2f} s: {slow / fast:.0f}×", "≥ 10×")
    show("  the two estimates", f"{ratios[0]:.4f}, {ratios[-1]:.4f}")
    table = spines(1_000_000)
    show("A million", f"{seconds(lambda: ours(table), 2):.2f} s", "linear")
