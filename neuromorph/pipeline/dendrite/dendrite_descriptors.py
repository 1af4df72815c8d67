"""Put each searched dendrite's length, spines and densities in one table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from neuromorph.dataset.manifest import BY_ITEM
from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.dendrite.columns import DENDRITE_QUANTITIES, with_classes
from neuromorph.errors import NotEnoughDataError
from neuromorph.geometry.copies import copy_doubt
from neuromorph.io.descriptor_store import EXPORT, STORE, table_of, write_export, write_store
from neuromorph.parameters import Parameters
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES
from neuromorph.pipeline.spine.spine_descriptors import SPINE_DESCRIPTORS
from neuromorph.pipeline.surface_files import copies_among
from neuromorph.verdict import Outcome, Verdict, standing_of
from neuromorph.workers.task import Task


def _plan(inputs: Inputs) -> Task:
    found = inputs.manifest(FOUND_SPINES)
    if not found.items:
        raise NotEnoughDataError(found.summary.skipped)
    measured = inputs.manifest(SPINE_DESCRIPTORS).standings
    repairs = inputs.manifest(REPAIRED_SPINES).items
    decided, lapsed = found.summary.decided, found.summary.lapsed
    copies = copies_among(found.items)
    rows = []
    for item, record in found.items.items():
        verdict, values = record.outcome.verdict, dict(record.outcome.values)
        values["spines"] = values.get("spines_found")
        if "density" in values and "found" in repairs[item].outcome.values:
            # Less those struck out, and with those that were marked by hand.
            tally = measured[item].values
            values["spines"] = tally.get("spines", values["spines"])
            values["density"] = values["spines"] / values["length"]
            values = with_classes(values, tally.get("classes", {}))
        if item in decided:
            values["decision"] = decided[item]
        if item in copies:
            verdict = Verdict.from_doubts([copy_doubt(copies[item]), verdict.reason])
        rows.append({"id": item, **vars(verdict), **values, "copy_of": copies.get(item, "")})
    return inputs.task(
        _tabulate, rows=rows, decided=decided, lapsed=lapsed, zarr=not inputs.standalone
    )


def _tabulate(
    out: Path,
    _: Parameters,
    *,
    rows: Sequence[Mapping[str, Any]],
    decided: Mapping[str, str],
    lapsed: Sequence[str],
    zarr: bool,
) -> Outcome:
    table = table_of(rows, DENDRITE_QUANTITIES)
    write_export(out, table, DENDRITE_QUANTITIES)
    if zarr:
        write_store(out, table, DENDRITE_QUANTITIES)
    densities = [
        row["density"] for row in rows if standing_of(row).is_included and "density" in row
    ]
    counts = {r["id"]: {n: r[n] for n in ("spines", "density")} for r in rows if "density" in r}
    return Outcome(
        values={BY_ITEM: counts} | ({"median_density": median(densities)} if densities else {}),
        flagged={r["id"]: Verdict(r["status"], r["reason"]) for r in rows if r["copy_of"]},
        decided=decided,
        lapsed=lapsed,
    )


DENDRITE_DESCRIPTORS = Stage(
    name="dendrite_descriptors",
    group="dendrites",
    description="Each dendrite's length, diameter and density of spines, as Zarr and as CSV.",
    version=3,
    plan=_plan,
    upstream=(FOUND_SPINES, REPAIRED_SPINES, SPINE_DESCRIPTORS),
    files=(EXPORT, STORE),
)
