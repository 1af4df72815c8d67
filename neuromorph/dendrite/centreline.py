"""A dendrite's centreline, as a tree of points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from neuromorph.arrays import Floats, Ints
from neuromorph.dendrite.courses import NOWHERE, SOMA
from neuromorph.dendrite.shaft import STATION, Shaft
from neuromorph.dendrite.stretch import Stretch
from neuromorph.geometry.lines import smoothed
from neuromorph.geometry.vectors import norms

_STEADY_DEPTH = 1.5  # µm. The blur's top and bottom are ragged, and so is the middle between them.


@dataclass(frozen=True)
class Centreline:
    """In µm. Each of the ``points`` comes after the one that ``parents`` gives, or has −1.

    ``soma`` is its centre and radius, and ``from_soma`` marks the points that are joined to it.
    """

    points: Floats
    diameters: Floats
    parents: Ints
    positions: Floats
    """Along the tree, from the soma's surface or from one end. Loose pieces follow on."""
    branches: Ints
    from_soma: np.ndarray
    soma: tuple[Floats, float] | None

    @cached_property
    def length(self) -> float:
        """Of all its branches, without the soma."""
        return float(norms(self.points - self.points[self.parents])[self.parents >= 0].sum())


def join_shafts(
    shafts: Sequence[Shaft],
    leaving: Sequence[int],
    soma: tuple[Floats, float] | None,
    stretch: Stretch,
) -> Centreline:
    """Shafts, each ``leaving`` another, the soma or nothing, with the blur put back."""
    lines = [_as_imaged(shaft.points, stretch) for shaft in shafts]
    firsts = np.cumsum([0, *map(len, lines)])
    points = np.vstack(lines)
    parents, positions = np.arange(len(points)) - 1, np.zeros(len(points))
    from_soma = np.zeros(len(points), bool)
    for line, first, parent in zip(lines, firsts, leaving, strict=False):
        own = slice(first, first + len(line))
        if parent in (SOMA, NOWHERE):
            parents[first], from_soma[own] = -1, parent == SOMA
            start, before = (0 if parent == SOMA else positions.max()), line[0]
        else:
            parents[first] = joint = firsts[parent] + KDTree(lines[parent]).query(line[0])[1]
            start, before, from_soma[own] = positions[joint], points[joint], from_soma[joint]
        positions[own] = start + np.cumsum(norms(np.diff(line, axis=0, prepend=[before])))
    return Centreline(
        points,
        np.concatenate([_diameters(shaft, stretch) for shaft in shafts]),
        parents,
        positions,
        np.repeat(np.arange(len(lines)), np.diff(firsts)),
        from_soma,
        soma and (stretch.redone(soma[0][None])[0], soma[1]),
    )


def _as_imaged(line: Floats, stretch: Stretch) -> Floats:
    line = stretch.redone(line)
    if stretch.factor == 1:
        return line
    depths = line @ stretch.axis
    return line + np.outer(smoothed(depths, _STEADY_DEPTH / STATION) - depths, stretch.axis)


def _diameters(shaft: Shaft, stretch: Stretch) -> Floats:
    """Of the circle with the section's area; or under blur, the section's width across it."""
    if stretch.factor == 1:
        return 2 * np.sqrt(np.mean(shaft.radii**2, axis=1))
    level = np.abs(shaft.directions @ stretch.axis).argmin(axis=1)
    return shaft.chords[np.arange(len(level)), level]
