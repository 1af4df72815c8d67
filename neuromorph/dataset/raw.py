"""What a dataset's ``data/raw/`` holds. Each part is looked at once, when first asked for."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from neuromorph.errors import NeuromorphError
from neuromorph.io.dendrites import BASE_COLUMNS, Dendrites, find_dendrites
from neuromorph.io.factors import DENDRITE_IDS
from neuromorph.io.files import as_id
from neuromorph.io.listing import Listing, entries, find_entry, list_meshes
from neuromorph.io.rows import TABLE_SUFFIXES
from neuromorph.io.tables import EMPTY_TABLE, Table, read_table

FOLDERS = ("neurons", "reference_somas", "spines", "insertion_points", "dendrite_surfaces")
TABLES = ("neurons", "spines", "dendrites", "soma_descriptors", "spine_descriptors")
SYNTHETIC = "SYNTHETIC.txt"
"""Its presence says that the data were generated."""
_DOCUMENTS = ("README", "LICEN", SYNTHETIC.upper())


class RawData:
    """Any part may be missing."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def folder(self, name: str) -> Path:
        """One of the ``FOLDERS``, in whatever letter case it was made."""
        return self._only(find_entry(self.root, name)) or self.root / name

    def table(self, name: str) -> Path | None:
        """One of the ``TABLES``, in whichever format it was saved."""
        return self._only(find_entry(self.root, *(name + suffix for suffix in TABLE_SUFFIXES)))

    @cached_property
    def neurons(self) -> Listing:
        """The neurons' files."""
        return list_meshes(self.folder("neurons"))

    @cached_property
    def neuron_metadata(self) -> Table:
        """The table that describes them."""
        return self._read("neurons", ["scale"])

    @cached_property
    def reference_somas(self) -> dict[str, Listing]:
        """The cuts to compare with, by rater. Files in no rater's folder count as one rater's."""
        folder = self.folder("reference_somas")
        raters = {as_id(path.name): list_meshes(path) for path in entries(folder) if path.is_dir()}
        loose = list_meshes(folder)
        loose.unknown = [path for path in loose.unknown if not path.is_dir()]
        return raters | ({"reference": loose} if loose != Listing() else {})

    @cached_property
    def dendrites(self) -> Dendrites:
        """The spines' files, by dendrite, with their insertion points and surfaces."""
        found = find_dendrites(entries(self.folder("spines")))
        found.attach(self.folder("insertion_points"), self.folder("dendrite_surfaces"))
        return found

    @cached_property
    def spine_metadata(self) -> Table:
        """The table that describes the spines."""
        return self._read("spines", ["scale", *BASE_COLUMNS])

    @cached_property
    def dendrite_metadata(self) -> Table:
        """The table that describes the dendrites."""
        return self._read("dendrites", ["scale"], DENDRITE_IDS)

    def unknown_entries(self) -> list[Path]:
        """What lies directly in the folder under a name that means nothing to us."""
        known = {*FOLDERS, *(name + suffix for name in TABLES for suffix in TABLE_SUFFIXES)}
        unknown = (path for path in entries(self.root) if path.name.lower() not in known)
        return [path for path in unknown if not path.name.upper().startswith(_DOCUMENTS)]

    def place(self, path: Path) -> str:
        """A file's path within the folder."""
        return path.relative_to(self.root).as_posix()

    def _read(self, name: str, numeric: Sequence[str], ids: Sequence[str] = ("id",)) -> Table:
        path = self.table(name)
        return read_table(path, numeric, ids) if path else EMPTY_TABLE

    @staticmethod
    def _only(found: list[Path]) -> Path | None:
        if len(found) > 1:
            names = " and ".join(path.name for path in found)
            raise NeuromorphError(f"data/raw has both {names}. Keep one")
        return found[0] if found else None
