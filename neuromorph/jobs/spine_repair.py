"""Repair one dendrite's spines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.files import naming
from neuromorph.io.meshes import read_contents, read_with_doubts
from neuromorph.io.spine_store import write_spines
from neuromorph.io.vrml.shapes import read_insertion_points
from neuromorph.parameters import Parameters, SpineRepairParameters
from neuromorph.spine.dendrite import bases_on_dendrite, check_insertion_points
from neuromorph.spine.measure import DENDRITE_SURFACE, INSERTION_POINT
from neuromorph.spine.repair import RepairedSpine, repair_spine
from neuromorph.verdict import Outcome, Verdict


@dataclass(frozen=True)
class DendriteInput:
    """As ``io.dendrites.Dendrites.arguments`` gives it.

    ``bases`` are in µm, files at their scale.
    """

    dendrite: str
    spines: Sequence[tuple[str, Path]]
    vrml: Path | None
    clashes: Mapping[str, str]
    insertion_points: Path | None
    surface: Path | None
    bases: Mapping[str, Sequence[float]]
    scales: Mapping[str, float]
    scale: float


def repair(out: Path, parameters: Parameters, **arguments: Any) -> Outcome:
    """Write ``<dendrite>.ply`` and its index."""
    given, notes = DendriteInput(**arguments), list[str]()
    repairs = dict(repair_each(given, parameters.spine_repair, notes))
    write_spines(out, given.dendrite, repairs)
    flagged = {
        item: Verdict("failed", spine) if isinstance(spine, str) else Verdict("review", spine.doubt)
        for item, spine in repairs.items()
        if isinstance(spine, str) or spine.doubt
    }
    repaired = sum(not isinstance(spine, str) and bool(spine.repair) for spine in repairs.values())
    return Outcome(
        values={"spines": len(repairs), "repaired": repaired}, flagged=flagged, notes=notes
    )


def repair_each(
    given: DendriteInput, parameters: SpineRepairParameters, notes: list[str]
) -> Iterator[tuple[str, RepairedSpine | str]]:
    """Each spine's id with the spine or why it failed. Adds to ``notes``."""
    meshes, doubts, failures = _read(given, notes)
    if strangers := sorted({*given.bases, *given.scales} - {*doubts, *given.clashes}):
        notes.append(f"{given.dendrite} has no spine for the base or scale of {some_of(strangers)}")
    points = _base_points(given, meshes, list(doubts), parameters)
    for name in [*doubts, *given.clashes]:
        item = f"{given.dendrite}/{name}"
        if name not in meshes:
            yield item, failures[name]
            continue
        point, source = points.get(name, (None, ""))
        try:
            spine = repair_spine(
                meshes[name], point, source, parameters, given.scales.get(name, given.scale)
            )
        except NeuromorphError as error:
            yield item, str(error)
        else:
            yield (
                item,
                replace(spine, doubt=Verdict.from_doubts([doubts[name], spine.doubt]).reason),
            )


def _read(
    given: DendriteInput, notes: list[str]
) -> tuple[dict[str, Trimesh], dict[str, str], dict[str, str]]:
    """The meshes that could be read; every spine's doubt, in order; and the failures."""
    meshes, doubts, failures = {}, {}, dict(given.clashes)
    if given.vrml:
        with naming(given.vrml):
            contents = read_contents(given.vrml)
            for number, part in enumerate(contents.require_parts()):
                meshes[f"spine_{number}"] = Trimesh(*part, process=False)
        notes += contents.notes(given.vrml.name)
        doubts = dict.fromkeys(meshes, contents.doubt)
    for name, path in given.spines:
        try:
            meshes[name], doubts[name], more = read_with_doubts(path)
            notes += more
        except NeuromorphError as error:
            doubts[name], failures[name] = "", str(error)
    return meshes, doubts, failures


def _base_points(
    given: DendriteInput,
    meshes: Mapping[str, Trimesh],
    order: list[str],
    parameters: SpineRepairParameters,
) -> dict[str, tuple[Floats, str]]:
    """Each spine's base in µm and its source: the table, else the points' file, else the
    surface.
    """

    def scaled(mesh: Trimesh, scale: float) -> Trimesh:
        return Trimesh(mesh.vertices * scale, mesh.faces, process=False)

    found = {name: (np.array(point), INSERTION_POINT) for name, point in given.bases.items()}
    if not given.insertion_points and not given.surface:
        return found
    sound = {
        name: scaled(mesh, given.scales.get(name, given.scale))
        for name, mesh in meshes.items()
        if np.isfinite(mesh.vertices).all()
    }
    if given.insertion_points:
        with naming(given.insertion_points):
            points = read_insertion_points(given.insertion_points) * given.scale
            check_insertion_points(points, {name: sound.get(name) for name in order}, parameters)
        found = {name: (p, INSERTION_POINT) for name, p in zip(order, points, strict=True)} | found
    if given.surface and (rest := [name for name in sound if name not in found]):
        surface = scaled(read_with_doubts(given.surface)[0], given.scale)
        bases = zip(rest, bases_on_dendrite([sound[name] for name in rest], surface), strict=True)
        found |= {name: (point, DENDRITE_SURFACE) for name, point in bases if point is not None}
    return found
