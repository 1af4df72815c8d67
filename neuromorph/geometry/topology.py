"""How a mesh's faces hang together."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints, Mask


def directed_edges(faces: Ints) -> tuple[Ints, Ints]:
    """Where each edge of each face starts and ends, (3 × faces,) each."""
    faces = np.asarray(faces, dtype=np.int64)
    return faces.ravel(), np.roll(faces, -1, axis=1).ravel()


def is_closed(faces: Ints) -> bool:
    """Whether every edge joins exactly two faces, wound the same way."""
    starts, ends = directed_edges(faces)
    rises = starts < ends
    if 2 * np.count_nonzero(rises) != len(rises):
        return False
    up = np.sort((starts << 32 | ends)[rises])
    return bool(np.array_equal(up, np.sort((ends << 32 | starts)[~rises])) and np.diff(up).all())


def rim_edges(faces: Ints) -> Mask:
    """Which of the ``directed_edges`` belong to one face only."""
    starts, ends = directed_edges(faces)
    keys = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
    order = np.argsort(keys)
    shared = np.diff(keys[order], prepend=-1, append=-1) == 0
    rim = np.empty(len(keys), bool)
    rim[order] = ~(shared[:-1] | shared[1:])
    return rim


def faces_by_label(faces: Ints, labels: Ints, chosen: Mask) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For each label of the ``chosen`` faces: those faces, their vertices, and them renumbered."""
    order = np.flatnonzero(chosen)
    order = order[np.argsort(labels[order], kind="stable")]
    starts = np.flatnonzero(np.diff(labels[order])) + 1
    for sources in np.split(order, starts) if len(order) else ():
        used, own = np.unique(faces[sources], return_inverse=True)
        yield sources, used, own.reshape(-1, 3)


def without_fins(vertices: Floats, faces: Ints) -> Ints:
    """The faces, less those that bound nothing: pairs back to back, and any with an empty edge.

    Mesh repairs leave them, and rounding alone would decide which way they face. The seams that
    they leave open can be welded.
    """
    order = np.lexsort(vertices.T)
    is_new = np.diff(vertices[order], axis=0, prepend=np.nan).any(axis=1)
    places = np.empty(len(vertices), np.int64)
    places[order] = np.cumsum(is_new) - 1
    if is_new.all() or not is_closed(faces):
        return faces
    a, b, c = places[faces].T
    turns = np.sign(b - a) * np.sign(c - b) * np.sign(c - a)
    ordered = np.sort(places[faces], axis=1)
    triangles = np.unique(ordered @ len(vertices) ** np.arange(3), return_inverse=True)[1]
    return faces[(turns != 0) & (np.bincount(triangles, turns)[triangles] != 0)]


def weld_seams(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Join faces whose open edges meet, as loose triangles do, and drop unused vertices.

    Equal vertices elsewhere stay apart: merging them would break surfaces that are closed.
    """
    if not is_closed(faces):
        seam = np.flatnonzero(np.bincount(faces.ravel()[rim_edges(faces)]))
        seam = seam[np.lexsort(vertices[seam].T)]
        is_first = np.diff(vertices[seam], axis=0, prepend=np.nan).any(axis=1)
        renamed = np.arange(len(vertices))
        renamed[seam] = seam[is_first][np.cumsum(is_first) - 1]
        faces = renamed[faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    used, faces = compact(faces, len(vertices))
    return vertices[used], faces


def close_holes(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Add a fan of faces over each hole, after those that were there.

    Its hub is their last corner.
    """
    rim = rim_edges(faces)
    if not rim.any():
        return vertices, faces
    starts, ends = (indices[rim] for indices in directed_edges(faces))
    holes = simple_loops(starts.tolist(), ends.tolist())
    sums = np.column_stack([np.bincount(holes, column) for column in vertices[starts].T])
    lids = np.column_stack([ends, starts, len(vertices) + holes])
    return np.vstack([vertices, sums / np.bincount(holes)[:, None]]), np.vstack([faces, lids])


def simple_loops(starts: list[int], ends: list[int]) -> Ints:
    """Number the edges by loop.

    A rim that touches itself is two loops, or its lid would be pinched.
    """
    leaving = defaultdict(list)
    for edge, start in enumerate(starts):
        leaving[start].append(edge)
    loops, count = np.empty(len(starts), np.int64), 0
    for vertex in starts:
        path: list[int] = []
        reached_at: dict[int, int] = {}
        while leaving[vertex] or path:
            reached_at[vertex] = len(path)
            if leaving[vertex]:
                path.append(leaving[vertex].pop())
                vertex = ends[path[-1]]
                cut = reached_at.get(vertex, len(path))
            else:  # A dead end, where the winding changes.
                cut = 0
            if loop := path[cut:]:
                loops[loop], count = count, count + 1
                del path[cut:]
                for edge in loop:
                    del reached_at[starts[edge]]
    return loops


def compact(faces: Ints, vertex_count: int) -> tuple[Mask, Ints]:
    """Which vertices the faces use, and the faces numbered over those alone."""
    used = np.zeros(vertex_count, bool)
    used[faces] = True
    return used, faces if used.all() else (np.cumsum(used) - 1)[faces]


def group_labels(count: int, starts: Ints, ends: Ints) -> Ints:
    """For each of ``count`` nodes, the number of the connected group that the links put it in."""
    links = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(count, count))
    labels: Ints = connected_components(links, directed=False)[1]
    return labels


def face_pieces(faces: Ints) -> Ints:
    """For each face, the number of the connected piece that it is part of."""
    first = faces[:, 0]
    return group_labels(faces.max() + 1, np.tile(first, 2), faces[:, 1:].T.ravel())[first]


def groups_holding(seeds: Mask, members: Mask, starts: Ints, ends: Ints) -> Mask:
    """The ``members`` that links between members connect to one of the ``seeds``."""
    within = members[starts] & members[ends]
    labels = group_labels(len(members), starts[within], ends[within])
    return members & np.isin(labels, labels[seeds & members])


def crop(mesh: Trimesh, near: Mask) -> Trimesh:
    """The faces that touch one of these vertices."""
    first, second, third = near[np.asarray(mesh.faces).T]
    return keep_faces(mesh, first | second | third)[0]


def keep_faces(mesh: Trimesh, kept: Mask) -> tuple[Trimesh, Mask]:
    """A mesh of the chosen faces alone, and which vertices it took."""
    used, faces = compact(np.asarray(mesh.faces)[kept], len(mesh.vertices))
    return Trimesh(mesh.vertices[used], faces, process=False), used
