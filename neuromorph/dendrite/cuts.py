"""Cut each protrusion off the surface, along the level at which it leaves the shaft."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import dijkstra

from neuromorph.arrays import Floats, Ints
from neuromorph.dendrite.protrusions import Protrusions, edge_graph
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.topology import faces_by_label, group_labels, simple_loops
from neuromorph.geometry.vectors import norms
from neuromorph.spine.flaws import BRANCHED

FUSED = "it is fused with a neighbour, or meets the shaft in two places"
_TWO_FEET = 0.2  # µm between outlines. Nearer ones are the two sides of a window in one neck.
_OWN_SHARE = 0.2  # Of the area, for a foot to have a spine of its own.


@dataclass
class Cut:
    """An open piece of surface that stands on its ``base``, with each vertex's height above it."""

    mesh: HalfEdgeMesh
    heights: Floats
    rim: Ints
    """The edges (n, 2) along which it was cut, each as its face runs."""
    base: Floats
    source_faces: Ints
    """Those of the whole surface that lie mostly in it."""
    doubts: list[str] = field(default_factory=list)
    heads: list[HalfEdgeMesh] = field(default_factory=list)
    """Loose pieces that belong to it."""

    @cached_property
    def loops(self) -> Ints:
        """For each edge of the rim, the number of its loop."""
        return simple_loops(*self.rim.T.tolist())

    @cached_property
    def tip(self) -> Floats:
        """The highest vertex."""
        return self.mesh.vertices[self.heights.argmax()]


def cut_out(vertices: Floats, faces: Ints, found: Protrusions) -> Iterator[Cut]:
    """One for each protrusion, or for each of its feet if it is spines that are fused."""
    owners = found.owners[faces].max(axis=1)
    for sources, used, own in faces_by_label(faces, owners, owners >= 0):
        number = owners[sources[0]]
        heights = found.heights[used] - found.levels[number]
        # A neighbour's vertex that shares a face is below this cut, however high it is.
        heights = np.where(found.owners[used] == number, heights.clip(min=1e-9), -np.abs(heights))
        whole = _clipped(vertices[used], own, heights, sources)
        if found.tips[number] > 1:
            whole.doubts.append(BRANCHED)
        if len(whole.rim) and whole.mesh.areas.any():
            yield from _one_for_each_foot(whole, vertices[used], own, heights, sources)


def _clipped(vertices: Floats, faces: Ints, heights: Floats, sources: Ints) -> Cut:
    """The part of these faces that is above height zero."""
    is_above = heights[faces] > 0
    counts = is_above.sum(axis=1)
    crossed = np.flatnonzero((counts == 1) | (counts == 2))
    is_corner = counts[crossed] == 1
    alone = (is_above[crossed] == is_corner[:, None]).argmax(axis=1)
    a, b, c = faces[crossed[:, None], (alone[:, None] + np.arange(3)) % 3].T
    ends = np.sort([np.tile(a, 2), np.concatenate([b, c])], axis=0)
    edges, crossings = np.unique(ends[0] << 32 | ends[1], return_inverse=True)
    first, second = edges >> 32, edges & 0xFFFFFFFF
    # Not quite at a vertex, which would leave a face with no area.
    shares = (heights[first] / (heights[first] - heights[second])).clip(0.02, 0.98)[:, None]
    points = np.vstack([vertices, (1 - shares) * vertices[first] + shares * vertices[second]])
    ab, ac = np.split(len(vertices) + crossings, 2)
    kept = np.vstack(
        [
            faces[counts == 3],
            np.column_stack([a, ab, ac])[is_corner],
            np.column_stack([ab, b, c])[~is_corner],
            np.column_stack([ab, c, ac])[~is_corner],
        ]
    )
    rim = np.where(is_corner[:, None], np.column_stack([ab, ac]), np.column_stack([ac, ab]))
    used, kept = np.unique(kept, return_inverse=True)
    return Cut(
        HalfEdgeMesh.of(points[used], kept.reshape(-1, 3)),
        np.append(heights, np.zeros(len(edges)))[used],
        np.searchsorted(used, rim),
        centre_of_rim(points, rim) if len(rim) else vertices[0],
        sources[counts >= 2],
    )


def centre_of_rim(vertices: Floats, rim: Ints) -> Floats:
    """By length."""
    lengths = norms(vertices[rim[:, 1]] - vertices[rim[:, 0]]) + 1e-12
    return lengths @ vertices[rim].mean(axis=1) / lengths.sum()


def _one_for_each_foot(
    whole: Cut, vertices: Floats, faces: Ints, heights: Floats, sources: Ints
) -> list[Cut]:
    """Each face goes with the foot that is nearest over the surface."""
    if not whole.loops.any():
        return [whole]
    under = np.flatnonzero(heights <= 0)
    apart = norms(vertices[under, None] - vertices[under]) < _TWO_FEET
    feet = np.zeros(len(vertices), int)
    feet[under] = group_labels(len(under), *np.nonzero(apart))
    if not feet.any():
        return [whole]
    whole.doubts.append(FUSED)
    graph = edge_graph(vertices, faces)
    nearest = dijkstra(graph, indices=under, min_only=True, return_predecessors=True)[2]
    owners = np.sort(feet[nearest][faces], axis=1)[:, 1]
    areas = np.bincount(owners, HalfEdgeMesh(vertices, faces).areas)
    large = np.flatnonzero(areas > _OWN_SHARE * areas.sum())
    owners[~np.isin(owners, large)] = areas.argmax()
    parts = [_clipped(vertices, faces[owners == n], heights, sources[owners == n]) for n in large]
    for part in parts:
        part.doubts.append(FUSED)
    return (
        [part for part in parts if len(part.rim) and part.mesh.areas.any()]
        if len(parts) > 1
        else [whole]
    )
