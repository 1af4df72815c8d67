"""Cut the soma out of each repaired neuron."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from statistics import median
from typing import Any

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Stage, Work, rows_of
from neuromorph.geometry.copies import copy_doubt, find_copies
from neuromorph.io.numbers import on_one_line
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.soma.evidence import CutEvidence
from neuromorph.units import Scale
from neuromorph.verdict import Outcome, Verdict

APICAL = ("apical_x", "apical_y", "apical_z")


def _plan(inputs: Inputs) -> Plan:
    repairs = inputs.upstream[REPAIRED_MESHES.name].items.items()
    copies = find_copies({i: r.outcome.values["signature"] for i, r in repairs if r.outputs})

    def plan_neuron(item: str, record: Record) -> Work:
        return inputs.task(
            _cut,
            item=item,
            file=inputs.path(REPAIRED_MESHES, f"{item}.ply"),
            removed_share=record.outcome.values["removed_share"],
            scale=record.outcome.values["scale"],
            doubt=record.outcome.verdict.reason,
            copy_of=copies.get(item, ""),
        )

    neurons = inputs.each(REPAIRED_MESHES, plan_neuron)
    return Plan(neurons, lambda records: inputs.task(_tabulate, rows=rows_of(records)))


def _cut(
    out: Path,
    parameters: Parameters,
    *,
    item: str,
    file: Path,
    removed_share: float,
    scale: Scale,
    doubt: str,
    copy_of: str,
) -> Outcome:
    from neuromorph.io.ply import read_labelled_ply, write_ply
    from neuromorph.soma.cut import segment_soma
    from neuromorph.soma.repair import RepairedNeuron

    mesh, labels = read_labelled_ply(file)
    neuron = RepairedNeuron(mesh, labels["patched"] > 0, removed_share)
    soma = segment_soma(neuron, parameters, scale=scale)
    write_ply(out / f"{item}.ply", soma.mesh.vertices, soma.mesh.faces, {"made_up": soma.made_up})
    apical = [None] * 3 if soma.apical_direction is None else soma.apical_direction.tolist()
    values = asdict(soma.evidence) | dict(zip(APICAL, apical, strict=True))
    values["diameter_histogram"] = on_one_line(soma.diameter_histogram)
    doubts = [copy_doubt(copy_of), doubt, soma.verdict.reason]
    return Outcome(Verdict.from_doubts(doubts), values | {"copy_of": copy_of})


def _tabulate(out: Path, _: Parameters, *, rows: Sequence[Mapping[str, Any]]) -> Outcome:
    evidence = [field.name for field in fields(CutEvidence)]
    # The apical direction keeps its place among the columns.
    place = evidence.index("flat_share")
    columns = ["id", "status", "reason", *evidence[:place], *APICAL, *evidence[place:]]
    write_csv(out / "somas.csv", rows, columns)
    volumes = [row["volume"] for row in rows if row["status"] == "ok"]
    return Outcome(values={"median_volume": median(volumes)} if volumes else {})


SOMAS = Stage(
    name="somas",
    group="neurons",
    description="Each neuron's closed soma, with a verdict on the cut and the evidence for it.",
    version=3,
    plan=_plan,
    upstream=(REPAIRED_MESHES,),
    parameters=("soma_search", "soma_cut"),
    unit="neuron",
    files=("somas.csv", "{id}.ply"),
)
