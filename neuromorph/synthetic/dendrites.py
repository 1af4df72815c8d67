"""Dendrites with a known length, and spines at known places."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.geometry.lines import distances_along, frames_along
from neuromorph.geometry.vectors import perpendiculars, unit
from neuromorph.synthetic.solids import Grid
from neuromorph.synthetic.spines import SpineShape, neck_line

_STEP = 0.25  # µm between the points of the shaft.
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_BARE_END = 0.8  # µm


@dataclass(frozen=True)
class SyntheticDendrite:
    """Its ``mesh``, its shaft's ``length``, and the ``bases`` of its spines in order."""

    mesh: Trimesh
    length: float
    bases: Floats


class PlantedShaft:
    """A bent, lumpy shaft along X with cut ends, in a ``grid`` with ``room`` for its spines."""

    def __init__(
        self,
        rng: np.random.Generator,
        span: float,
        diameter: float,
        room: float,
        voxel: float,
        sway: float = 0.5,
    ) -> None:
        self._rng = rng
        self._span = span
        x = np.linspace(-span / 2, span / 2, round(span / _STEP) + 1)
        waves = np.sin(x[:, None] * rng.uniform(0.3, 0.7, 2) + rng.uniform(0, 7, 2))
        lumps = np.sin(x[:, None] * rng.uniform(1, 4, 3) + rng.uniform(0, 7, 3)).mean(axis=1)
        self.line = np.column_stack([x, sway * waves])
        self.radii = diameter / 2 * (1 + 0.2 * lumps)
        across = sway + diameter + room
        self.grid = Grid((span / 2 + 2 * voxel, across, across), voxel)
        for (start, end), radius in zip(pairwise(self.line), self.radii, strict=False):
            self.grid.add_rod(start, end, radius)

    @property
    def length(self) -> float:
        """Of its centreline."""
        return float(distances_along(self.line)[-1])

    def roots(self, count: int) -> tuple[Floats, Floats]:
        """Points on its wall, spread along it and round it, and the direction out at each."""
        slots = (np.arange(count) + self._rng.uniform(0.3, 0.7, count)) / max(count, 1)
        places = (_BARE_END + slots * (self._span - 2 * _BARE_END)) / self._span
        stations = (places * (len(self.line) - 1)).astype(int)
        frames = frames_along(unit(np.gradient(self.line, axis=0)))[stations]
        angles = np.arange(count) * _GOLDEN_ANGLE + self._rng.uniform(0, 1, count)
        outward = np.cos(angles)[:, None] * frames[:, 0] + np.sin(angles)[:, None] * frames[:, 1]
        middles = (self.line[stations] + self.line[stations + 1]) / 2
        return middles + self.radii[stations, None] * outward, outward

    def surface(self) -> Trimesh:
        """With all that was added to its grid."""
        self.grid.keep_between(-self._span / 2, self._span / 2)
        return self.grid.surface()


def spiny_dendrite(
    seed: int = 0,
    spines: Sequence[SpineShape] = (SpineShape(),) * 10,
    *,
    span: float = 10.0,
    diameter: float = 0.9,
    voxel: float = 0.05,
) -> SyntheticDendrite:
    """A shaft that covers ``span`` µm, with a spine of each of these shapes."""
    room = max((shape.length for shape in spines), default=0.0)
    shaft = PlantedShaft(np.random.default_rng(seed), span, diameter, room, voxel)
    bases, directions = shaft.roots(len(spines))
    for shape, base, outward in zip(spines, bases, directions, strict=True):
        [sideways], _ = perpendiculars(outward[None])
        neck = base + neck_line(shape) @ np.array([sideways, np.cross(outward, sideways), outward])
        for start, end in pairwise([base - diameter / 4 * outward, *neck[1:]]):
            shaft.grid.add_rod(start, end, shape.neck_diameter / 2)
        shaft.grid.add_rod(neck[-1], neck[-1], shape.head_diameter / 2)
    return SyntheticDendrite(shaft.surface(), shaft.length, bases)
