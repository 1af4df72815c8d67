"""The names in ``data/raw/``, for the input stages. Any part of it may be missing."""

from collections.abc import Iterable
from pathlib import Path

from neuromorph.dataset.stage import Inputs
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.files import printable
from neuromorph.io.listing import entries, find_entry
from neuromorph.io.rows import TABLE_SUFFIXES

FOLDERS = (
    "neurons",
    "reference_somas",
    "dendrites",
    "spines",
    "insertion_points",
    "dendrite_surfaces",
)
TABLES = ("neurons", "spines", "dendrites", "soma_descriptors", "spine_descriptors")
SYNTHETIC = "SYNTHETIC.txt"
"""Its presence says that the data were generated."""
_DOCUMENTS = ("README", "LICEN", SYNTHETIC.upper())


def raw_folder(raw: Path, name: str) -> Path:
    """One of the ``FOLDERS``, in whatever letter case it was made."""
    return _only(find_entry(raw, name)) or raw / name


def raw_table(raw: Path, name: str) -> Path | None:
    """One of the ``TABLES``, in whichever format it was saved."""
    return _only(find_entry(raw, *(name + suffix for suffix in TABLE_SUFFIXES)))


def unknown_entries(raw: Path) -> list[Path]:
    """What lies directly in the folder under a name that means nothing to us."""
    known = {*FOLDERS, *(name + suffix for name in TABLES for suffix in TABLE_SUFFIXES)}
    unknown = (path for path in entries(raw) if path.name.lower() not in known)
    return [path for path in unknown if not path.name.upper().startswith(_DOCUMENTS)]


def not_used(inputs: Inputs, why: str, paths: Iterable[Path]) -> list[str]:
    """A note that names these files, if there are any."""
    names = some_of((printable(inputs.place(path)) for path in paths), 50)
    return [f"not used, {why}: {names}"] if names else []


def _only(found: list[Path]) -> Path | None:
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise NeuromorphError(f"data/raw has both {names}. Keep one")
    return found[0] if found else None
