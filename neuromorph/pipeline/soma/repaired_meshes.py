"""Repair each neuron."""

from pathlib import Path

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Stage, Work
from neuromorph.geometry.copies import signature_of
from neuromorph.io.numbers import on_one_line
from neuromorph.parameters import Parameters
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES
from neuromorph.units import Scale
from neuromorph.verdict import Outcome, Verdict


def _plan(inputs: Inputs) -> Plan:
    def plan_neuron(item: str, record: Record) -> Work:
        listed = record.outcome.values
        file = inputs.dataset.raw / listed["file"]
        return inputs.task(_repair, item=item, file=file, scale=listed["scale"])

    return Plan(inputs.each(RAW_MESHES, plan_neuron))


def _repair(out: Path, parameters: Parameters, *, item: str, file: Path, scale: Scale) -> Outcome:
    from neuromorph.io.meshes import read_with_doubts
    from neuromorph.io.ply import write_ply
    from neuromorph.soma.repair import repair_neuron

    raw, doubt, notes = read_with_doubts(file)
    neuron = repair_neuron(raw, parameters, scale=scale)
    mesh = neuron.mesh
    write_ply(out / f"{item}.ply", mesh.vertices, mesh.faces, {"patched": neuron.patched})
    values = {
        "removed_share": neuron.removed_share,
        "cropped": neuron.cropped,
        "scale": scale,
        "signature": signature_of(raw, scale),
        "occlusion_histogram": on_one_line(neuron.occlusion_histogram),
    }
    return Outcome(Verdict.from_doubts([doubt]), values, notes=notes)


REPAIRED_MESHES = Stage(
    name="repaired_meshes",
    group="neurons",
    description="Each neuron as a closed surface in µm, without its cavities and inner shells.",
    version=2,
    plan=_plan,
    upstream=(RAW_MESHES,),
    parameters=("soma_search", "repair"),
    unit="neuron",
    files=("{id}.ply",),
)
