"""Compare groups of somas or spines."""

from dataclasses import replace
from pathlib import Path

from neuromorph.dataset.output_folder import OutputFolder
from neuromorph.errors import NeuromorphError
from neuromorph.io.descriptor_store import STORE
from neuromorph.io.factors import DENDRITE_IDS
from neuromorph.io.tables import read_headings
from neuromorph.parameters import Parameters
from neuromorph.pipeline.dendrite.dendrite_descriptors import DENDRITE_DESCRIPTORS
from neuromorph.pipeline.groups import FIGURES
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES
from neuromorph.pipeline.spine.raw_spines import RAW_SPINES
from neuromorph.pipeline.stages import STAGES
from neuromorph.standalone.command import Done, existing, files_of, run_command, standing_in


def compare_files(
    kind: str,
    table: Path,
    out: Path,
    metadata: Path | None,
    dendrites: Path | None,
    densities: Path | None,
    parameters: Parameters,
) -> Done:
    """Densities come from that table, else from ``dendrites``, else from beside the spines."""
    if not (metadata or dendrites):
        raise NeuromorphError("there are no groups to compare. Give them with --metadata FILE")
    tables = {
        "descriptors": existing(table),
        "metadata": metadata and existing(metadata),
        "dendrite_metadata": dendrites and existing(dendrites),
    }
    if kind == "spine" and not densities:
        beside = (path for path in (dendrites, table.with_name("dendrites.csv")) if path != table)
        densities = next((path for path in beside if path and _has_densities(path)), None)
    return run_command(
        OutputFolder(out, f"{kind} groups"),
        parameters,
        stages=[
            standing_in(RAW_SPINES if kind == "spine" else RAW_MESHES, tables),
            replace(standing_in(STAGES[f"{kind}_descriptors"], {}), unit=None),
            standing_in(DENDRITE_DESCRIPTORS, {STORE: densities and existing(densities)}),
        ],
        inputs=[*tables.values(), densities],
        files=files_of(STAGES[f"{kind}_groups"], ks=FIGURES),
    )


def _has_densities(path: Path) -> bool:
    return path.is_file() and "density" in read_headings(path, DENDRITE_IDS)
