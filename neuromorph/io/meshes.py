"""Read a surface from any supported file."""

import re
import warnings
from pathlib import Path

import numpy as np
import trimesh
from trimesh import Trimesh
from trimesh.exchange.ply import load_ply
from trimesh.geometry import triangulate_quads
from trimesh.util import append_faces

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.topology import weld_seams
from neuromorph.geometry.validity import check_surface
from neuromorph.io.files import check_file, first_bytes, naming
from neuromorph.io.limits import MAX_MESH_BYTES, check_face_count
from neuromorph.io.listing import MESH_SUFFIXES, VRML_SUFFIXES, mesh_suffix

_SIGNATURES = {".ply": rb"ply\s", ".glb": rb"glTF", ".off": rb"(#.*\s+)*\w*OFF"}
_DECLARED_FACES = {".ply": rb"element\s+face\s+(\d+)", ".off": rb"OFF\s+(?:#.*\s+)*\d+\s+(\d+)"}


def read_mesh(path: str | Path) -> Trimesh:
    """The surface in a PLY, OBJ, OFF, STL, GLB, VRML or Inventor file, in the file's units."""
    return Trimesh(*read_surface(Path(path)), process=False)


def read_surface(path: Path) -> tuple[Floats, Ints]:
    """As ``read_mesh``, giving vertices (n, 3) and faces (m, 3)."""
    with naming(path):
        check_file(path, MAX_MESH_BYTES)
        suffix = mesh_suffix(path)
        if suffix is None:
            raise NeuromorphError(f"not a mesh format that is read. Use {', '.join(MESH_SUFFIXES)}")
        if suffix in VRML_SUFFIXES:
            from neuromorph.io.vrml.shapes import read_shapes

            return join_parts([(shape.vertices, shape.faces) for shape in read_shapes(path)])
        declared = _check_header(first_bytes(path), suffix, path.stat().st_size)
        parts = _load(path, suffix)
        if sum(len(faces) for _, faces in parts) < declared:
            raise NeuromorphError(
                f"it is truncated: {declared:,} faces are missing or cut short. Copy it again"
            )
        return join_parts(parts)


def join_parts(parts: list[tuple[Floats, Ints]]) -> tuple[Floats, Ints]:
    """One checked surface from the objects of a file."""
    surfaces = [part for part in parts if len(part[1])] or parts[:1]
    check_face_count(sum(len(faces) for _, faces in surfaces))
    for vertices, faces in surfaces or [(np.empty(0), np.empty(0, int))]:
        check_surface(vertices, faces)
    vertices, faces = (
        surfaces[0] if len(surfaces) == 1 else append_faces(*zip(*surfaces, strict=True))
    )
    vertices, faces = weld_seams(np.asarray(vertices, float), np.asarray(faces, np.int64))
    if len(faces) == 0:
        raise NeuromorphError("its faces have no area. Export the surface again")
    return vertices, faces


def _check_header(head: bytes, suffix: str, size: int) -> int:
    """Refuse a mislabelled or oversized file unread. Returns the faces that it declares."""
    actual = next((s for s, start in _SIGNATURES.items() if re.match(start, head, re.I)), None)
    if re.match(rb"#(VRML|Inventor) V\d", head):
        actual = ".wrl"
    if actual and actual != suffix:
        raise NeuromorphError(f"it is mislabelled: its content is {actual}. Rename it")
    if not actual and suffix in _SIGNATURES:
        raise NeuromorphError(f"it does not start as a {suffix} file does. Export it again")
    match = re.search(_DECLARED_FACES[suffix], head) if suffix in _DECLARED_FACES else None
    declared = int(match[1]) if match else 0
    check_face_count(declared)
    if suffix == ".stl" and not head.lstrip().lower().startswith(b"solid"):
        declared = int.from_bytes(head[80:84], "little")
        if size != 84 + 50 * declared:
            raise NeuromorphError("it is truncated, or not an STL file. Copy or export it again")
        check_face_count(declared)
    return declared


def _load(path: Path, suffix: str) -> list[tuple[Floats, Ints]]:
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if suffix == ".ply":  # Half the cost of a scene, which counts for small spines.
                loaded = load_ply(file, fix_texture=False, skip_materials=True)
                vertices = loaded.get("vertices", np.empty((0, 3)))
                return [(vertices, triangulate_quads(loaded.get("faces", [])))]
            scene = trimesh.load_scene(file, suffix[1:], process=False, skip_materials=True)
            return _placed_parts(scene)
    except (OSError, MemoryError, NeuromorphError):
        raise
    except Exception as error:  # The parsers raise whatever the damage happens to trip.
        raise NeuromorphError(
            f"it is truncated, or not a valid {suffix} file ({_cause(error)}). Copy or export it again"
        ) from error


def _placed_parts(scene: trimesh.Scene) -> list[tuple[Floats, Ints]]:
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    faces = [getattr(scene.geometry[name], "faces", np.empty((0, 3), int)) for _, name in placed]
    check_face_count(sum(map(len, faces)))
    return [
        (trimesh.transform_points(scene.geometry[name].vertices, pose), np.asarray(triangles))
        for (pose, name), triangles in zip(placed, faces, strict=True)
    ]


def _cause(error: Exception) -> str:
    return "a face has a bad index" if isinstance(error, IndexError) else str(error)[:80]
