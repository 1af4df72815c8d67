"""How far a microscope drew a dendrite out, from its shaft, which is round in life."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.dendrite.balls import Balls
from neuromorph.dendrite.shaft import Shaft
from neuromorph.geometry.rays import RayCaster
from neuromorph.geometry.vectors import perpendiculars
from neuromorph.spine.blur import drawn_out_along

_OPTICAL_AXIS = np.array([0.0, 0.0, 1.0])
_LEVEL = 0.5  # The cosine of a shaft's slope.
_ROUND = 1.2
_PROBES = 300
_AROUND = np.linspace(0, np.pi, 18, endpoint=False)


@dataclass(frozen=True)
class Stretch:
    """The shaft is ``factor`` times as deep along the ``axis`` as it is wide."""

    axis: Floats
    factor: float

    def undone(self, points: Floats) -> Floats:
        """Points in a space where the shaft is round."""
        if self.factor == 1:
            return points
        return points + np.outer(points @ self.axis, self.axis / self.factor - self.axis)

    def redone(self, points: Floats) -> Floats:
        """The inverse of ``undone``."""
        return Stretch(self.axis, 1 / self.factor).undone(points)


NO_STRETCH = Stretch(_OPTICAL_AXIS, 1.0)


def are_round(shafts: Sequence[Shaft]) -> bool:
    """Whether they show not even a mild blur along Z. Those that run along it cannot show one."""
    ratios = []
    for shaft in shafts:
        upright = np.abs(shaft.directions @ _OPTICAL_AXIS)
        level = np.flatnonzero(upright.max(axis=1) > _LEVEL)
        deep, wide = (
            shaft.chords[level, pick(upright[level], 1)] for pick in (np.argmax, np.argmin)
        )
        ratios += (deep / wide).tolist()
    return bool(ratios and np.median(ratios) < _ROUND)


def find_stretch(normals: Floats, balls: Balls, caster: RayCaster, least: float) -> Stretch:
    """Blur makes a shaft a ribbon: long in two directions, where a tube is long in one."""
    thick = np.flatnonzero(balls.radii >= np.median(balls.radii))
    centres = balls.centres[thick[:: 1 + len(thick) // _PROBES]]
    for axis in (drawn_out_along(normals), _OPTICAL_AXIS):
        if axis is None:
            continue
        level = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)]) @ perpendiculars(axis)
        ways = np.vstack([axis, level])
        chords = (caster.lengths(centres, ways) + caster.lengths(centres, -ways)).clip(1e-6, 1e3)
        widths = chords[:, 1:].min(axis=1)
        depth, length = np.median(np.array([chords[:, 0], chords[:, 1:].max(axis=1)]) / widths, 1)
        is_its_course = np.ptp(centres @ axis) > np.ptp(centres @ level.T, axis=0).max()
        if min(depth, length) > least and not is_its_course:
            return Stretch(axis, float(depth))
    return NO_STRETCH
