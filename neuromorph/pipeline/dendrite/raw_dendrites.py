"""The input stage of the dendrites whose spines are to be found: it lists their files."""

from dataclasses import dataclass
from pathlib import Path

from neuromorph.dataset.stage import Inputs, Plan, Stage
from neuromorph.io.factors import DENDRITE_IDS
from neuromorph.io.listing import Listing, list_meshes
from neuromorph.io.tables import EMPTY_TABLE, read_table
from neuromorph.pipeline.raw import not_used, raw_folder, raw_table
from neuromorph.pipeline.surface_files import list_surfaces
from neuromorph.verdict import Outcome


@dataclass(frozen=True)
class DendriteFiles:
    """In ``data/raw``, or given to a command."""

    surfaces: Listing
    metadata: Path | None = None

    def plan(self, inputs: Inputs) -> Plan:
        """Each dendrite's file, hash and scale."""
        metadata = EMPTY_TABLE
        if self.metadata and self.surfaces.files:
            metadata = read_table(self.metadata, (), DENDRITE_IDS)
        items = list_surfaces(inputs, self.surfaces, metadata, inputs.parameters.dendrite_files)
        notes = not_used(inputs, "being no mesh or volume", self.surfaces.unknown)
        skipped = "" if items else "there are no dendrites in data/raw/dendrites"
        values = {"files": inputs.listed({"dendrite_metadata": self.metadata if items else None})}
        return Plan(items, lambda _: Outcome(values=values, notes=notes, skipped=skipped))


def dendrite_surfaces(raw: Path) -> Listing:
    """The meshes and volumes in ``dendrites/``."""
    return list_meshes(raw_folder(raw, "dendrites"), volumes=True)


def _plan(inputs: Inputs) -> Plan:
    raw = inputs.dataset.raw
    return DendriteFiles(dendrite_surfaces(raw), raw_table(raw, "dendrites")).plan(inputs)


RAW_DENDRITES = Stage(
    name="raw_dendrites",
    group="dendrites",
    description="The meshes and volumes in data/raw/dendrites, each with its hash and its scale.",
    version=2,
    plan=_plan,
    parameters=("dendrite_files",),
    reads_raw=True,
    unit="dendrite",
)
