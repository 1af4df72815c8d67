"""The PLY files that we write, and reading back what they say of each vertex and face.

trimesh writes only float32 coordinates, too coarse for a cell far from the origin.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.io.formats.ply import read_elements

Labels = Mapping[str, Ints | Mask]


def write_ply(
    path: Path,
    vertices: Floats,
    faces: Ints,
    labels: Labels | None = None,
    face_labels: Labels | None = None,
) -> None:
    """Write a binary PLY in double precision, with whole numbers on its vertices or its faces."""
    labels, face_labels = labels or {}, face_labels or {}
    points = _records([("xyz", "<f8", 3)], {"xyz": vertices}, labels)
    corners = {"indices": faces, "corners": 3}
    triangles = _records([("corners", "u1"), ("indices", "<i4", 3)], corners, face_labels)
    header = [
        "ply",
        "format binary_little_endian 1.0",
        "comment units micrometre",
        f"element vertex {len(points)}",
        *(f"property double {axis}" for axis in "xyz"),
        *(f"property int {name}" for name in labels),
        f"element face {len(triangles)}",
        "property list uchar int vertex_indices",
        *(f"property int {name}" for name in face_labels),
        "end_header\n",
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(["\n".join(header).encode(), points.data, triangles.data])


def _records(fields: list[Any], values: Mapping[str, Any], labels: Labels) -> np.ndarray:
    count = len(next(iter(values.values())))
    records = np.empty(count, [*fields, *((name, "<i4") for name in labels)])
    for name, column in {**values, **labels}.items():
        records[name] = column
    return records


def read_labelled_ply(path: Path) -> tuple[Trimesh, dict[str, Ints]]:
    """A file of ``write_ply``, and the labels of its vertices and its faces."""
    elements = read_elements(path.read_bytes())
    labels = elements["vertex"]
    vertices = np.column_stack([labels.pop(axis) for axis in "xyz"])
    faces = elements["face"].pop("vertex_indices").reshape(-1, 3)
    of_faces = {name: cells for name, cells in elements["face"].items() if name.isidentifier()}
    return Trimesh(vertices, faces, process=False), labels | of_faces
