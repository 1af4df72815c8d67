"""How well found spines cover labelled ones."""

import numpy as np


def overlaps(areas, labelled, found):
    """For each labelled spine, its intersection over union, by area, with the best found one."""
    best = []
    for own in (labelled == number for number in np.unique(labelled[labelled >= 0])):
        shared = np.bincount(found[own] + 1, areas[own], minlength=2)[1:]
        best.append(shared.max() / areas[own | (found == shared.argmax())].sum())
    return np.array(best)
