"""Distances along a surface, by unfolding it under beams of straight paths (Chen and Han 1990).

The libraries fail on confocal meshes, with their slivers and equal vertices: libigl's exact
method runs out of memory on some spines, and fast marching is a fifth too long. Nor do they
measure from edges, which a base with an extent needs.

A beam lights a stretch of a half-edge from a source at (x, y) in the unfolded plane, where the
half-edge runs along +X and the face about to be entered lies above it. Exact methods keep every
beam, and their number grows faster than the mesh. Here each edge has a few bins, and a beam
keeps those whose middle it reaches first.
"""

import heapq

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.compiled import compiled
from neuromorph.geometry.halfedges import HalfEdgeMesh, following, leaving
from neuromorph.geometry.vectors import norms

_BINS = 8  # On an edge of average length.
_FAR = 1e4  # An edge acts as a point source this many of its lengths behind it.


def geodesic_distances(
    mesh: HalfEdgeMesh, region: Mask | None, point: Floats | None = None
) -> Floats:
    """Each vertex's distance from a ``region`` of faces, or else from the nearest to a
    ``point``.
    """
    lengths = norms(mesh.corners[[1, 2, 0]] - mesh.corners).T.ravel()
    distances = np.full(len(mesh.vertices), np.inf)
    rim = np.empty(0, np.int64)
    if region is not None:
        inside = np.repeat(region, 3)
        distances[mesh.faces[region]] = 0
        rim = np.flatnonzero(~inside & region[mesh.twins // 3] & (mesh.twins >= 0))
    elif point is not None:
        face, foot = mesh.nearest(point)
        distances[mesh.faces[face]] = norms(mesh.corners[:, face] - foot)
    return _propagate(mesh.faces.ravel(), mesh.twins, lengths, distances, rim)


@compiled
def _propagate(starts: Ints, twins: Ints, lengths: Floats, distances: Floats, rim: Ints) -> Floats:
    """Beams wait as (least distance, half-edge, x, y, the source's own distance).

    A vertex waits in the same queue, as a negative half-edge.
    """
    first, after = leaving(starts, len(distances))
    counts = np.ceil(lengths * _BINS / lengths.mean()).astype(np.int64)
    ends = np.cumsum(counts)
    bins = np.full(ends[-1], np.inf)
    queue = [(np.inf, -1, 0.0, 0.0, 0.0)]

    # Closures are compiled inline; separate functions would count references to every array.
    def reach(vertex: int, distance: float) -> None:
        if distance < distances[vertex] - 1e-12:
            distances[vertex] = distance
            heapq.heappush(queue, (distance, -1 - vertex, 0.0, 0.0, 0.0))

    def offer(edge: int, low: float, high: float, x: float, y: float, offset: float) -> None:
        least, step = np.inf, lengths[edge] / counts[edge]
        # A sliver may throw a beam far off its edge, or to infinity.
        low, high = max(low, 0.0), min(high, lengths[edge])
        if y < 0 and low < high and step > 0:
            left = following(following(edge))
            apex_x, apex_y = _apex(lengths[edge], lengths[left], lengths[following(edge)])
            bend = min(max(x + (apex_x - x) * y / (y - apex_y), low), high)
            reach(starts[left], offset + _length(bend - x, y) + _length(apex_x - bend, apex_y))
            for index in range(
                max(0, int(low / step + 0.5)), min(counts[edge], int(high / step + 0.5))
            ):
                distance, own = (
                    offset + _length((index + 0.5) * step - x, y),
                    ends[edge] - counts[edge] + index,
                )
                if distance < min(bins[own], bins[ends[twins[edge]] - 1 - index]):
                    bins[own], least = distance, min(least, distance)
        if least < np.inf:
            heapq.heappush(queue, (least, edge, x, y, offset))

    def shine_from(vertex: int) -> None:
        spoke = first[vertex]
        while spoke >= 0:
            across = following(spoke)
            reach(starts[across], distances[vertex] + lengths[spoke])
            if twins[across] >= 0:
                x, y = _apex(lengths[across], lengths[following(across)], lengths[spoke])
                offer(twins[across], 0.0, lengths[across], x, -y, distances[vertex])
            spoke = after[spoke]

    def cross_face(edge: int, x: float, y: float, offset: float) -> None:
        step, low, high = lengths[edge] / counts[edge], np.inf, -np.inf
        for index in range(counts[edge]):
            distance = offset + _length((index + 0.5) * step - x, y)
            if abs(distance - bins[ends[edge] - counts[edge] + index]) < 1e-9:
                low, high = min(low, index * step), (index + 1) * step
        if low < high:
            right = following(edge)
            left = following(right)
            apex_x, apex_y = _apex(lengths[edge], lengths[left], lengths[right])
            split = x + (apex_x - x) * y / (y - apex_y)
            if low <= split <= high:
                reach(starts[left], offset + _length(apex_x - x, apex_y - y))
            if low < split and twins[left] >= 0:
                a, b, sx, sy = _turn(low, min(high, split), x, y, 0.0, 0.0, apex_x, apex_y)
                offer(twins[left], a, b, sx, sy, offset)
            if split < high and twins[right] >= 0:
                a, b, sx, sy = _turn(
                    max(low, split), high, x, y, apex_x, apex_y, lengths[edge], 0.0
                )
                offer(twins[right], a, b, sx, sy, offset)

    for source in range(len(distances)):
        if distances[source] < np.inf:
            heapq.heappush(queue, (distances[source], -1 - source, 0.0, 0.0, 0.0))
    for start in rim:
        behind = -_FAR * lengths[start]
        offer(start, 0.0, lengths[start], lengths[start] / 2, behind, behind)
    while len(queue) > 1:
        reached, event, source_x, source_y, source_distance = heapq.heappop(queue)
        if event >= 0:
            cross_face(event, source_x, source_y, source_distance)
        elif reached <= distances[-1 - event]:
            shine_from(-1 - event)
    return distances


@compiled
def _turn(
    low: float, high: float, x: float, y: float, px: float, py: float, qx: float, qy: float
) -> tuple[float, float, float, float]:
    """The beam through [low, high], in the frame of the edge from p to q: its stretch and
    source.
    """
    length = _length(qx - px, qy - py)
    ux, uy = (qx - px) / length, (qy - py) / length
    sx, sy = (x - px) * ux + (y - py) * uy, (y - py) * ux - (x - px) * uy
    a = sx + ((low - px) * ux - py * uy - sx) * sy / (sy + py * ux + (low - px) * uy)
    b = sx + ((high - px) * ux - py * uy - sx) * sy / (sy + py * ux + (high - px) * uy)
    return a, b, sx, sy


@compiled
def _apex(base: float, from_start: float, from_end: float) -> tuple[float, float]:
    x = (base * base + from_start * from_start - from_end * from_end) / (2 * base)
    return x, np.sqrt(max(from_start * from_start - x * x, 0.0))


@compiled
def _length(x: float, y: float) -> float:
    return np.sqrt(x * x + y * y)
