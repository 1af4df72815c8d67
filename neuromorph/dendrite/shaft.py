"""A shaft's centreline and its wall, from rings of rays cast across it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import percentile_filter

from neuromorph.arrays import Floats, Ints
from neuromorph.dendrite.balls import Balls
from neuromorph.geometry.lines import distances_along, frames_along, resampled, smoothed
from neuromorph.geometry.rays import RayCaster
from neuromorph.geometry.vectors import unit

STATION = 0.08
"""The distance between rings, in µm."""
_RAYS = (16, 256)  # In a ring. They are about a station apart at the wall.
_WINDOW = 2 * round(1.2 / STATION) + 1  # Over twice as long as a spine's foot.
_LOW = 35  # The percentile along the shaft that is its wall, under any spines.
_ROUGHNESS = 1.12  # A wall may stand out by this factor.
_END = 3.0  # Radii. How far the shaft is followed straight on from its last ball.
_OVAL = 2.5  # No radius of a section is more than this many typical ones.
_STEADY = 0.4  # µm. The least smoothing.


@dataclass(frozen=True)
class Shaft:
    """At each of its ``points``: the ``directions`` of a ring, and the ``radii`` along them."""

    points: Floats
    directions: Floats
    radii: Floats
    wall: Ints
    """Faces of the surface that are surely shaft."""
    wall_points: Floats
    unevenness: Floats
    """In each ring, a long ray over a short one: the upper quartile over the lowest decile."""

    @property
    def chords(self) -> Floats:
        """From wall to wall, in each direction of each ring."""
        return self.radii + np.roll(self.radii, self.radii.shape[1] // 2, axis=1)


def trace_shaft(chain: Balls, caster: RayCaster, starts_free: bool) -> Shaft:
    """Both ends are followed to where the shaft stops, but not one that starts in another."""
    radius = float(np.median(chain.radii))
    widest = float(np.quantile(chain.radii, 0.9))
    count = np.clip(round(2 * np.pi * widest / STATION / 2) * 2, *_RAYS)
    line = chain.centres
    if len(line) > 1 and distances_along(line)[-1] > 4 * radius:
        # The last balls stray into the corners of a cut end.
        cut = round(radius / STATION) + 1
        line = resampled(line, STATION)[cut * starts_free : -cut]
    for _ in range(2):
        line = resampled(
            smoothed(resampled(line, STATION), max(radius, _STEADY) / STATION), STATION
        )
        directions, _, radii = _rings(line, caster, _RAYS[0], widest)
        line = line + 2 * np.einsum("nk,nki->ni", radii, directions) / _RAYS[0]
    line = resampled(smoothed(line, max(radius, _STEADY) / STATION), STATION)
    line = _to_its_end(line, caster, radius)
    if starts_free:
        line = _to_its_end(line[::-1], caster, radius)[::-1]
    directions, lengths, radii = _rings(line, caster, count, widest)
    is_wall = lengths <= _ROUGHNESS * radii
    hits = caster.hits(line[np.nonzero(is_wall)[0]], directions[is_wall])
    points = (line[:, None] + lengths[..., None] * directions)[is_wall]
    short, long = np.quantile(lengths, [0.1, 0.75], axis=1)
    return Shaft(line, directions, radii, hits.faces, points, long / short)


def _ring(count: int) -> Floats:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _rings(
    line: Floats, caster: RayCaster, count: int, widest: float
) -> tuple[Floats, Floats, Floats]:
    """The rays' directions and lengths, and the radius of the shaft that each would have met."""
    directions = _ring(count) @ frames_along(unit(np.gradient(line, axis=0)))
    lengths = caster.lengths(line, directions).clip(1e-6, 1e3).astype(float)
    radii = percentile_filter(lengths, _LOW, (_WINDOW, 1), mode="reflect")
    typical = np.median(radii, axis=1, keepdims=True)
    return directions, lengths, np.minimum(radii, _OVAL * np.minimum(typical, widest))


def _to_its_end(line: Floats, caster: RayCaster, radius: float) -> Floats:
    """Straight on until the wall is met, or half of it is missing."""
    heading = unit(line[-1] - line[max(len(line) - 1 - round(2 * radius / STATION), 0)])
    room = min(float(caster.lengths(line[-1:], heading[None])[0, 0]), _END * radius)
    more = line[-1] + np.outer(np.arange(STATION, room, STATION), heading)
    ring = _ring(_RAYS[0]) @ frames_along(heading[None])[0]
    is_walled = np.isfinite(caster.lengths(more, ring)).mean(axis=1) >= 0.5
    return np.vstack([line, more[np.logical_and.accumulate(is_walled)]])
