"""Balls that fit inside a dendrite, and which of them can see one another."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.rays import RayCaster, spread_directions
from neuromorph.geometry.sampling import SurfacePoints
from neuromorph.geometry.vectors import norms, unit

SPACING = 0.2
"""Of the chords whose middles are the first centres, in µm."""
_HALF_WAYS = spread_directions(12, 90)
_WAYS = np.vstack([_HALF_WAYS, -_HALF_WAYS])
_ENCLOSED = 0.8  # Of the rays from a centre. The rest may leave by an open end.
_CELLS = 0.1 * 2.0 ** np.arange(7)  # µm. From a thin shaft's radius to a soma's.
_NEIGHBOURS = 12
_REACH = 1.5  # Of two balls' summed radii. A longer link would cut corners.


@dataclass(frozen=True)
class Balls:
    """Their ``centres`` and ``radii``."""

    centres: Floats
    radii: Floats

    def __getitem__(self, chosen: Ints | list[int]) -> "Balls":
        return Balls(self.centres[chosen], self.radii[chosen])


def inner_balls(surface: SurfacePoints, caster: RayCaster) -> Balls:
    """The largest in each small cube. The winding is not trusted, and holes do no harm."""
    centres = caster.chord_middles(surface.points, surface.normals)
    ahead, behind = np.split(caster.lengths(centres, _WAYS), 2, axis=1)
    is_inside = (np.isfinite(ahead).mean(axis=1) + np.isfinite(behind).mean(axis=1)) > 2 * _ENCLOSED
    ahead, behind = ahead[is_inside].clip(1e-6, 1e3), behind[is_inside].clip(1e-6, 1e3)
    # Towards the middles of the short chords. A long one runs down the shaft, or up a spine.
    weights = (ahead + behind) ** -4.0
    shifts = (ahead - behind) / 2 * weights / weights.sum(axis=1, keepdims=True)
    moves = shifts @ _HALF_WAYS
    centres = centres[is_inside] + 1.5 * moves
    lengths = caster.lengths(centres, _WAYS)
    is_inside = (np.isfinite(lengths).mean(axis=1) > _ENCLOSED) & lengths.all(axis=1)
    # The second shortest, so that one wrinkle does not count.
    balls = Balls(centres[is_inside], np.sort(lengths[is_inside], axis=1)[:, 1].astype(float))
    return balls[_largest_in_cubes(balls, _CELLS[0])]


def link_balls(balls: Balls, caster: RayCaster) -> csr_array:
    """A graph in which a step costs its length over the square of the radius there."""
    found, kept = [], np.arange(len(balls.radii))
    for cell in _CELLS:
        kept = kept[_largest_in_cubes(balls[kept], cell)]
        if len(kept) > 1:
            centres = balls.centres[kept]
            nearest = KDTree(centres).query(centres, min(_NEIGHBOURS + 1, len(kept)))[1][:, 1:]
            found.append(_pairs(np.repeat(kept, nearest.shape[1]), kept[nearest].ravel()))
    # A round soma may have its balls at its centre alone, far from those of its dendrites.
    largest = balls.radii.argmax()
    near = np.flatnonzero(
        norms(balls.centres - balls.centres[largest]) < _REACH * balls.radii[largest]
    )
    found.append(_pairs(np.full(len(near) - 1, largest), near[near != largest]))
    pairs = np.sort(np.concatenate(found))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]  # Many times faster than `unique`, which hashes.
    first, second = pairs >> 32, pairs & 0xFFFFFFFF
    steps = balls.centres[second] - balls.centres[first]
    lengths = norms(steps)
    is_open = lengths < _REACH * (balls.radii[first] + balls.radii[second]) + SPACING
    walls = caster.lengths(balls.centres[first[is_open]], unit(steps[is_open])[:, None])
    is_open[is_open] = walls[:, 0] > lengths[is_open]
    costs = lengths * (balls.radii[first] ** -2 + balls.radii[second] ** -2) / 2
    links = costs[is_open], (first[is_open], second[is_open])
    graph = csr_array(links, shape=(len(balls.radii),) * 2)
    return graph + graph.T


def _pairs(first: Ints, second: Ints) -> Ints:
    return np.minimum(first, second) << 32 | np.maximum(first, second)


def _largest_in_cubes(balls: Balls, side: float) -> Ints:
    order = np.argsort(-balls.radii, kind="stable")
    cubes = np.floor((balls.centres[order] - balls.centres[order[:1]]) / side).astype(np.int64)
    return np.sort(order[np.unique(cubes @ (1 << 42, 1 << 21, 1), return_index=True)[1]])
