"""Put each searched dendrite's length, spines and densities in one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.dendrite.columns import DENDRITE_QUANTITIES, with_classes
from neuromorph.errors import NotEnoughDataError
from neuromorph.geometry.copies import copy_doubt, find_copies
from neuromorph.io.descriptor_store import EXPORT, STORE, table_of, write_export, write_store
from neuromorph.parameters import Parameters
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES
from neuromorph.pipeline.spine.spine_descriptors import SPINE_DESCRIPTORS
from neuromorph.verdict import Outcome, Verdict
from neuromorph.workers.task import Task


def _plan(inputs: Inputs) -> Task:
    found = inputs.manifest(FOUND_SPINES)
    if not found.items:
        raise NotEnoughDataError(found.summary.skipped)
    measured = inputs.manifest(SPINE_DESCRIPTORS).items
    copies = find_copies(
        {i: r.outcome.values["signature"] for i, r in found.items.items() if r.outputs}
    )
    rows = []
    for item, record in found.items.items():
        verdict, values = record.outcome.verdict, dict(record.outcome.values)
        values["spines"] = values.get("spines_found")
        if (classes := measured[item].outcome.values.get("found_classes")) is not None:
            values = with_classes(values, classes)
        if item in copies:
            verdict = Verdict.from_doubts([copy_doubt(copies[item]), verdict.reason])
        rows.append({"id": item, **vars(verdict), **values, "copy_of": copies.get(item, "")})
    return inputs.task(_tabulate, rows=rows, zarr=not inputs.standalone)


def _tabulate(
    out: Path, _: Parameters, *, rows: Sequence[Mapping[str, Any]], zarr: bool
) -> Outcome:
    table = table_of(rows, DENDRITE_QUANTITIES)
    write_export(out, table, DENDRITE_QUANTITIES)
    if zarr:
        write_store(out, table, DENDRITE_QUANTITIES)
    densities = [row["density"] for row in rows if row["status"] == "ok"]
    return Outcome(
        values={"median_density": median(densities)} if densities else {},
        flagged={r["id"]: Verdict(r["status"], r["reason"]) for r in rows if r["copy_of"]},
    )


DENDRITE_DESCRIPTORS = Stage(
    name="dendrite_descriptors",
    group="dendrites",
    description="Each dendrite's length, diameter and density of spines, as Zarr and as CSV.",
    version=1,
    plan=_plan,
    upstream=(FOUND_SPINES, SPINE_DESCRIPTORS),
    files=(EXPORT, STORE),
)
