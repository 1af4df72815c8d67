"""Read a surface from any supported file."""

import re
import warnings
from pathlib import Path

from trimesh import Trimesh

from neuromorph.errors import NeuromorphError
from neuromorph.io.files import check_file, first_bytes, naming
from neuromorph.io.formats.glb import read_glb, shows_several_meshes
from neuromorph.io.formats.obj import names_several_objects, read_obj
from neuromorph.io.formats.off import read_off
from neuromorph.io.formats.ply import read_ply
from neuromorph.io.formats.stl import read_stl
from neuromorph.io.limits import MAX_MESH_BYTES
from neuromorph.io.listing import MESH_SUFFIXES, VRML_SUFFIXES, mesh_suffix
from neuromorph.io.surfaces import Contents
from neuromorph.io.vrml.shapes import read_shapes

_READERS = {
    ".ply": read_ply,
    ".obj": read_obj,
    ".off": read_off,
    ".stl": read_stl,
    ".glb": read_glb,
}
_QUICK_LOOKS = {".obj": names_several_objects, ".glb": shows_several_meshes}
_SIGNATURES = {
    ".ply": rb"(\xef\xbb\xbf)?ply\s",
    ".glb": rb"glTF",
    ".off": rb"(#.*+\s++)*+[A-Z4]*OFF\s++(?=[\d#]|BINARY)",
    ".wrl": rb"#(VRML|Inventor) V\d",
}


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
        return Trimesh(*contents.whole(), process=False), contents.doubt, contents.notes(path.name)


def read_contents(path: Path) -> Contents:
    """A file's objects, apart."""
    suffix = mesh_suffix(path)
    if suffix in VRML_SUFFIXES:
        return read_shapes(path)
    check_file(path, MAX_MESH_BYTES)
    if suffix is None:
        raise NeuromorphError(f"not a mesh format that is read. Use {', '.join(MESH_SUFFIXES)}")
    head = first_bytes(path)
    actual = next(
        (kind for kind, start in _SIGNATURES.items() if re.match(start, head, re.I)), None
    )
    if actual and actual != suffix:
        raise NeuromorphError(f"it is mislabelled: its content is {actual}. Rename it")
    if not actual and suffix in (".ply", ".glb"):
        raise NeuromorphError(f"it does not start as a {suffix} file does. Export it again")
    return _READERS[suffix](path.read_bytes())


def may_hold_several(path: Path) -> bool:
    """Whether a file is of the kind that holds all of a dendrite's spines, by a quick look."""
    suffix = mesh_suffix(path)
    if suffix in _QUICK_LOOKS and path.is_file() and path.stat().st_size <= MAX_MESH_BYTES:
        return _QUICK_LOOKS[suffix](path.read_bytes())
    return suffix in VRML_SUFFIXES
