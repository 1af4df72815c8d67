"""Trace each dendrite, and find its spines."""

from pathlib import Path
from typing import Unpack

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Records, Stage, Work
from neuromorph.geometry.copies import signature_of
from neuromorph.io.files import naming
from neuromorph.parameters import Parameters
from neuromorph.pipeline.decisions import Holding, dendrite_geometry, given_to
from neuromorph.pipeline.dendrite.raw_dendrites import RAW_DENDRITES
from neuromorph.pipeline.surface_files import SurfaceFile, read_surface, surface_file
from neuromorph.verdict import Outcome, Verdict

CUTS = "{id}.cuts.npz"


def _plan(inputs: Inputs) -> Plan:
    def plan_dendrite(item: str, record: Record) -> Work:
        return inputs.task(_find, item=item, **surface_file(inputs, record.outcome.values))

    def plan_cohort(records: Records) -> Work:
        given = given_to(inputs, RAW_DENDRITES, "dendrite")
        decisions = Holding.of(given, dendrite_geometry(records, {}))
        return Outcome(decided=decisions.words, lapsed=decisions.lapsed)

    return Plan(inputs.each(RAW_DENDRITES, plan_dendrite), plan_cohort)


def _find(out: Path, parameters: Parameters, *, item: str, **given: Unpack[SurfaceFile]) -> Outcome:
    from neuromorph.dendrite.search import search_dendrite
    from neuromorph.io.found_store import write_cuts, write_swc
    from neuromorph.io.ply import write_ply
    from neuromorph.report.dendrite_preview import numbered_spines

    mesh, scale, doubt, notes = read_surface(given)
    with naming(given["file"]):
        found = search_dendrite(mesh, parameters, scale)
    del mesh
    surface = found.surface
    labels = {"spine": found.spine_of_face}
    write_ply(out / f"{item}.ply", surface.vertices, surface.faces, face_labels=labels)
    write_swc(out / f"{item}.swc", found.centreline)
    write_cuts(out / CUTS.format(id=item), found)
    numbered_spines(found).save(out / f"{item}.png", compress_level=3)
    # Not as `spines`, which are counted by status once they are measured.
    values = {"spines_found" if n == "spines" else n: v for n, v in found.measures.items()}
    verdict = Verdict.from_doubts([doubt, found.verdict.reason])
    return Outcome(verdict, {**values, "signature": signature_of(surface, 1.0)}, notes=notes)


FOUND_SPINES = Stage(
    name="found_spines",
    group="dendrites",
    description="Each dendrite's centreline, its surface labelled by spine, and a picture of both.",
    version=3,
    plan=_plan,
    upstream=(RAW_DENDRITES,),
    parameters=("soma_search", "spine_search"),
    reads_curated=True,
    unit="dendrite",
    files=("{id}.ply", "{id}.swc", "{id}.png", CUTS),
)


def searched_files(folder: Path, dendrite: str) -> tuple[Path, Path]:
    """A dendrite's labelled surface and its cuts, in this asset's folder."""
    return folder / f"{dendrite}.ply", folder / CUTS.format(id=dendrite)
