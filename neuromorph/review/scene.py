"""What the page draws: surfaces, lines and labelled points, in a frame about one item."""

import base64
from typing import Any

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.topology import compact

_MOST_FACES = 150_000  # In one surface. More would not turn smoothly.


class Scene:
    """A cube that has this ``reach`` about a ``centre``. ``axes`` are right, up and towards."""

    def __init__(self, centre: Floats, axes: Floats, reach: float) -> None:
        self.centre = centre
        self.reach = reach
        self._axes = axes
        self._surfaces: list[dict[str, Any]] = []
        self._lines: list[dict[str, Any]] = []
        self._points: list[dict[str, Any]] = []

    def add_surface(
        self,
        name: str,
        mesh: Trimesh,
        chosen: Any,
        colour: str,
        opacity: float,
        role: str,
        is_shown: bool = True,
    ) -> None:
        """The ``chosen`` faces. Their ``role``, item, around or drawn, says what a click does."""
        used, faces = compact(np.asarray(mesh.faces)[chosen], len(mesh.vertices))
        if len(faces):
            vertices, faces = _coarsened(self._local(np.asarray(mesh.vertices)[used]), faces)
            arrays = {"vertices": _packed(vertices, "<f4"), "faces": _packed(faces, "<u4")}
            style = {
                "name": name,
                "colour": colour,
                "opacity": opacity,
                "role": role,
                "shown": is_shown,
            }
            self._surfaces.append(style | arrays)

    def add_line(self, name: str, points: Floats, colour: str) -> None:
        """A row of NaN breaks it."""
        self._lines.append(
            {"name": name, "colour": colour, "vertices": _packed(self._local(points), "<f4")}
        )

    def add_point(self, name: str, point: Floats, colour: str) -> None:
        """With its name beside it."""
        self._points.append({"name": name, "colour": colour, "at": self._local(point).tolist()})

    def to_json(self) -> dict[str, Any]:
        """Arrays are little-endian and column by column, in base 64."""
        return {
            "centre": self.centre.tolist(),
            "axes": self._axes.tolist(),
            "reach": self.reach,
            "surfaces": self._surfaces,
            "lines": self._lines,
            "points": self._points,
        }

    def _local(self, points: Floats) -> Floats:
        """Single precision is enough only about the centre."""
        return (points - self.centre) @ self._axes.T


def _packed(rows: Floats | Ints, dtype: str) -> str:
    return base64.b64encode(rows.T.astype(dtype).tobytes()).decode()


def _coarsened(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Vertices that share a cell of a grid become one of them, until few enough faces are left."""
    while len(faces) > _MOST_FACES:
        edges = vertices[faces[::100, 0]] - vertices[faces[::100, 1]]
        pitch = np.linalg.norm(edges, axis=1).mean() * np.sqrt(1.2 * len(faces) / _MOST_FACES)
        cells = ((vertices - vertices.min(axis=0)) / pitch).astype(np.int64)
        _, kept, renamed = np.unique(cells @ (1 << 42, 1 << 21, 1), True, True)
        vertices, faces = vertices[kept], renamed[faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return vertices, faces
