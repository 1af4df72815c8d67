"""Cut the soma out of each repaired neuron."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, fields
from pathlib import Path
from statistics import median
from typing import Any

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Records, Stage, Work, rows_of
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.copies import copy_doubt, signature_of
from neuromorph.io.numbers import on_one_line
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.decisions import Holding, given_to, soma_geometry
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.pipeline.surface_files import copies_among
from neuromorph.quantity import DECISION_QUANTITIES
from neuromorph.soma.evidence import CutEvidence
from neuromorph.units import Scale
from neuromorph.verdict import Outcome, Verdict, standing_of

APICAL = ("apical_x", "apical_y", "apical_z")
SOMA_INPUTS = (RAW_MESHES, REPAIRED_MESHES)


def decisions_on_somas(inputs: Inputs, cuts: Records) -> Holding:
    """For a stage that has the ``SOMA_INPUTS`` upstream."""
    repairs = inputs.upstream[REPAIRED_MESHES.name].items
    return Holding.of(given_to(inputs, RAW_MESHES, "soma"), soma_geometry(repairs, cuts))


def decided_rows(records: Records, decisions: Holding) -> list[dict[str, Any]]:
    """A table row for each soma, with what a person has decided."""
    rows = rows_of(records)
    for row in rows:
        if made := decisions.held.get(str(row["id"])):
            row.update(decision=made.decision, by_hand=", ".join(made.edits))
    return rows


def _plan(inputs: Inputs) -> Plan:
    copies = copies_among(inputs.upstream[REPAIRED_MESHES.name].items)
    by_hand = {i: made.cut for i, made in decisions_on_somas(inputs, {}).held.items() if made.cut}

    def plan_neuron(item: str, record: Record) -> Work:
        hand_cut = inputs.dataset.cuts / by_hand[item] if item in by_hand else None
        if hand_cut and not hand_cut.is_file():
            lost = f"its cut {inputs.dataset.place(hand_cut)} is missing. Restore it from git"
            return Outcome(Verdict("failed", lost))
        return inputs.task(
            _cut,
            item=item,
            file=inputs.path(REPAIRED_MESHES, f"{item}.ply"),
            removed_share=record.outcome.values["removed_share"],
            scale=record.outcome.values["scale"],
            doubt=record.outcome.values["doubt"],
            copy_of=copies.get(item, ""),
            hand_cut=hand_cut,
        )

    def plan_table(records: Records) -> Work:
        decisions = decisions_on_somas(inputs, records)
        rows = decided_rows(records, decisions)
        return inputs.task(_tabulate, rows=rows, decided=decisions.words, lapsed=decisions.lapsed)

    return Plan(inputs.each(REPAIRED_MESHES, plan_neuron), plan_table)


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
    hand_cut: Path | None,
) -> Outcome:
    from neuromorph.io.meshes import read_mesh
    from neuromorph.io.ply import read_labelled_ply, write_ply
    from neuromorph.soma.by_hand import closed_cut
    from neuromorph.soma.cut import segment_soma
    from neuromorph.soma.repair import RepairedNeuron

    surface, labels = read_labelled_ply(file)
    neuron = RepairedNeuron(surface, labels["patched"] > 0, removed_share)
    doubts = [copy_doubt(copy_of), doubt]
    values: dict[str, Any] = dict.fromkeys(APICAL)
    # A cut by hand still takes the apical direction from ours, if there is one.
    with suppress(NeuromorphError) if hand_cut else nullcontext():
        ours = segment_soma(neuron, parameters, scale=scale)
        if ours.apical_direction is not None:
            values.update(zip(APICAL, ours.apical_direction.tolist(), strict=True))
    if hand_cut:
        mesh, made_up = closed_cut(read_mesh(hand_cut), surface)
        values |= {"volume": float(mesh.volume), "area": float(mesh.area)}
    else:
        mesh, made_up = ours.mesh, ours.made_up
        values |= asdict(ours.evidence)
        values["diameter_histogram"] = on_one_line(ours.diameter_histogram)
        doubts.append(ours.verdict.reason)
    write_ply(out / f"{item}.ply", mesh.vertices, mesh.faces, {"made_up": made_up})
    values |= {"copy_of": copy_of, "signature": signature_of(mesh, 1.0)}
    return Outcome(Verdict.from_doubts(doubts), values)


def _tabulate(
    out: Path,
    _: Parameters,
    *,
    rows: Sequence[Mapping[str, Any]],
    decided: Mapping[str, str],
    lapsed: Sequence[str],
) -> Outcome:
    evidence = [field.name for field in fields(CutEvidence)]
    # The apical direction keeps its place among the columns.
    place = evidence.index("flat_share")
    columns = ["id", "status", "reason", *evidence[:place], *APICAL, *evidence[place:]]
    write_csv(out / "somas.csv", rows, [*columns, *DECISION_QUANTITIES])
    volumes = [row["volume"] for row in rows if standing_of(row).is_included]
    values = {"median_volume": median(volumes)} if volumes else {}
    return Outcome(values=values, decided=decided, lapsed=lapsed)


SOMAS = Stage(
    name="somas",
    group="neurons",
    description="Each neuron's closed soma, with a verdict on the cut and the evidence for it.",
    version=5,
    plan=_plan,
    upstream=SOMA_INPUTS,
    reads_curated=True,
    parameters=("soma_search", "soma_cut"),
    unit="neuron",
    files=("somas.csv", "{id}.ply"),
)
