"""Planted studies: spines in dendrites in cells in animals."""

import numpy as np
import pandas as pd


def study(seed, animals=(3, 3), ratio=1.0, *, balanced=False, skewed=False, paired=False, size=1):
    """Log SD 0.08 between animals, 0.1 between dendrites and 0.4 between spines.

    If ``paired`` the groups are dendrites of each animal, whose effect varies by 0.08 too.
    """
    rng, rows = np.random.default_rng(seed), []

    def scatter(deviation, count=None):
        return deviation * (
            (rng.gamma(4, size=count) - 4) / 2 if skewed else rng.normal(size=count)
        )

    groups = np.repeat([0, 1], animals)
    for animal, own_group in enumerate(groups):
        level, response = scatter(0.08), scatter(0.08) * paired
        for dendrite in range(size * (6 if balanced else rng.integers(2, 12))):
            group = dendrite % 2 if paired else own_group
            count = 20 if balanced else rng.integers(3, 40)
            logs = level + group * (np.log(ratio) + response) + scatter(0.1) + scatter(0.4, count)
            names = f"m{animal}", f"c{dendrite // 2}", f"m{animal}_d{dendrite}", ("wt", "ko")[group]
            rows += [(*names, value) for value in np.exp(logs)]
    return pd.DataFrame(rows, columns=["individual", "cell", "dendrite", "genotype", "length"])
