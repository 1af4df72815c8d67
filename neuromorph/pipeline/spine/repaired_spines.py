"""Repair each dendrite's spines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Records, Stage, Work
from neuromorph.errors import NotEnoughDataError, some_of
from neuromorph.geometry.copies import landmarks_of, signature_of
from neuromorph.io.files import naming
from neuromorph.parameters import Parameters, SpineRepairParameters
from neuromorph.pipeline.decisions import (
    Holding,
    dendrite_geometry,
    given_to,
    spine_geometry,
    spine_words,
    tips_of,
)
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES, searched_files
from neuromorph.pipeline.spine.raw_spines import RAW_SPINES, DendriteInput, dendrite_input
from neuromorph.units import Scale
from neuromorph.verdict import Outcome, Verdict
from neuromorph.workers.parts import isolated

if TYPE_CHECKING:
    from trimesh import Trimesh

    from neuromorph.io.spine_store import Repairs
    from neuromorph.spine.dendrite import KnownBase

SPINE_INPUTS = (RAW_SPINES, FOUND_SPINES)


@dataclass
class _Spines:
    """Each spine's mesh or why it has none, in order, and by spine what goes with its file."""

    meshes: "dict[str, Trimesh | str]" = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    scales: dict[str, Scale] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def decisions_on_spines(inputs: Inputs, repairs: Records) -> tuple[Holding, Holding]:
    """On spines, and on dendrites, for a stage that has the ``SPINE_INPUTS`` upstream."""
    searches = inputs.upstream[FOUND_SPINES.name].items
    spines, dendrites = (given_to(inputs, RAW_SPINES, kind) for kind in ("spine", "dendrite"))
    return (
        Holding.of(spines, spine_geometry(searches, repairs)),
        Holding.of(dendrites, dendrite_geometry(searches, repairs)),
    )


def _plan(inputs: Inputs) -> Plan:
    tips = tips_of(decisions_on_spines(inputs, {})[0].held)

    def plan_dendrite(name: str, record: Record) -> Work:
        given = dendrite_input(inputs.dataset.raw, name, record.outcome.values)
        return inputs.task(_repair, **given)

    def plan_found(name: str, _: Record) -> Work:
        surface, cuts = searched_files(inputs.dataset.folder(FOUND_SPINES.name), name)
        return inputs.task(
            _repair_found, dendrite=name, surface=surface, cuts=cuts, tips=tips[name]
        )

    def plan_cohort(records: Records) -> Work:
        both = some_of(sorted(supplied.keys() & searched.keys()))
        note = f"the supplied spines of {both} are measured; those found give only the density"
        on_spines, on_dendrites = decisions_on_spines(inputs, records)
        return Outcome(
            notes=[note] if both else [],
            decided=spine_words(on_spines, on_dendrites, records, records),
            lapsed=on_dendrites.lapsed + on_spines.lapsed,
        )

    supplied, searched = (inputs.upstream[s.name].items for s in (RAW_SPINES, FOUND_SPINES))
    if not (supplied or searched):
        raise NotEnoughDataError("there are no spines in data/raw/spines, nor dendrites to search")
    planned = inputs.each(FOUND_SPINES, plan_found) if searched else {}
    planned |= inputs.each(RAW_SPINES, plan_dendrite) if supplied else {}
    return Plan(planned, plan_cohort)


def _repair_found(
    out: Path,
    parameters: Parameters,
    *,
    dendrite: str,
    surface: Path,
    cuts: Path,
    tips: Mapping[str, Sequence[float]],
) -> Outcome:
    """``tips`` mark the spines that the search missed."""
    from neuromorph.dendrite.found import repair_found
    from neuromorph.dendrite.missed import repair_missed
    from neuromorph.io.found_store import read_cuts, read_searched

    spines = {f"spine_{number}": spine for number, spine in enumerate(read_cuts(cuts))}
    repairs = {n: isolated(n, repair_found, s, parameters.spine_repair) for n, s in spines.items()}
    meshes = {name: spine.mesh for name, spine in spines.items()}
    if tips:
        marked = repair_missed(read_searched(surface, cuts), tips, parameters)
        for name, added in marked.items():
            if isinstance(added, str):
                repairs[name] = added
            else:
                repairs[name] = added[0]
                meshes[name] = added[0].mesh
    marks = {
        name: (signature_of(mesh, 1.0), landmarks_of(mesh, 1.0)) for name, mesh in meshes.items()
    }
    outcome = _stored(out, dendrite, repairs, marks)
    return replace(outcome, values={**outcome.values, "found": True})


def _repair(out: Path, parameters: Parameters, **given: Unpack[DendriteInput]) -> Outcome:
    from neuromorph.spine.repair import RepairedSpine, repair_spine

    dendrite, limits = given["dendrite"], parameters.spine_repair
    read = _read(given)
    meshes = read.meshes | dict(given["clashes"])
    if strangers := sorted({*given["bases"], *given["scales"]} - meshes.keys()):
        read.notes.append(f"{dendrite} has no spine for the base or scale of {some_of(strangers)}")
    bases = _known_bases(given, read.meshes, read.scales, limits)
    marks = {}

    def repair(name: str, mesh: "Trimesh") -> RepairedSpine:
        point, source = bases.get(name, (None, ""))
        spine = repair_spine(mesh, point, source, limits, read.scales[name])
        marks[name] = signature_of(mesh, read.scales[name]), landmarks_of(mesh, read.scales[name])
        return replace(spine, doubt=Verdict.from_doubts([read.doubts[name], spine.doubt]).reason)

    repairs = {
        name: mesh if isinstance(mesh, str) else isolated(name, repair, name, mesh)
        for name, mesh in meshes.items()
    }
    return replace(_stored(out, dendrite, repairs, marks), notes=read.notes)


