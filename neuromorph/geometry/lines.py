"""Lines through space, given as points (n, 3) in order."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from neuromorph.arrays import Floats
from neuromorph.geometry.vectors import dot, norms, perpendiculars


def distances_along(line: Floats) -> Floats:
    """How far along a line each of its points lies."""
    return np.concatenate([[0], np.cumsum(norms(np.diff(line, axis=0)))])


def resampled(line: Floats, step: float) -> Floats:
    """At least three points, evenly about ``step`` apart, with the same ends."""
    passed = distances_along(line)
    stations = np.linspace(0, passed[-1], max(round(passed[-1] / step), 2) + 1)
    return np.column_stack([np.interp(stations, passed, axis) for axis in line.T])


def smoothed(line: Floats, points: float) -> Floats:
    """By a Gaussian of so many points. It is mirrored through its ends, which therefore stay."""
    mirrored = np.concatenate([2 * line[0] - line[:0:-1], line, 2 * line[-1] - line[-2::-1]])
    return gaussian_filter1d(mirrored, points, axis=0)[len(line) - 1 : 2 * len(line) - 1]


def frames_along(headings: Floats) -> Floats:
    """Two directions (n, 2, 3) across each unit heading, which do not twist along the line."""
    first, second = perpendiculars(headings)
    twists = np.arctan2(dot(first[:-1], second[1:]), dot(first[:-1], first[1:]))
    angles = np.concatenate([[0], np.cumsum(twists)])[:, None]
    cosines, sines = np.cos(angles), np.sin(angles)
    return np.stack([cosines * first + sines * second, cosines * second - sines * first], axis=1)
