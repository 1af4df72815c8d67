"""Find the meshes in a folder, and give each its id."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from neuromorph.io.files import as_id, is_clutter, printable

VRML_SUFFIXES = (".vrml", ".wrl", ".iv", ".vrml.gz", ".wrl.gz", ".iv.gz", ".wrz")
SEVERAL_SUFFIXES = (".obj", ".glb", *VRML_SUFFIXES)
"""The formats that can hold all of a dendrite's spines."""
MESH_SUFFIXES = (".ply", ".obj", ".off", ".stl", ".glb", *VRML_SUFFIXES)
VOLUME_SUFFIXES = (".ome.tif", ".ome.tiff", ".ome.zarr", ".tif", ".tiff", ".zarr")


@dataclass
class Listing:
    """Files by id; ids that cannot be used, with the reason; and what else was there."""

    files: dict[str, Path] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    unknown: list[Path] = field(default_factory=list)


def mesh_suffix(path: Path) -> str | None:
    """The lower-case ending by which a file is known as a mesh."""
    name = path.name.lower()
    return next((suffix for suffix in MESH_SUFFIXES if name.endswith(suffix)), None)


def volume_suffix(path: Path) -> str | None:
    """The same for a volume. That of Zarr is a folder's."""
    name = path.name.lower()
    return next((suffix for suffix in VOLUME_SUFFIXES if name.endswith(suffix)), None)


def mesh_id(path: Path) -> str:
    """A file's name without its ending."""
    suffix = mesh_suffix(path) or volume_suffix(path)
    return as_id(path.name[: -len(suffix)] if suffix else path.stem)


def entries(folder: Path, skip: Container[Path] = ()) -> list[Path]:
    """What a folder holds, less the clutter and the paths to ``skip``; nothing if it is missing."""
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted(
        (path for path in found if not is_clutter(path.name) and path not in skip),
        key=lambda p: natural(p.name),
    )


def natural(name: str) -> tuple[list[str], str]:
    """A sort key that puts spine_2 before spine_10."""
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)], name


def find_entry(folder: Path, *names: str) -> list[Path]:
    """The entries that have one of these lower-case names, in any letter case."""
    return [path for path in entries(folder) if path.name.lower() in names and path.exists()]


def list_meshes(
    folder: Path, skip: Container[Path] = (), deep: bool = False, volumes: bool = False
) -> Listing:
    """The meshes in a folder, and its ``volumes`` if asked.

    If ``deep``, those of sub-folders too, as ``mouse1/cell``.
    """
    meshes, unknown = [], []
    waiting = [(folder, "", {folder.resolve()})]
    while waiting:
        here, prefix, above = waiting.pop(0)
        for path in entries(here, skip):
            if (mesh_suffix(path) and path.is_file()) or (
                volumes and volume_suffix(path) and path.exists()
            ):
                meshes.append((prefix + mesh_id(path), path))
            elif deep and path.is_dir() and path.resolve() not in above:  # No link in a circle.
                waiting.append((path, f"{prefix}{as_id(path.name)}/", {*above, path.resolve()}))
            else:
                unknown.append(path)
    listing = index_by_id(meshes)
    listing.unknown = unknown
    return listing


def index_by_id(named: Iterable[tuple[str, Path]]) -> Listing:
    """Ids that differ only in case clash too: on macOS and Windows their results would."""
    claims = defaultdict(list)
    for item, path in named:
        claims[item.casefold()].append((item, path))
    listing = Listing()
    for (item, path), *others in claims.values():
        if others:
            names = printable(" and ".join([path.name, *(other.name for _, other in others)]))
            listing.unusable[item] = f"{names} have the same id. Rename or remove all but one"
        elif printable(path.name) != path.name:  # A guess could miss its row of metadata.
            listing.unusable[item] = "its name is not UTF-8 text. Rename it"
        else:
            listing.files[item] = path
    return listing
