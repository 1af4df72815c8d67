"""What a mesh file holds, and one checked surface from that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from trimesh.util import append_faces

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.topology import weld_seams
from neuromorph.geometry.validity import check_surface
from neuromorph.io.limits import check_face_count

Surface = tuple[Floats, Ints]
"""Vertices (n, 3) and triangles (m, 3)."""


@dataclass(frozen=True)
class Contents:
    """A file's objects, in order, and the names of the geometry in it that is not read."""

    parts: list[Surface]
    unread_solids: Sequence[str] = ()
    """Geometry that has a surface, and so may be part of the cell."""
    unread_marks: Sequence[str] = ()
    """Lines, points and text."""

    @property
    def doubt(self) -> str:
        """Why a result from this file needs review, if it does."""
        names = ", ".join(self.unread_solids)
        return names and f"its file also holds geometry that is not read: {names}"

    def notes(self, file_name: str) -> list[str]:
        """What was left out that cannot change a result."""
        names = ", ".join(self.unread_marks)
        return [f"{file_name} also holds {names}, with no surface to read"] if names else []

    def require_parts(self) -> list[Surface]:
        """The objects, of which there must be some."""
        if not self.parts and (unread := ", ".join([*self.unread_solids, *self.unread_marks])):
            raise NeuromorphError(
                f"it holds only geometry that is not read: {unread}. Export it as IndexedFaceSet"
            )
        return self.parts or [(np.empty((0, 3)), np.empty((0, 3), int))]

    def joined(self) -> Surface:
        """All the objects as one surface."""
        parts = [part for part in self.parts if len(part[1])] or self.require_parts()[:1]
        check_face_count(sum(len(faces) for _, faces in parts))
        for part in parts:
            check_surface(*part)
        vertices, faces = parts[0] if len(parts) == 1 else append_faces(*zip(*parts, strict=True))
        vertices, faces = weld_seams(np.asarray(vertices, float), np.asarray(faces, np.int64))
        if len(faces) == 0:
            raise NeuromorphError("its faces have no area. Export the surface again")
        return vertices, faces
