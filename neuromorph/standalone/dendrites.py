"""Find and measure the spines on dendrites."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from neuromorph.dataset.output_folder import OutputFolder
from neuromorph.io.descriptor_store import EXPORT
from neuromorph.parameters import Parameters
from neuromorph.pipeline.dendrite.dendrite_descriptors import DENDRITE_DESCRIPTORS
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES
from neuromorph.pipeline.dendrite.raw_dendrites import RAW_DENDRITES, DendriteFiles
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES
from neuromorph.pipeline.spine.spine_descriptors import SPINE_DESCRIPTORS
from neuromorph.standalone.command import Done, files_of, given_surfaces, run_command


def find_in_files(
    paths: Sequence[Path], out: Path, parameters: Parameters, scheduler: str | None
) -> Done:
    """Each path is a dendrite's or a cell's mesh or volume, or a folder of them."""
    results = OutputFolder(out, "spine find")
    surfaces, files = given_surfaces(
        paths, {*results.earlier_results(), out.absolute()}, deep=False
    )
    ids = [*surfaces.files, *surfaces.unusable]
    found = files_of(FOUND_SPINES, ids=ids)
    return run_command(
        results,
        parameters,
        stages=[replace(RAW_DENDRITES, plan=DendriteFiles(surfaces).plan)],
        inputs=files,
        files={
            **{name: source for name, source in found.items() if not name.endswith(".npz")},
            **{f"spines/{n}": source for n, source in files_of(REPAIRED_SPINES, ids=ids).items()},
            "spines.csv": (SPINE_DESCRIPTORS, EXPORT),
            "dendrites.csv": (DENDRITE_DESCRIPTORS, EXPORT),
        },
        scheduler=scheduler,
    )
