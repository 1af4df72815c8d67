"""Find surfaces that are copies of one another: the same shape in the same place."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from neuromorph.geometry.vectors import cross, norms
from neuromorph.units import Scale
from neuromorph.verdict import A_COPY

if TYPE_CHECKING:
    from trimesh import Trimesh

    from neuromorph.geometry.halfedges import HalfEdgeMesh

_TOLERANCE = 2e-4  # µm. Above what four decimals, or single precision, do to a signature.
_DIRECTIONS = np.array([[2, 3, 6], [3, -6, 2], [6, 2, -3]]) / 7  # Oblique, so that a mirror shows.
_CAP = 0.03  # µm
_SAME_POINT = 0.07  # µm. What smoothing or meshing anew may move one by.
_FACES_AT_ONCE = 1 << 13  # They fit the cache.


def signature_of(mesh: "Trimesh | HalfEdgeMesh", scale: Scale) -> str:
    """A surface's centre and its spread in three directions, by area, as one line of text.

    Unlike a hash, it is the same in any file format and any order of vertices.
    """
    vertices, faces = np.asarray(mesh.vertices) * scale, np.asarray(mesh.faces)
    origin = vertices[faces[0, 0]]
    turned = (vertices - origin) @ _DIRECTIONS
    sums = np.zeros(7)
    for start in range(0, len(faces), _FACES_AT_ONCE):
        a, b, c = turned.take(faces[start : start + _FACES_AT_ONCE].T, axis=0)
        areas, corners = norms(cross(b - a, c - a)), a + b + c
        squares = (a * a + b * b + c * c + corners * corners) / 12
        sums += [areas.sum(), *areas @ corners / 3, *areas @ squares]
    centre, squares = sums[1:4] / sums[0], sums[4:] / sums[0]
    spread = np.sqrt(np.maximum(squares - centre**2, 0))
    return " ".join(f"{value:.5f}" for value in (*centre + origin @ _DIRECTIONS, *spread))


def are_alike(first: str, second: str) -> bool:
    """Whether two signatures are of the same surface in the same place."""
    pairs = zip(first.split(), second.split(), strict=True)
    return first == second or all(abs(float(a) - float(b)) <= _TOLERANCE for a, b in pairs)


def landmarks_of(mesh: "Trimesh | HalfEdgeMesh", scale: Scale) -> str:
    """Its outermost points in six directions. Two cuts of a spine share those on its head."""
    vertices = np.asarray(mesh.vertices) * scale
    heights = vertices @ _DIRECTIONS.T
    # The middle of each outermost cap, since the one farthest vertex slides with the meshing.
    caps = np.hstack([heights - heights.min(axis=0), heights.max(axis=0) - heights]) < _CAP
    return " ".join(
        f"{value:.2f}" for value in (caps.T @ vertices / caps.sum(axis=0)[:, None]).ravel()
    )


def find_recuts(landmarks: Mapping[str, str], originals: Mapping[str, str]) -> dict[str, str]:
    """For each item that shares half of its landmarks with one of the ``originals``, that one."""
    if not (landmarks and originals):
        return {}
    from scipy.spatial import KDTree  # Slow to import, and seldom needed.

    ours, theirs = (
        np.array(" ".join(m.values()).split(), float).reshape(-1, 6, 3)
        for m in (landmarks, originals)
    )
    shared = Counter(
        (item, original)
        for way in range(6)
        for item, near in zip(
            landmarks,
            KDTree(theirs[:, way]).query_ball_point(ours[:, way], _SAME_POINT),
            strict=True,
        )
        for original in near
    )
    names = list(originals)
    return {item: names[original] for (item, original), count in shared.items() if count >= 3}


def find_copies(signatures: Mapping[str, str]) -> dict[str, str]:
    """For each copy, its original: the shortest id of its kind, since copies' names grow."""
    first_of: dict[str, str] = {}
    for item in sorted(signatures, key=lambda item: (len(item), item)):
        first_of.setdefault(signatures[item], item)
    texts = list(first_of)
    points = np.array(" ".join(texts).split(), float).reshape(-1, 6)
    # Neighbours in one sorted coordinate, so that few pairs need comparing.
    order = np.argsort(points.sum(axis=1), kind="stable")
    points, group = points[order], order.copy()
    near = np.arange(len(points))
    for step in range(1, len(points)):
        near = near[near + step < len(points)]
        near = near[(points[near + step] - points[near]).sum(axis=1) <= 6 * _TOLERANCE]
        if not len(near):
            break
        for row in near[np.abs(points[near + step] - points[near]).max(axis=1) <= _TOLERANCE]:
            low, high = sorted(group[[row, row + step]])
            group[group == high] = low
    original_of = {
        texts[own]: first_of[texts[first]] for own, first in zip(order, group, strict=True)
    }
    return {
        item: original_of[text] for item, text in signatures.items() if original_of[text] != item
    }


def copy_doubt(original: str) -> str:
    """The reason to review a copy of this item, if it is one."""
    return original and f"{A_COPY} {original}, and counts only as that one. Remove one"
