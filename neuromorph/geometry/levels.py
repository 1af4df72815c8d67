"""Level curves of a value that is given at a surface's vertices, and what lies between them."""

from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.compiled import compiled
from neuromorph.geometry.halfedges import HalfEdgeMesh, following, leaving, root_of
from neuromorph.geometry.vectors import dot, norms

_GAUSS = np.array(
    [[0.7886751345948129, 0.2113248654051871], [0.2113248654051871, 0.7886751345948129]]
)


@dataclass(frozen=True)
class LevelCurves:
    """For each level: its curves' ``segments`` (levels, n, 2, 3), of which ``counts`` are real."""

    segments: Floats
    counts: Ints
    areas_above: Floats
    volumes_above: Floats
    """With the cut closed by a cone to the curves' centre."""
    centres: Floats

    def quadrature(self) -> tuple[Floats, Floats]:
        """Points (levels, 2n, 3) and weights that integrate along the curves, two on each
        segment.
        """
        lengths = norms(self.segments[:, :, 1] - self.segments[:, :, 0])
        return (_GAUSS @ self.segments).reshape(len(lengths), -1, 3), np.repeat(lengths, 2, axis=1)

    def corners(self, level: int) -> Floats:
        """The points where one level crosses edges."""
        return self.segments[level, : self.counts[level], 0]


def level_curves(mesh: HalfEdgeMesh, values: Floats, levels: Floats) -> LevelCurves:
    """Cut a closed surface at increasing ``levels``."""
    # Each face's area, vector area, and three times the volume of its cone from the origin.
    amounts = np.column_stack(
        [mesh.areas, mesh.vector_areas, dot(mesh.vector_areas, mesh.centroids)]
    )
    segments, counts, above = _cut(mesh.vertices, mesh.faces, values, levels, amounts)
    lengths = norms(segments[:, :, 1] - segments[:, :, 0])
    sums = (lengths[:, None] @ (segments[:, :, 0] + segments[:, :, 1]))[:, 0]
    centres = sums / np.maximum(2 * lengths.sum(axis=1), 1e-300)[:, None]
    volumes = (above[:, 4] - dot(above[:, 1:4], centres)) / 3
    return LevelCurves(segments, counts, above[:, 0], volumes, centres)


def side_peaks(mesh: HalfEdgeMesh, values: Floats) -> tuple[Ints, Floats]:
    """Each local maximum but the highest, and the level at which it joins a higher one."""
    order = np.argsort(-values, kind="stable")
    forks = _forks(mesh.faces.ravel(), values, order)
    peaks = np.flatnonzero(forks < values)
    return peaks, forks[peaks]


@compiled
def _cut(
    vertices: Floats, faces: Ints, values: Floats, levels: Floats, amounts: Floats
) -> tuple[Floats, Ints, Floats]:
    below = np.searchsorted(levels, values)  # How many levels lie under each vertex.
    counts = np.zeros(len(levels), np.int64)
    for a, b, c in faces:
        for level in range(min(below[a], below[b], below[c]), max(below[a], below[b], below[c])):
            counts[level] += 1
    segments = np.zeros((len(levels), max(counts.max(), 1), 2, 3))
    cut, whole = (
        np.zeros((len(levels), amounts.shape[1])),
        np.zeros((len(levels) + 1, amounts.shape[1])),
    )
    counts[:] = 0
    for face in range(len(faces)):
        a, b, c = faces[face]
        lowest = min(below[a], below[b], below[c])
        for column in range(amounts.shape[1]):
            whole[lowest, column] += amounts[face, column]
        for level in range(lowest, max(below[a], below[b], below[c])):
            while (below[b] > level) != (below[c] > level):  # Until a is alone on its side.
                a, b, c = b, c, a
            is_above = below[a] > level
            s = (levels[level] - values[a]) / (values[b] - values[a])
            t = (levels[level] - values[a]) / (values[c] - values[a])
            ends = segments[level, counts[level]]
            for axis in range(3):  # In the same turning sense on every face.
                ends[int(is_above), axis] = (1 - s) * vertices[a, axis] + s * vertices[b, axis]
                ends[int(not is_above), axis] = (1 - t) * vertices[a, axis] + t * vertices[c, axis]
            counts[level] += 1
            for column in range(amounts.shape[1]):
                cut[level, column] += amounts[face, column] * (s * t if is_above else 1 - s * t)
    for level in range(len(levels) - 1, -1, -1):
        for column in range(amounts.shape[1]):
            cut[level, column] += whole[level + 1, column]
            whole[level, column] += whole[level + 1, column]
    return segments, counts, cut


@compiled
def _forks(starts: Ints, values: Floats, order: Ints) -> Floats:
    """Lower the level vertex by vertex. Each group goes by its peak, and the lower of two ends."""
    first, after = leaving(starts, len(values))
    peaks, forks = np.full(len(values), -1), np.full(len(values), np.inf)
    for vertex in order:
        peaks[vertex], spoke = vertex, first[vertex]
        while spoke >= 0:
            neighbour = starts[following(spoke)]
            if peaks[neighbour] >= 0:
                lower, higher = root_of(peaks, vertex), root_of(peaks, neighbour)
                if values[lower] > values[higher]:
                    lower, higher = higher, lower
                if lower != higher:
                    peaks[lower], forks[lower] = higher, values[vertex]
            spoke = after[spoke]
    return forks
