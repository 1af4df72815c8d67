"""The input stage of the spines: it lists each dendrite's files, bases and scales."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from neuromorph.dataset.stage import Inputs, Plan, Stage
from neuromorph.errors import NeuromorphError
from neuromorph.io.dendrites import (
    BASE_COLUMNS,
    Dendrites,
    base_points,
    by_dendrite,
    find_dendrites,
)
from neuromorph.io.factors import DENDRITE_IDS
from neuromorph.io.limits import check_id_length
from neuromorph.io.listing import entries
from neuromorph.io.metadata import given_scales, unmatched
from neuromorph.io.tables import EMPTY_TABLE, Table, read_table
from neuromorph.pipeline.dendrite.raw_dendrites import dendrite_surfaces
from neuromorph.pipeline.raw import not_used, raw_folder, raw_table
from neuromorph.units import Scale
from neuromorph.verdict import Outcome, Verdict

_FILES = ("file", "insertion_points", "surface")


class DendriteInput(TypedDict):
    """All that a dendrite's repair depends on. ``bases`` are in µm, and files at their scale."""

    dendrite: str
    spines: Sequence[tuple[str, Path]]
    clashes: Mapping[str, str]
    """The spines whose files cannot be used, with the reason."""
    file: Path | None
    """One that holds all the spines."""
    insertion_points: Path | None
    surface: Path | None
    bases: Mapping[str, Sequence[float]]
    scales: Mapping[str, Scale | str]
    """Or why a spine's row gives none."""
    scale: Scale


def dendrite_input(raw: Path, dendrite: str, listed: Mapping[str, Any]) -> DendriteInput:
    """From what this stage lists of a dendrite."""
    files = {name: raw / place for name, place in listed["files"].items()}
    return DendriteInput(
        dendrite=dendrite,
        spines=[(name, raw / place) for name, place in listed["parts"]],
        clashes=listed["unusable"],
        file=files.get("file"),
        insertion_points=files.get("insertion_points"),
        surface=files.get("surface"),
        bases=listed["bases"],
        scales=listed["scales"],
        scale=listed["scale"],
    )


@dataclass(frozen=True)
class SpineFiles:
    """In ``data/raw``, or given to a command."""

    dendrites: Dendrites = field(default_factory=Dendrites)
    metadata: Path | None = None
    dendrite_metadata: Path | None = None
    descriptors: Path | None = None
    """A table made elsewhere, which is modelled in place of ours."""
    searched: Collection[str] = ()
    """The dendrites whose spines are to be found. The tables have rows for those too."""

    def plan(self, inputs: Inputs) -> Plan:
        """Each dendrite's input and its hash; and for the cohort, the tables."""
        found = self.dendrites.found
        items = {n: Outcome(Verdict("failed", why)) for n, why in self.dendrites.unusable.items()}
        notes = not_used(inputs, "being no dendrite's", self.dendrites.unknown)
        if found or self.searched:
            spines = _read(self.metadata, BASE_COLUMNS)
            dendrites = _read(self.dendrite_metadata, (), DENDRITE_IDS)
            items |= self._list(inputs, spines, dendrites)
            if not self.descriptors:
                notes += self._unmatched_spines(spines)
                notes += unmatched(
                    dendrites, dendrites.ids, [*items, *self.searched], "dendrites", "spines"
                )
        tables = {
            "metadata": self.metadata,
            "dendrite_metadata": self.dendrite_metadata,
            "descriptors": self.descriptors,
        }
        values = {
            "files": inputs.listed(tables),
            "inputs": self.dendrites.attached + (["spine_descriptors"] if self.descriptors else []),
        }
        skipped = "" if items else "there are no spines in data/raw/spines"
        return Plan(items, lambda _: Outcome(values=values, notes=notes, skipped=skipped))

    def _list(self, inputs: Inputs, spines: Table, dendrites: Table) -> dict[str, Outcome]:
        """No other cell of the two tables is listed, so that editing one repairs nothing again."""
        bases = by_dendrite(base_points(spines))
        spine_scales = by_dendrite(given_scales(spines))
        scales = given_scales(dendrites)
        items = {}
        for name, dendrite in self.dendrites.found.items():
            files = {role: path for role in _FILES if (path := getattr(dendrite, role))}
            listed = {
                "parts": [(spine, inputs.place(path)) for spine, path in dendrite.spines.items()],
                "unusable": dendrite.unusable,
                "files": {role: inputs.place(path) for role, path in files.items()},
                "bases": bases[name],
                "scales": spine_scales[name],
                "scale": scales.get(name, inputs.parameters.spine_files.micrometres),
            }
            digest = inputs.digests.of_arguments(dendrite_input(inputs.dataset.raw, name, listed))
            try:
                check_id_length(name)
                if isinstance(listed["scale"], str):
                    raise NeuromorphError(listed["scale"])
                items[name] = Outcome(values={**listed, "hash": digest})
            except NeuromorphError as error:
                items[name] = Outcome(Verdict("failed", str(error)))
        return items

    def _unmatched_spines(self, table: Table) -> list[str]:
        found = self.dendrites.found
        unread = {name for name, dendrite in found.items() if dendrite.file}
        unread |= set(self.searched) - found.keys()
        rows = [item for item in table.ids if item.partition("/")[0] not in unread]
        spines = [f"{name}/{spine}" for name in found for spine in found[name].spines]
        notes = unmatched(table, rows, spines, "spines", "mesh")
        if rows and not any("/" in item for item in table.ids):
            notes.append("spines: no id is a spine's. Write them as dendrite/spine")
        return notes


def _read(path: Path | None, numeric: Sequence[str], ids: Sequence[str] = ("id",)) -> Table:
    return read_table(path, numeric, ids) if path else EMPTY_TABLE


def _find(raw: Path) -> SpineFiles:
    dendrites = find_dendrites(entries(raw_folder(raw, "spines")))
    dendrites.attach(raw_folder(raw, "insertion_points"), raw_folder(raw, "dendrite_surfaces"))
    metadata, dendrite_metadata, descriptors = (
        raw_table(raw, name) for name in ("spines", "dendrites", "spine_descriptors")
    )
    searched = dendrite_surfaces(raw)
    return SpineFiles(
        dendrites, metadata, dendrite_metadata, descriptors, [*searched.files, *searched.unusable]
    )


RAW_SPINES = Stage(
    name="raw_spines",
    group="spines",
    description="The dendrites in data/raw/spines, each with a hash of its spines and their bases.",
    version=5,
    plan=lambda inputs: _find(inputs.dataset.raw).plan(inputs),
    parameters=("spine_files",),
    reads_raw=True,
    unit="dendrite",
)
