"""What a mesh file holds, and checked surfaces from that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.polygons import triangulate
from neuromorph.geometry.topology import directed_edges, group_labels, rim_edges, weld_seams
from neuromorph.geometry.validity import check_surface
from neuromorph.io.files import as_id
from neuromorph.io.limits import check_face_count

Surface = tuple[Floats, Ints]
"""Vertices (n, 3) and triangles (m, 3)."""


@dataclass(frozen=True)
class Contents:
    """A file's objects, in order, and the names of the geometry in it that is not read."""

    parts: Sequence[Surface]
    unread_solids: Sequence[str] = ()
    """Geometry that has a surface, and so may be part of the cell."""
    unread_marks: Sequence[str] = ()
    """Lines, points and text."""
    names: Sequence[str] = ()
    """Of the parts, if the format names them."""

    @property
    def doubt(self) -> str:
        """Why a result from this file needs review, if it does."""
        names = ", ".join(self.unread_solids)
        return names and f"its file also holds geometry that is not read: {names}"

    def notes(self, file_name: str) -> list[str]:
        """What was left out that cannot change a result."""
        names = ", ".join(self.unread_marks)
        return [f"{file_name} also holds {names}, with no surface to read"] if names else []

    def whole(self) -> Surface:
        """All the objects as one surface."""
        parts = list(self._with_faces().values())
        for part in parts:
            check_surface(*part)
        vertices, faces = weld_seams(*joined(parts))
        if len(faces) == 0:
            raise NeuromorphError("its faces have no area. Export the surface again")
        return vertices, faces

    def objects(self) -> dict[str, "Contents"]:
        """Each by its own name if all have one, or else as ``spine_0``, ``spine_1`` and so on.

        Parts that are sewn together, as a shape for each face or for each colour, are one object.
        """
        parts = self._with_faces()
        groups: dict[int, list[int]] = {}
        for number, group in zip(parts, _sewn_together(list(parts.values())), strict=True):
            groups.setdefault(group, []).append(number)
        named = (self.names[first] if self.names else "" for first, *_ in groups.values())
        names = [as_id(name.replace("/", "_")) for name in named]
        if not all(names) or len({name.casefold() for name in names}) < len(names):
            names = [f"spine_{number}" for number in range(len(names))]
        return {
            name: Contents([parts[number] for number in members], self.unread_solids)
            for name, members in zip(names, groups.values(), strict=True)
        }

    def _with_faces(self) -> dict[int, Surface]:
        """The parts that have faces, by position. There must be some."""
        parts = {number: part for number, part in enumerate(self.parts) if len(part[1])}
        check_face_count(sum(len(faces) for _, faces in parts.values()))
        if not parts and (unread := ", ".join([*self.unread_solids, *self.unread_marks])):
            raise NeuromorphError(
                f"it holds only geometry that is not read: {unread}. Export it as polygons"
            )
        if not parts:
            check_surface(*joined(self.parts))
        return parts


def from_polygons(
    vertices: Floats, corners: np.ndarray, sizes: Ints, first_index: int = 0
) -> Surface:
    """Triangles for polygons whose ``corners`` lie end to end, on the vertices that they use.

    The file counts its vertices from ``first_index``.
    """
    if not len(corners):
        return vertices, np.empty((0, 3), np.int64)
    check_face_count(int(np.maximum(sizes - 2, 0).sum()))
    is_good = (corners >= 0) & (corners < len(vertices))
    if corners.dtype.kind == "f":
        is_good &= corners == np.floor(corners)
    if not is_good.all():
        raise NeuromorphError(
            f"a face has the bad index {corners[~is_good][0] + first_index:.15g}, with "
            f"{len(vertices):,} vertices. Export the surface again"
        )
    corners = corners.astype(np.int64)
    if len(corners) > len(vertices):  # Faster than sorting, unless the vertices are mostly others'.
        is_used = np.bincount(corners, minlength=len(vertices)) > 0
        if not is_used.all():
            vertices, corners = vertices[is_used], (np.cumsum(is_used) - 1)[corners]
    else:
        used, corners = np.unique(corners, return_inverse=True)
        vertices = vertices[used]
    return vertices, triangulate(
        np.nan_to_num(vertices) if sizes.max() > 3 else vertices, corners, sizes
    )


def joined(parts: Sequence[Surface]) -> Surface:
    """The parts end to end, with nothing merged."""
    if len(parts) == 1:
        return parts[0]
    offsets = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    moved = (faces + offset for (_, faces), offset in zip(parts, offsets, strict=False))
    vertices = np.vstack([np.empty((0, 3)), *(vertices for vertices, _ in parts)])
    return vertices, np.vstack([np.empty((0, 3), np.int64), *moved])


def truncated(how: str) -> NeuromorphError:
    """The error for a file that ends before its own header or syntax says that it should."""
    return NeuromorphError(f"it is truncated: {how}. Copy or export it again")


def _sewn_together(parts: Sequence[Surface]) -> list[int]:
    """Each part's group. A part joins its neighbours if most of its rim is theirs too.

    Two spines that only touch where they were cut share little of theirs.
    """
    if len(parts) == 1:
        return [0]
    vertices, faces = joined(parts)
    owners = np.repeat(np.arange(len(parts)), [3 * len(faces) for _, faces in parts])
    rim = rim_edges(faces)
    places = vertices[np.column_stack(directed_edges(faces))[rim]].reshape(-1, 3) + 0.0
    points = np.unique(places, axis=0, return_inverse=True)[1].reshape(-1, 2)
    edges = points.min(axis=1) * len(places) + points.max(axis=1)
    order = np.lexsort([owners[rim], edges])
    edges, owners = edges[order], owners[rim][order]
    # Loose triangles within a part are rim to one another, and no rim of the part.
    is_twin = np.diff(edges) == 0
    first, second = owners[:-1][is_twin], owners[1:][is_twin]
    across = first != second
    inner = 2 * np.bincount(first[~across], minlength=len(parts))
    shared = np.bincount(np.append(first[across], second[across]), minlength=len(parts))
    is_sewn = 2 * shared > np.bincount(owners, minlength=len(parts)) - inner
    links = across & (is_sewn[first] | is_sewn[second])
    # A face with no area has no neighbours, and goes with the one before it.
    flat = np.flatnonzero([len(own) < 3 for own, _ in parts])
    starts, ends = np.append(first[links], flat), np.append(second[links], np.abs(flat - 1))
    return group_labels(len(parts), starts, ends).tolist()
