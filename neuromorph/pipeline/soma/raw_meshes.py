"""The input stage of the neurons: it lists their files, tables and reference cuts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from neuromorph.dataset.stage import Inputs, Plan, Stage
from neuromorph.io.files import as_id
from neuromorph.io.listing import Listing, entries, list_meshes
from neuromorph.io.metadata import unmatched
from neuromorph.io.tables import EMPTY_TABLE, read_table
from neuromorph.pipeline.raw import not_used, raw_folder, raw_table, unknown_entries
from neuromorph.pipeline.surface_files import list_surfaces
from neuromorph.verdict import Outcome


@dataclass(frozen=True)
class NeuronFiles:
    """In ``data/raw``, or given to a command."""

    meshes: Listing = field(default_factory=Listing)
    metadata: Path | None = None
    descriptors: Path | None = None
    """A table made elsewhere, which is modelled in place of ours."""
    references: Mapping[str, Listing] = field(default_factory=dict)
    """The cuts to compare with, by rater."""
    unknown: Sequence[Path] = ()

    def plan(self, inputs: Inputs) -> Plan:
        """Each neuron's file, hash and scale; and for the cohort, all the other files."""
        meshes, metadata = self.meshes, EMPTY_TABLE
        if self.metadata and (meshes.files or meshes.unusable):
            metadata = read_table(self.metadata)
        items = list_surfaces(inputs, meshes, metadata, inputs.parameters.neuron_files)
        notes = not_used(inputs, "of unknown kind", [*self.unknown, *meshes.unknown])
        notes += unmatched(
            metadata, [] if self.descriptors else metadata.ids, items, "neurons", "mesh"
        )
        whole_inputs = {
            "reference_somas": any(cuts.files for cuts in self.references.values()),
            "soma_descriptors": self.descriptors,
        }
        values = {
            "files": inputs.listed({"metadata": self.metadata, "descriptors": self.descriptors}),
            "references": {
                rater: {
                    "files": inputs.listed(cuts.files),
                    "unusable": cuts.unusable,
                    "unknown": list(map(inputs.place, cuts.unknown)),
                }
                for rater, cuts in self.references.items()
            },
            "inputs": [name for name, present in whole_inputs.items() if present],
        }
        skipped = "" if items else "there are no meshes in data/raw/neurons"
        return Plan(items, lambda _: Outcome(values=values, notes=notes, skipped=skipped))


def _find(raw: Path) -> NeuronFiles:
    folder = raw_folder(raw, "reference_somas")
    raters = {
        as_id(path.name): list_meshes(path, deep=True) for path in entries(folder) if path.is_dir()
    }
    unrated = list_meshes(folder)  # Cuts in no rater's folder count as one rater's.
    unrated.unknown = [path for path in unrated.unknown if not path.is_dir()]
    return NeuronFiles(
        list_meshes(raw_folder(raw, "neurons"), deep=True, volumes=True),
        raw_table(raw, "neurons"),
        raw_table(raw, "soma_descriptors"),
        raters | ({"reference": unrated} if unrated != Listing() else {}),
        unknown_entries(raw),
    )


RAW_MESHES = Stage(
    name="raw_meshes",
    group="neurons",
    description="The neuron files in data/raw/neurons, each with its content hash and its scale.",
    version=2,
    plan=lambda inputs: _find(inputs.dataset.raw).plan(inputs),
    parameters=("neuron_files",),
    reads_raw=True,
    unit="neuron",
)
