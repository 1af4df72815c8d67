"""From random draws to p-values, and from many p-values to corrected ones."""

from collections.abc import Sequence

import numpy as np
from statsmodels.stats.multitest import multipletests

from neuromorph.arrays import Floats
from neuromorph.stats.design import Design


def share_as_extreme(null: Floats, observed: Floats) -> Floats:
    """The permutation p-value, counting the observed labelling as one of the draws."""
    return (1 + (null >= observed * (1 - 1e-9) - 1e-12).sum(axis=0)) / (1 + len(null))


def adjusted(p_values: Sequence[float], method: str) -> list[float]:
    """Corrected by one of statsmodels' methods. A missing p stays missing, and does not count."""
    values = np.array(p_values, float)
    if (tested := np.isfinite(values)).any():
        values[tested] = multipletests(values[tested], method=method)[1]
    return values.tolist()


def obstacle(design: Design, factor: str, alpha: float) -> str:
    """Why this design can give no verdict, if it cannot."""
    if not design.replicated:
        return f"not testable: there is one {design.unit_name[:-1]} for each {factor}"
    if design.smallest_p > alpha * (1 + 1e-9):
        return (
            f"not testable: with {design.unit_count} {design.unit_name}, "
            f"no result can reach p ≤ {alpha:g}"
        )
    return ""
