"""Measure each dendrite's spines, and put all their rows in one table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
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
from neuromorph.pipeline.spine.raw_spines import RAW_SPINES
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES, stored_spines
from neuromorph.spine.columns import SPINE_QUANTITIES
from neuromorph.verdict import WORST_FIRST, Outcome, Verdict
from neuromorph.workers.parts import isolated


def _plan(inputs: Inputs) -> Plan:
    copies = by_dendrite(_copies(inputs.upstream[REPAIRED_SPINES.name].items))

    def plan_dendrite(name: str, record: Record) -> Work:
        index, meshes = stored_spines(inputs, name, record)
        return inputs.task(
            _describe,
            dendrite=name,
            index=index,
            meshes=meshes,
            copies=copies[name],
            are_found="found" in record.outcome.values,
        )

    def plan_table(records: Records) -> Work:
        parts = [inputs.path(SPINE_DESCRIPTORS, n) for r in records.values() for n in r.outputs]
        failed = {name: r.outcome.verdict.reason for name, r in records.items() if not r.outputs}
        return inputs.task(_tabulate, parts=parts, failed=failed, zarr=not inputs.standalone)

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
    are_found: bool,
) -> Outcome:
    from neuromorph.io.spine_store import read_spines
    from neuromorph.spine.measure import describe_spine

    rows: list[dict[str, Any]] = []
    for item, repaired in read_spines(index, meshes):
        spine = (
            repaired
            if isinstance(repaired, str)
            else isolated(item, describe_spine, repaired, parameters.spine_shape)
        )
        if isinstance(spine, str):
            rows.append({"id": item, "status": "failed", "reason": spine})
        else:
            original = copies.get(item.partition("/")[2], "")
            verdict = Verdict.from_doubts([copy_doubt(original), spine.verdict.reason])
            rows.append({"id": item, **vars(verdict), **spine.descriptors, "copy_of": original})
    save_rows(out / f"{dendrite}.rows.npz", table_of(rows, SPINE_QUANTITIES))
    ok = [row for row in rows if row["status"] == "ok"]
    values: dict[str, Any] = {"spines": len(rows), "spines_ok": len(ok)}
    for name in ("length", "volume") if ok else ():
        values[f"median_{name}"] = median(row[name] for row in ok)
    if are_found:
        values["found_classes"] = Counter(filter(None, (row.get("shape_class") for row in rows)))
    flagged = {r["id"]: Verdict(r["status"], r["reason"]) for r in rows if r["status"] != "ok"}
    return Outcome(values=values, flagged=flagged)


def _tabulate(
    out: Path, _: Parameters, *, parts: Sequence[Path], failed: Mapping[str, str], zarr: bool
) -> Outcome:
    """A dendrite that ``failed`` as a whole gets one row."""
    rows = [{"id": item, "status": "failed", "reason": why} for item, why in failed.items()]
    table = joined(table_of(rows, SPINE_QUANTITIES), parts)
    write_export(out, table, SPINE_QUANTITIES)
    if zarr:
        write_store(out, table, SPINE_QUANTITIES)
    statuses = table.text["status"]
    counts = {f"spines_{status}": statuses.count(status) for status in WORST_FIRST}
    return Outcome(values={"spines": len(statuses), **counts})


SPINE_DESCRIPTORS = Stage(
    name="spine_descriptors",
    group="spines",
    description="Each spine's 54 ring descriptors, head, neck and class, as Zarr and as CSV.",
    version=6,
    plan=_plan,
    upstream=(REPAIRED_SPINES,),
    parameters=("spine_shape",),
    unit="dendrite",
    files=(EXPORT, STORE, "{id}.rows.npz"),
)
SPINE_COHORT = Cohort("spine", RAW_SPINES, SPINE_DESCRIPTORS)
