"""What stands out of a shaft, and where it leaves it.

Height is distance over the surface from the shaft's wall. Down a neck, the outline at each height
stays short; where the neck flares into the shaft, it grows. So a protrusion is cut at the height
that gives most of ``flare × length − outline / 2π``. A bump that is a shallower cone than ``flare``
all over gains nothing at any height, and is part of the shaft.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.compiled import compiled
from neuromorph.geometry.halfedges import HalfEdgeMesh, root_of
from neuromorph.geometry.vectors import norms

_LEAST_GAIN = 0.06  # µm. Ripples in the outline alone can give less.
_STEM = 0.1  # µm. On a shorter one, two spines merely stand close together.
_APART = 1e-6  # µm. No two heights are equal, so that no face lies along a level.


@dataclass(frozen=True)
class Protrusions:
    """Each vertex's height and ``owner``, or −1; each protrusion's ``level`` and ``tips``."""

    heights: Floats
    owners: Ints
    levels: Floats
    tips: Ints


def find_protrusions(
    vertices: Floats,
    faces: Ints,
    wall: Ints,
    gap: float,
    foot: float,
    flare: float,
    min_length: float,
) -> Protrusions:
    """``wall`` lists vertices of the shaft, which may have a ``gap`` to each side.

    A piece that has none is infinitely high. A cut may then move down by as much as ``foot``.
    """
    graph, rims = edge_graph(vertices, faces), _rims(vertices, faces)
    jitter = _APART * np.random.default_rng(0).random(len(vertices))
    starts, neighbours = graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False)

    def best_cuts(heights: Floats, floor: float) -> Protrusions:
        above = np.flatnonzero(np.isfinite(heights) & (heights >= floor))
        order = above[np.argsort(-heights[above])]
        bends = _outline_bends(vertices, faces, heights, floor)
        ends, below, tips = _descend(
            starts, neighbours, heights, order, floor, rims.copy(), bends, flare, min_length
        )
        owners, lowest = _gather(order, below, tips)
        return Protrusions(heights, owners, ends[lowest] + _APART / 100, tips[lowest])

    first = best_cuts(dijkstra(graph, indices=wall, min_only=True) + jitter, gap)
    if not (len(first.levels) and foot):
        return first
    # Where the wall was seen on one side only, those levels run askew, and stop short of the foot.
    # So go on down from each cut, by distance from the cut itself.
    is_owned = first.owners >= 0
    heights = first.heights - first.levels[first.owners]
    depths = _depths_under(graph, heights, is_owned, 2 * foot)
    heights = np.where(is_owned, heights, -depths.clip(max=2 * foot)) + jitter
    return best_cuts(np.where(np.isinf(first.heights), np.inf, heights), -foot)


def _depths_under(graph: csr_array, heights: Floats, is_above: Mask, limit: float) -> Floats:
    """Distances from the level zero, which crosses edges: one more node is joined to their ends."""
    count = len(heights)
    edges = graph[above := np.flatnonzero(is_above)].tocoo()
    leaves = ~is_above[edges.col]
    firsts = np.full(count, np.inf)
    under = edges.data[leaves] - heights[above[edges.row[leaves]]]
    np.minimum.at(firsts, edges.col[leaves], under.clip(min=_APART))
    ends = np.flatnonzero(np.isfinite(firsts))
    links = np.append(graph.data, firsts[ends]), np.append(graph.indices, ends.astype(np.int32))
    joined = csr_array((*links, np.append(graph.indptr, len(links[0]))), shape=(count + 1,) * 2)
    return dijkstra(joined, indices=count, limit=limit)[:count]


def edge_graph(vertices: Floats, faces: Ints) -> csr_array:
    """The length of each edge, both ways."""
    corners = faces.astype(np.int32)
    edges = corners.ravel(), corners[:, [1, 2, 0]].ravel()
    graph = csr_array((np.ones(corners.size, bool), edges), shape=(len(vertices),) * 2)
    graph = graph + graph.T
    lengths = np.empty(graph.nnz)
    starts = np.repeat(np.arange(len(vertices), dtype=np.int32), np.diff(graph.indptr))
    for first in range(0, graph.nnz, 1 << 16):  # In blocks, to spare memory.
        block = slice(first, first + (1 << 16))
        lengths[block] = norms(
            vertices.take(starts[block], 0) - vertices.take(graph.indices[block], 0)
        )
    return csr_array((lengths, graph.indices, graph.indptr), shape=graph.shape)


def _rims(vertices: Floats, faces: Ints) -> Floats:
    """The length of open rim at each vertex. It counts as outline, or a torn flap would gain."""
    edges = np.flatnonzero(HalfEdgeMesh(vertices, faces).twins < 0)
    starts, ends = faces[edges // 3, edges % 3], faces[edges // 3, (edges + 1) % 3]
    # Where the winding changes, an edge has no twin but is there twice.
    _, firsts, counts = np.unique(
        np.minimum(starts, ends) << 32 | np.maximum(starts, ends), True, return_counts=True
    )
    starts, ends = starts[firsts[counts == 1]], ends[firsts[counts == 1]]
    return np.bincount(starts, norms(vertices[ends] - vertices[starts]), len(vertices)).astype(
        float
    )


@compiled
def _outline_bends(vertices: Floats, faces: Ints, heights: Floats, floor: float) -> Floats:
    """At each vertex, the change in how fast the outline grows as the level falls past it.

    In one face the outline grows evenly down to the middle corner, and then shrinks to nothing.
    """
    bends = np.zeros(len(vertices))
    for face in range(len(faces)):
        top, middle, low = faces[face, 0], faces[face, 1], faces[face, 2]
        if heights[middle] > heights[top]:
            top, middle = middle, top
        if heights[low] > heights[middle]:
            middle, low = low, middle
        if heights[middle] > heights[top]:
            top, middle = middle, top
        upper, lower = heights[top] - heights[middle], heights[middle] - heights[low]
        if upper > 0 and lower > 0 and heights[top] >= floor:
            square = 0.0
            for axis in range(3):
                across = (lower * vertices[top, axis] + upper * vertices[low, axis]) / (
                    upper + lower
                )
                square += (across - vertices[middle, axis]) ** 2
            widest = np.sqrt(square)
            bends[top] += widest / upper
            bends[middle] -= widest / upper + widest / lower
            bends[low] += widest / lower
    return bends


@compiled
def _descend(
    starts: Ints,
    neighbours: Ints,
    heights: Floats,
    order: Ints,
    floor: float,
    outlines: Floats,
    bends: Floats,
    flare: float,
    min_length: float,
) -> tuple[Floats, Ints, Ints]:
    """Lower the level vertex by vertex. What lies above it is in groups, each named by its lowest.

    Returns for each group the level at which it ends, the vertex that it then joins if any, and
    its number of tips if a cut at that level is better than those higher up.
    """
    count = len(heights)
    groups, below, ends = np.full(count, -1), np.full(count, -1), np.full(count, floor)
    growths, lengths, best = bends, np.zeros(count), np.zeros(count)
    tips, chosen = np.zeros(count, np.int32), np.zeros(count, np.int32)

    def lower(group: int) -> None:
        fall = heights[group] - ends[group]
        outline = outlines[group] = outlines[group] + growths[group] * fall
        lengths[group] += fall
        gain = flare * lengths[group] - outline / (2 * np.pi)
        if gain > max(best[group], _LEAST_GAIN) and lengths[group] > min_length:
            best[group] = gain
            chosen[group] = tips[group] = max(tips[group], 1)

    for vertex in order:
        groups[vertex], longest_ripple = vertex, 0.0
        for neighbour in neighbours[starts[vertex] : starts[vertex + 1]]:
            group = vertex if groups[neighbour] < 0 else root_of(groups, neighbour)
            if group == vertex:
                continue
            groups[group], below[group], ends[group] = vertex, vertex, heights[vertex]
            lower(group)
            if tips[vertex] and tips[group]:  # They are one spine only on a stem.
                best[vertex] += flare * _STEM if heights[vertex] > 0 else np.inf
            outlines[vertex] += outlines[group]
            growths[vertex] += growths[group]
            best[vertex] += best[group]
            tips[vertex] += tips[group]
            if tips[group]:
                lengths[vertex] += lengths[group]
            else:
                longest_ripple = max(longest_ripple, lengths[group])
        if not tips[vertex]:
            lengths[vertex] = longest_ripple
    for vertex in order:
        if below[vertex] < 0:
            lower(vertex)
    return ends, below, chosen


@compiled
def _gather(order: Ints, below: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """Each vertex goes with the lowest chosen cut under it."""
    owners, lowest = np.full(len(below), -1), [0][:0]
    for vertex in order[::-1]:
        if below[vertex] >= 0 and owners[below[vertex]] >= 0:
            owners[vertex] = owners[below[vertex]]
        elif chosen[vertex]:
            owners[vertex] = len(lowest)
            lowest.append(vertex)
    return owners, np.array(lowest)
