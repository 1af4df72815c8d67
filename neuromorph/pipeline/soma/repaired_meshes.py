"""Repair each neuron."""

from pathlib import Path
from typing import Unpack

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Stage, Work
from neuromorph.geometry.copies import signature_of
from neuromorph.io.numbers import on_one_line
from neuromorph.parameters import Parameters
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES
from neuromorph.pipeline.surface_files import SurfaceFile, read_surface, surface_file
from neuromorph.verdict import Outcome


def _plan(inputs: Inputs) -> Plan:
    def plan_neuron(item: str, record: Record) -> Work:
        return inputs.task(_repair, item=item, **surface_file(inputs, record.outcome.values))

    return Plan(inputs.each(RAW_MESHES, plan_neuron))


def _repair(
    out: Path, parameters: Parameters, *, item: str, **given: Unpack[SurfaceFile]
) -> Outcome:
    from neuromorph.io.ply import write_ply
    from neuromorph.soma.repair import repair_neuron

    raw, scale, doubt, notes = read_surface(given)
    neuron = repair_neuron(raw, parameters, scale=scale)
    mesh = neuron.mesh
    write_ply(out / f"{item}.ply", mesh.vertices, mesh.faces, {"patched": neuron.patched})
    values = {
        "removed_share": neuron.removed_share,
        "cropped": neuron.cropped,
        "rebuilt": neuron.rebuilt,
        "doubt": doubt,  # The soma is flagged for it.
        "scale": scale,
        "signature": signature_of(raw, scale),
        "occlusion_histogram": on_one_line(neuron.occlusion_histogram),
    }
    return Outcome(values=values, notes=notes)


REPAIRED_MESHES = Stage(
    name="repaired_meshes",
    group="neurons",
    description="Each neuron as a closed surface in µm, without its cavities and inner shells.",
    version=3,
    plan=_plan,
    upstream=(RAW_MESHES,),
    parameters=("soma_search", "repair"),
    unit="neuron",
    files=("{id}.ply",),
)