def _stored(
    out: Path, dendrite: str, by_name: "Repairs", marks: Mapping[str, tuple[str, str]]
) -> Outcome:
    """``marks`` has each spine's signature and landmarks."""
    from neuromorph.io.spine_store import write_spines

    repairs = {f"{dendrite}/{name}": spine for name, spine in by_name.items()}
    write_spines(out, dendrite, repairs)
    # A spine's doubts go with it, and are flagged where it is measured.
    flagged = {
        i: Verdict("failed", spine) for i, spine in repairs.items() if isinstance(spine, str)
    }
    repaired = sum(not isinstance(spine, str) and bool(spine.repair) for spine in repairs.values())
    values = {
        "spines": len(repairs),
        "repaired": repaired,
        "signatures": {name: signature for name, (signature, _) in marks.items()},
        "landmarks": {name: landmarks for name, (_, landmarks) in marks.items()},
    }
    return Outcome(values=values, flagged=flagged)


def _read(given: DendriteInput) -> _Spines:
    """A file of several objects is several spines, wherever it lies."""
    from trimesh import Trimesh

    from neuromorph.io.meshes import read_contents
    from neuromorph.io.surfaces import Contents

    spines = _Spines()

    def objects_in(path: Path) -> dict[str, Contents]:
        with naming(path):
            contents = read_contents(path)
            spines.notes += contents.notes(path.name)
            return contents.objects()

    def surface_of(path: Path, contents: Contents) -> Trimesh:
        with naming(path):
            return Trimesh(*contents.whole(), process=False)

    def add(name: str, path: Path, contents: Contents, otherwise: Scale | str) -> None:
        scale = given["scales"].get(name, otherwise)
        if name in spines.meshes:
            spines.meshes[name] = f"{path.name} gives a second spine this id. Rename one"
        elif isinstance(scale, str):
            spines.meshes[name] = scale
        else:
            spines.meshes[name] = isolated(name, surface_of, path, contents)
            spines.doubts[name] = contents.doubt
            spines.scales[name] = scale

    if file := given["file"]:
        for name, contents in objects_in(file).items():
            add(name, file, contents, given["scale"])
    for stem, path in given["spines"]:
        objects = isolated(stem, objects_in, path)
        if isinstance(objects, str):
            spines.meshes[stem] = objects
            continue
        for name, contents in objects.items():
            own = stem if len(objects) == 1 else f"{stem}_{name}"
            add(own, path, contents, given["scales"].get(stem, given["scale"]))
        if len(objects) > 1:
            spines.notes.append(f"{path.name} holds {len(objects)} objects, each taken as a spine")
    return spines


def _known_bases(
    given: DendriteInput,
    meshes: "Mapping[str, Trimesh | str]",
    scales: Mapping[str, Scale],
    limits: SpineRepairParameters,
) -> "dict[str, KnownBase]":
    """A base in the table wins over one in the file of insertion points."""
    from neuromorph.io.meshes import read_with_doubts
    from neuromorph.io.vrml.shapes import read_insertion_points
    from neuromorph.spine.dendrite import check_insertion_points, in_micrometres, seek_bases

    points = {name: np.array(point) for name, point in given["bases"].items()}
    points_file, surface = given["insertion_points"], given["surface"]
    sound = {
        name: in_micrometres(mesh, scales[name])
        for name, mesh in meshes.items()
        if (points_file or surface) and not isinstance(mesh, str)
    }
    if points_file:
        with naming(points_file):
            listed = read_insertion_points(points_file) * given["scale"]
            check_insertion_points(listed, {name: sound.get(name) for name in meshes}, limits)
        points = dict(zip(meshes, listed, strict=True)) | points
    if surface and sound.keys() - points.keys():
        dendrite = in_micrometres(read_with_doubts(surface)[0], given["scale"])
        return seek_bases(sound, points, dendrite)
    return seek_bases(sound, points, None)


REPAIRED_SPINES = Stage(
    name="repaired_spines",
    group="spines",
    description="Each dendrite's supplied or found spines, closed, whole, and with their bases.",
    version=6,
    plan=_plan,
    upstream=SPINE_INPUTS,
    reads_curated=True,
    parameters=("spine_files", "spine_search", "spine_repair"),
    unit="dendrite",
    files=("{id}.ply", "{id}.spines.json"),
)


def stored_spines(inputs: Inputs, dendrite: str, record: Record) -> tuple[Path, Path | None]:
    """Where a dendrite's index is, and its meshes unless every spine failed."""
    meshes, index = (name.format(id=dendrite) for name in REPAIRED_SPINES.files)
    stored = inputs.path(REPAIRED_SPINES, meshes) if meshes in record.outputs else None
    return inputs.path(REPAIRED_SPINES, index), stored
