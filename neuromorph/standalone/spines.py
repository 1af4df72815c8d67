"""Measure, cluster and analyse spines."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from neuromorph.dataset.output_folder import OutputFolder
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.dendrites import BASE_COLUMNS, Dendrites, find_dendrites
from neuromorph.io.listing import SEVERAL_SUFFIXES, entries, mesh_suffix
from neuromorph.io.tables import read_table
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cohort import ASSIGNMENTS
from neuromorph.pipeline.spine.raw_spines import RAW_SPINES, SpineFiles
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES
from neuromorph.pipeline.spine.spine_analyses import SPINE_ANALYSES
from neuromorph.pipeline.spine.spine_clusters import SPINE_CLUSTERS
from neuromorph.pipeline.spine.spine_descriptors import SPINE_DESCRIPTORS
from neuromorph.pipeline.spine.spine_rules import SPINE_RULES
from neuromorph.pipeline.spine.spine_tests import SPINE_TESTS
from neuromorph.standalone.command import (
    Done,
    existing,
    files_of,
    refuse_broken_links,
    run_command,
    standing_in,
)


def measure_files(
    paths: Sequence[Path],
    out: Path,
    parameters: Parameters,
    bases: Path | None,
    surfaces: Path | None,
    scheduler: str | None,
) -> Done:
    """Each path is a dendrite's folder or file, a folder of those, or one spine."""
    results = OutputFolder(out, "spine measure")
    earlier = results.earlier_results()
    dendrites = find_dendrites(_expanded(paths, earlier), _is_one_spine, skip=earlier)
    if not dendrites.found and not dendrites.unusable:
        raise NeuromorphError(f"there are no spines in {some_of(map(str, paths))}. Check the path")
    table = _attach_bases(dendrites, bases and existing(bases), surfaces and existing(surfaces))
    refuse_broken_links(dendrites.unknown)
    meshes = [path for d in dendrites.found.values() for path in (*d.spines.values(), d.surface)]
    repaired = files_of(REPAIRED_SPINES, ids=[*dendrites.found, *dendrites.unusable])
    return run_command(
        results,
        parameters,
        stages=[replace(RAW_SPINES, plan=SpineFiles(dendrites, table).plan)],
        inputs=[table, *meshes],
        files={**repaired, "spines.csv": (SPINE_DESCRIPTORS, "descriptors.csv")},
        scheduler=scheduler,
    )


def cluster_spines(table: Path, out: Path, metadata: Path | None, parameters: Parameters) -> Done:
    """The mixture and the assignments, without their figure."""
    given = SpineFiles(metadata=metadata and existing(metadata), descriptors=existing(table))
    files = files_of(SPINE_CLUSTERS, ks=parameters.spine_clusters.keep_k)
    return run_command(
        OutputFolder(out, "spine cluster"),
        parameters,
        stages=[replace(RAW_SPINES, plan=given.plan)],
        inputs=[table, metadata],
        files={name: source for name, source in files.items() if not name.startswith("bic.")},
    )


def analyse_spines(
    table: Path,
    assignments: Path,
    out: Path,
    metadata: Path | None,
    dendrites: Path | None,
    parameters: Parameters,
) -> Done:
    """The tests, the rules and the tables on separation."""
    given = SpineFiles(
        metadata=metadata and existing(metadata),
        dendrite_metadata=dendrites and existing(dendrites),
        descriptors=existing(table),
    )
    assignments = existing(assignments)
    models = (folder / "model.npz" for folder in assignments.parents[:2])
    clusters = {ASSIGNMENTS: assignments, "model.npz": next(filter(Path.is_file, models), None)}
    return run_command(
        OutputFolder(out, "spine analyse"),
        parameters,
        stages=[replace(RAW_SPINES, plan=given.plan), standing_in(SPINE_CLUSTERS, clusters)],
        inputs=[table, assignments, metadata, dendrites],
        files=files_of(SPINE_ANALYSES, SPINE_TESTS, SPINE_RULES),
    )


def _expanded(paths: Sequence[Path], skip: Container[Path]) -> list[Path]:
    """A folder of dendrites' folders or files stands for all that it holds."""
    found = []
    for path in (path.resolve() if path.is_dir() else existing(path) for path in paths):
        inside = entries(path, skip)
        has_spines = any(mesh_suffix(entry) and _is_one_spine(entry) for entry in inside)
        found += inside if inside and not has_spines else [path]
    return list(dict.fromkeys(found))


def _is_one_spine(path: Path) -> bool:
    if mesh_suffix(path) not in SEVERAL_SUFFIXES:
        return True
    from neuromorph.io.meshes import may_hold_several  # Slow to import.

    return not may_hold_several(path)


def _attach_bases(dendrites: Dendrites, bases: Path | None, surfaces: Path | None) -> Path | None:
    """``bases`` is a folder of VRML files, the one dendrite's, or a table, which is returned."""
    if surfaces and not surfaces.is_dir():
        raise NeuromorphError(
            f"{surfaces} is not a folder. Give the folder of the dendrites' surfaces"
        )
    dendrites.attach(bases if bases and bases.is_dir() else None, surfaces)
    if bases is None or bases.is_dir():
        return None
    if not mesh_suffix(bases):
        columns = read_table(bases, BASE_COLUMNS, text=()).numbers
        if missing := [column for column in BASE_COLUMNS if column not in columns]:
            raise NeuromorphError(f"{bases.name}: it has no column {missing[0]}. Add it, in µm")
        return bases
    if len(dendrites.found) != 1:
        raise NeuromorphError(
            f"{bases.name} can hold the insertion points of one dendrite only. "
            "For several, give a folder with a file named after each"
        )
    next(iter(dendrites.found.values())).insertion_points = bases
    return None
