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
    # One row for each point and column for each facet, so single precision halves the time.
    under_facets = np.column_stack([points, np.ones(len(points))]).astype(np.float32)
    under_facets = under_facets @ -hull.equations.T.astype(np.float32)
    flat = _flat_share(vertex_shares(ball, faces)[measured].astype(np.float32), under_facets)
    return flat, _deepest_groove(points, under_facets.min(axis=1))


def _flat_share(shares: Floats, under_facets: Floats) -> float:
    """Noise, or the lip that smoothing leaves on an edge, holds the hull a little off a face."""
    tops = np.arange(0, _LIP, _FLAT_WITHIN / 4, dtype=np.float32)
    fullest = np.argsort(-shares @ (under_facets < _LIP), kind="stable")[:_FACETS_TRIED]
    depths = under_facets[:, fullest] - tops[:, None, None]
    return float((shares @ ((depths > -1e-6) & (depths < _FLAT_WITHIN))).max())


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
