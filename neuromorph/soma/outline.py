"""Signs in a soma's outline that it is not one whole cell: a flat face, or a groove all round.

The soma is first stretched into a ball of radius 1, so that neither depends on its size or
elongation.
"""

import numpy as np
from scipy.spatial import ConvexHull

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.measures import volume_moments
from neuromorph.geometry.rays import spread_directions
from neuromorph.geometry.sampling import vertex_shares

_FLAT_WITHIN = 0.01
_BELT_WIDTH = 0.08
_BELTS_EACH_SIDE = 4  # Of the centre: each part then has over a quarter of the volume.
_LIP = 0.04  # Of the soma's radius.
_FACETS_TRIED = 100
_PLANES_AT_ONCE = 64  # Their depths fit the cache.
_BELT_DIRECTIONS = 500
_BRIDGED_SHARE = 0.1  # Of a groove, which lumps and dendrites may fill.


def flat_share_and_groove(vertices: Floats, faces: Ints, measured: Mask) -> tuple[float, float]:
    """The largest share of the surface in one outer plane, and the depth of the deepest groove.

    Only the ``measured`` vertices count, since the cap over a dendrite's foot is ours.
    """
    centre, covariance = volume_moments(vertices, faces)
    variances, axes = np.linalg.eigh(covariance)
    ball = (vertices - centre) @ axes / np.sqrt(5 * variances)
    points = ball[measured]
    hull = ConvexHull(points, qhull_options="QJ")
    # Depths under the hull's planes are points @ planes, and single precision halves the time.
    homogeneous = np.column_stack([points, np.ones(len(points))]).astype(np.float32)
    planes = -hull.equations.astype(np.float32)
    shares = vertex_shares(ball, faces)[measured].astype(np.float32)
    depths, near_shares = np.full(len(points), np.inf, np.float32), []
    for first in range(0, len(planes), _PLANES_AT_ONCE):
        under = planes[first : first + _PLANES_AT_ONCE] @ homogeneous.T
        depths = np.minimum(depths, under.min(axis=0))
        near_shares.append((under < _LIP) @ shares)
    fullest = np.argsort(-np.concatenate(near_shares), kind="stable")[:_FACETS_TRIED]
    return _flat_share(shares, planes[fullest] @ homogeneous.T), _deepest_groove(points, depths)


def _flat_share(shares: Floats, under_facets: Floats) -> float:
    """Noise, or the lip that smoothing leaves on an edge, holds the hull a little off a face."""
    slabs = (under_facets - top for top in np.arange(0, _LIP, _FLAT_WITHIN / 4, dtype=np.float32))
    return max(float((((d > -1e-6) & (d < _FLAT_WITHIN)) @ shares).max()) for d in slabs)


def _deepest_groove(points: Floats, depths: Floats) -> float:
    """Over all plane belts, the greatest depth under the hull that nine tenths of one reach."""
    order = np.argsort(depths)
    directions = spread_directions(_BELT_DIRECTIONS, 90) / _BELT_WIDTH
    heights = directions.astype(np.float32) @ points[order].T.astype(np.float32)
    deepest = 0.0
    for shift in (0, 0.5):  # So that no groove falls between two belts.
        belts = np.floor(heights + shift).clip(-_BELTS_EACH_SIDE - 1, _BELTS_EACH_SIDE)
        belts = belts.astype(np.int8)
        by_belt = np.argsort(belts, axis=1, kind="stable")  # Within each, still by depth.
        limits = range(-_BELTS_EACH_SIDE, _BELTS_EACH_SIDE + 1)
        starts = np.column_stack([(belts < n).sum(axis=1, dtype=np.int16) for n in limits])
        sizes = np.diff(starts)
        marks = (starts[:, :-1] + _BRIDGED_SHARE * sizes).astype(int).clip(max=len(points) - 1)
        reached = depths[order][np.take_along_axis(by_belt, marks, axis=1)]
        deepest = max(deepest, float(reached[sizes > 0].max(initial=0)))
    return deepest
