"""Length, head and neck, measured by the balls that fit inside a spine."""

from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.geometry.vectors import norms, unit
from neuromorph.spine.axis import Axis
from neuromorph.spine.calipers import Calipers
from neuromorph.spine.route import squared_gaps

_NO_NECK = 0.95  # Of the head's width.
_LOOK_AHEAD = 0.05  # µm. From a base that is off centre, the line first grazes the wall.
_WIDENED = 1.6  # More than the steps of voxels do to a neck that they resolve.
_SAMPLE = 2000
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Anatomy:
    """Lengths in µm; see ``columns.MEASURES``."""

    length: float
    head_diameter: float
    head_volume: float
    neck_diameter: float
    neck_length: float
    neck_position: float | None = None
    """How far along the spine its neck is narrowest, if it has one."""


def measure_anatomy(axis: Axis, calipers: Calipers, volume: float) -> Anatomy:
    """A spine that is nowhere narrower than its head is all head."""
    length, head = float(axis.positions[-1]), axis.head_diameter
    seen = axis.seen(axis.points)
    below = axis.positions < axis.head_position
    below[0] = True
    across = calipers.widths_across(axis.points[below], unit(np.gradient(seen, axis=0))[below])
    # A ball that reaches the base shows the cut or the rounded end, and not the neck.
    is_beside = axis.positions[below] <= axis.positions[below, None] + _LOOK_AHEAD
    is_beside &= np.isfinite(across.min(axis=1))  # The base itself may lie just outside.
    widest = (is_beside * across.min(axis=1).clip(max=head)).max(axis=1)
    needed = np.maximum(widest / 2, 0.9 * axis.radii[below])
    is_clear = np.maximum.accumulate(norms(seen[below] - seen[0]) >= needed)
    if not is_clear.any():
        return Anatomy(length, head, volume, head, 0.0)
    positions, across = axis.positions[below][is_clear], across[is_clear]
    widths = across.min(axis=1).clip(max=head)
    steadied = _running_mean(across, head).min(axis=1)
    narrowest, neck = int(steadied.argmin()), float(steadied.min())
    if neck >= _NO_NECK * head:
        return Anatomy(length, head, volume, min(neck, head), 0.0)
    rising = np.minimum.accumulate(np.append(widths[narrowest:], head)[::-1])[::-1]
    halfway = np.interp(
        (neck + head) / 2, rising, np.append(positions[narrowest:], axis.head_position)
    )
    neck_length = max(min(float(halfway), axis.head_position - head / 2), 0.0)
    head_volume = volume * _share_beyond(axis, neck_length)
    return Anatomy(length, head, head_volume, neck, neck_length, float(positions[narrowest]))


def _share_beyond(axis: Axis, position: float) -> float:
    """Of the volume. A point goes with the ball that it is deepest in, so an overhang is head."""
    interior = axis.routes.interior
    points = interior.centres[interior.inside]
    if len(points) > _SAMPLE:  # An even sample is enough.
        points = points[(np.arange(_SAMPLE) * _GOLDEN % 1 * len(points)).astype(int)]
    owners = (squared_gaps(points, axis.points) - axis.radii**2).argmin(axis=1)
    counts = np.bincount(owners, minlength=len(axis.points))
    bounds = (axis.positions[1:] + axis.positions[:-1]) / 2
    return 1 - float(np.interp(position, bounds, np.cumsum(counts)[:-1])) / max(len(points), 1)


def _running_mean(rows: Floats, head: float) -> Floats:
    """A neighbour that is much wider is in the head already, and does not count."""
    padded = np.vstack([rows[:1], rows, rows[-1:]])
    near = np.array([padded[:-2], rows, padded[2:]])
    return np.where(near < np.maximum(_WIDENED * rows, head / 3), near, rows).mean(axis=0)
