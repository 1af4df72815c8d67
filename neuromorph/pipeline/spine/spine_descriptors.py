"""Measure each dendrite's spines, and put all their rows in one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Records, Stage, Work
from neuromorph.geometry.copies import copy_doubt, find_copies, find_recuts
from neuromorph.io.dendrites import by_dendrite
from neuromorph.io.descriptor_store import (
    EXPORT,
    STORE,
    joined,
    save_rows,
    table_of,
    write_export,
    write_store,
)
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cohort import Cohort
from neuromorph.pipeline.decisions import bases_of, spine_words
from neuromorph.pipeline.spine.raw_spines import RAW_SPINES
from neuromorph.pipeline.spine.repaired_spines import (
    REPAIRED_SPINES,
    SPINE_INPUTS,
    decisions_on_spines,
    stored_spines,
)
from neuromorph.pipeline.spine.tally import tally_spines
from neuromorph.spine.columns import SPINE_QUANTITIES
from neuromorph.verdict import Outcome, Verdict
from neuromorph.workers.parts import isolated


def _plan(inputs: Inputs) -> Plan:
    repairs = inputs.upstream[REPAIRED_SPINES.name].items
    copies = by_dendrite(_copies(repairs))
    on_spines, on_dendrites = decisions_on_spines(inputs, repairs)
    bases = bases_of(on_spines.held)

    def plan_dendrite(name: str, record: Record) -> Work:
        index, meshes = stored_spines(inputs, name, record)
        return inputs.task(
            _describe,
            dendrite=name,
            index=index,
            meshes=meshes,
            copies=copies[name],
            bases=bases[name],
        )

    def plan_table(records: Records) -> Work:
        parts = [inputs.path(SPINE_DESCRIPTORS, n) for r in records.values() for n in r.outputs]
        failed = {name: r.outcome.verdict.reason for name, r in records.items() if not r.outputs}
        is_modelled = not inputs.file(RAW_SPINES, "descriptors")
        held = on_spines.held.items()
        return inputs.task(
            _tabulate,
            parts=parts,
            failed=failed,
            decided=spine_words(on_spines, on_dendrites, repairs, records),
            lapsed=on_dendrites.lapsed + on_spines.lapsed,
            edits={item: made.edits for item, made in held if made.edits},
            classes={item: made.shape_class for item, made in held if made.shape_class},
            notes=on_spines.notes("spine") + on_dendrites.notes("dendrite") if is_modelled else [],
            zarr=not inputs.standalone,
        )

    return Plan(inputs.each(REPAIRED_SPINES, plan_dendrite), plan_table)


def _copies(repairs: Records) -> dict[str, str]:
    """The original of each copy, and of each found spine that was supplied under another id."""

    def of_spines(key: str, are_found: tuple[bool, ...]) -> dict[str, str]:
        return {
            f"{dendrite}/{spine}": value
            for dendrite, record in repairs.items()
            if ("found" in record.outcome.values) in are_found
            for spine, value in record.outcome.values.get(key, {}).items()
        }

    copies = find_copies(of_spines("signatures", (False, True)))
    if found := of_spines("landmarks", (True,)):
        supplied = {i: m for i, m in of_spines("landmarks", (False,)).items() if i not in copies}
        copies |= find_recuts(found, supplied)
    return copies


def _describe(
    out: Path,
    parameters: Parameters,
    *,
    dendrite: str,
    index: Path,
    meshes: Path | None,
    copies: Mapping[str, str],
    bases: Mapping[str, Sequence[float]],
) -> Outcome:
    """``bases`` are those that were placed by hand."""
    from neuromorph.io.spine_store import StoredSpines
    from neuromorph.spine.measure import describe_on_base

    rows: list[dict[str, Any]] = []
    blurred = 0
    for item, repaired in StoredSpines(index, meshes).items():
        name = item.partition("/")[2]
        spine = (
            repaired
            if isinstance(repaired, str)
            else isolated(item, describe_on_base, repaired, bases.get(name), parameters)
        )
        if isinstance(spine, str):
            rows.append({"id": item, "status": "failed", "reason": spine})
        else:
            original = copies.get(name, "")
            verdict = Verdict.from_doubts([copy_doubt(original), spine.verdict.reason])
            rows.append({"id": item, **vars(verdict), **spine.descriptors, "copy_of": original})
            blurred += spine.landmarks.is_blurred
    save_rows(out / f"{dendrite}.rows.npz", table_of(rows, SPINE_QUANTITIES))
    flagged = {r["id"]: Verdict(r["status"], r["reason"]) for r in rows if r["status"] != "ok"}
    return Outcome(values={"spines": len(rows), "blurred": blurred}, flagged=flagged)


def _tabulate(
    out: Path,
    _: Parameters,
    *,
    parts: Sequence[Path],
    failed: Mapping[str, str],
    decided: Mapping[str, str],
    lapsed: Sequence[str],
    edits: Mapping[str, Sequence[str]],
    classes: Mapping[str, str],
    notes: Sequence[str],
    zarr: bool,
) -> Outcome:
    """A dendrite that ``failed`` as a whole gets one row."""
    rows = [{"id": item, "status": "failed", "reason": why} for item, why in failed.items()]
    table = joined(table_of(rows, SPINE_QUANTITIES), parts)
    for row, item in enumerate(table.ids):
        table.text["decision"][row] = decided.get(item, "")
        table.text["by_hand"][row] = ", ".join(edits.get(item, ()))
        if item in classes and table.text["shape_class"][row]:
            table.text["shape_class"][row] = classes[item]
    write_export(out, table, SPINE_QUANTITIES)
    if zarr:
        write_store(out, table, SPINE_QUANTITIES)
    return Outcome(values=tally_spines(table), notes=notes, decided=decided, lapsed=lapsed)


SPINE_DESCRIPTORS = Stage(
    name="spine_descriptors",
    group="spines",
    description="Each spine's 54 ring descriptors, head, neck and class, as Zarr and as CSV.",
    version=8,
    plan=_plan,
    upstream=(*SPINE_INPUTS, REPAIRED_SPINES),
    parameters=("spine_repair", "spine_shape"),
    reads_curated=True,
    unit="dendrite",
    files=(EXPORT, STORE, "{id}.rows.npz"),
)
SPINE_COHORT = Cohort("spine", RAW_SPINES, SPINE_DESCRIPTORS)
