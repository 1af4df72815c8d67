"""Split one variable in two with a pair of Gaussians."""

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.models.em import maximise, run_em

_BINS = 96


def two_gaussian_threshold(values: Floats) -> float:
    """The value between the two fitted means at which both classes are equally probable."""
    if np.ptp(values) < 1e-9:
        return float(values[0])
    counts, edges = np.histogram(values, bins=_BINS)
    centres = (edges[:-1] + edges[1:])[:, None] / 2
    bin_variance = (edges[1] - edges[0]) ** 2

    def at_least_a_bin_wide(covariances: Floats, _sizes: Floats) -> Floats:
        return covariances + bin_variance

    high = centres[:, 0] > np.clip(values.mean(), centres[0, 0], centres[-2, 0])
    start = maximise(centres, np.array([~high, high]) * counts.astype(float), at_least_a_bin_wide)
    pair = run_em(
        centres, start, at_least_a_bin_wide, tolerance=1e-5, max_iterations=200, counts=counts
    ).gaussians
    between = np.linspace(pair.means.min(), pair.means.max(), 512)
    first, second = pair.log_joint(between[:, None])
    return float(between[np.abs(first - second).argmin()])
