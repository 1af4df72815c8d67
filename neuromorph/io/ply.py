"""The PLY files that we write, and reading back what they say of each vertex and face.

trimesh writes only float32 coordinates, too coarse for a cell far from the origin.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.io.formats.ply import read_elements

Labels = Mapping[str, Ints | Mask]


def write_ply(path: Path, vertices: Floats, faces: Ints, labels: Labels | None = None) -> None:
    """Write a binary PLY in double precision, with whole-number ``labels`` on its vertices."""
    labels = labels or {}
    points = np.empty(len(vertices), [("xyz", "<f8", 3), *((name, "<i4") for name in labels)])
    for name, values in {"xyz": vertices, **labels}.items():
        points[name] = values
    triangles = np.empty(len(faces), [("corners", "u1"), ("indices", "<i4", 3)])
    triangles["corners"], triangles["indices"] = 3, faces
    header = [
        "ply",
        "format binary_little_endian 1.0",
        "comment units micrometre",
        f"element vertex {len(points)}",
        *(f"property double {axis}" for axis in "xyz"),
        *(f"property int {name}" for name in labels),
        f"element face {len(triangles)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("\n".join(header).encode() + points.tobytes() + triangles.tobytes())


def read_labelled_ply(path: Path) -> tuple[Trimesh, dict[str, Ints]]:
    """A file of ``write_ply``, and its labels."""
    elements = read_elements(path.read_bytes())
    labels = elements["vertex"]
    vertices = np.column_stack([labels.pop(axis) for axis in "xyz"])
    faces = elements["face"]["vertex_indices"].reshape(-1, 3)
    return Trimesh(vertices, faces, process=False), labels
