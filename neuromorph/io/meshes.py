"""Read a surface from any supported file."""

import re
import warnings
from pathlib import Path

import numpy as np
import trimesh
from trimesh import Trimesh
from trimesh.exchange.ply import load_ply
from trimesh.geometry import triangulate_quads

from neuromorph.errors import NeuromorphError
from neuromorph.io.files import check_file, first_bytes, naming
from neuromorph.io.limits import MAX_MESH_BYTES, check_face_count
from neuromorph.io.listing import MESH_SUFFIXES, VRML_SUFFIXES, mesh_suffix
from neuromorph.io.surfaces import Contents, Surface
from neuromorph.io.vrml.shapes import read_shapes

_SIGNATURES = {".ply": rb"ply\s", ".glb": rb"glTF", ".off": rb"(#.*\s+)*\w*OFF"}
_DECLARED_FACES = {".ply": rb"element\s+face\s+(\d+)", ".off": rb"OFF\s+(?:#.*\s+)*\d+\s+(\d+)"}


def read_mesh(path: str | Path) -> Trimesh:
    """The surface in a PLY, OBJ, OFF, STL, GLB, VRML or Inventor file, in the file's units.

    Warns of any geometry in the file that is not read.
    """
    mesh, doubt, notes = read_with_doubts(Path(path))
    for message in filter(None, [doubt and f"{Path(path).name}: {doubt}", *notes]):
        warnings.warn(message, stacklevel=2)
    return mesh


def read_with_doubts(path: Path) -> tuple[Trimesh, str, list[str]]:
    """The surface, the reason to review what comes of it if there is one, and notes."""
    with naming(path):
        contents = read_contents(path)
        return Trimesh(*contents.joined(), process=False), contents.doubt, contents.notes(path.name)


def read_contents(path: Path) -> Contents:
    """A file's objects, apart and unchecked."""
    suffix = mesh_suffix(path)
    if suffix in VRML_SUFFIXES:
        return read_shapes(path)
    check_file(path, MAX_MESH_BYTES)
    if suffix is None:
        raise NeuromorphError(f"not a mesh format that is read. Use {', '.join(MESH_SUFFIXES)}")
    declared = _check_header(first_bytes(path), suffix, path.stat().st_size)
    parts = _load(path, suffix)
    if (found := sum(len(faces) for _, faces in parts)) < declared:
        raise NeuromorphError(
            f"it is truncated: it has {found:,} of its {declared:,} faces. Copy or export it again"
        )
    if suffix == ".stl" and not found:
        raise NeuromorphError("it is truncated: it holds no whole solid. Copy or export it again")
    return Contents(parts)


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


def _load(path: Path, suffix: str) -> list[Surface]:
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
            f"it is truncated, or not a valid {suffix} file "
            f"({_cause(error)}). Copy or export it again"
        ) from error


def _placed_parts(scene: trimesh.Scene) -> list[Surface]:
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    faces = [getattr(scene.geometry[name], "faces", np.empty((0, 3), int)) for _, name in placed]
    check_face_count(sum(map(len, faces)))
    return [
        (trimesh.transform_points(scene.geometry[name].vertices, pose), np.asarray(triangles))
        for (pose, name), triangles in zip(placed, faces, strict=True)
    ]


def _cause(error: Exception) -> str:
    return (
        "a face has a bad index"
        if isinstance(error, IndexError) or "index" in str(error)
        else str(error)[:80]
    )
