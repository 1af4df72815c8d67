"""Measure one dendrite's spines, and put all dendrites' rows in one table."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from neuromorph.errors import NeuromorphError
from neuromorph.io.spine_store import read_spines, write_spines
from neuromorph.io.tables import csv_lines, write_csv
from neuromorph.io.zarr_store import add_zarr
from neuromorph.jobs.spine_repair import DendriteInput, repair_each
from neuromorph.parameters import Parameters
from neuromorph.spine.columns import SPINE_COLUMNS, SPINE_QUANTITIES
from neuromorph.spine.measure import describe_spine
from neuromorph.spine.repair import RepairedSpine
from neuromorph.verdict import WORST_FIRST, Outcome, Verdict


def describe(
    out: Path, parameters: Parameters, dendrite: str, index: Path, meshes: Path | None
) -> Outcome:
    """Write ``<dendrite>.rows.csv``."""
    rows, outcome = _measured(read_spines(index, meshes), parameters)
    write_csv(out / f"{dendrite}.rows.csv", rows, SPINE_COLUMNS)
    return outcome


def repair_and_describe(out: Path, parameters: Parameters, **arguments: Any) -> Outcome:
    """Write the repaired spines, and return their ``ids`` and their rows as ``lines`` of CSV."""
    given, notes = DendriteInput(**arguments), list[str]()
    repairs = dict(repair_each(given, parameters.spine_repair, notes))
    write_spines(out, given.dendrite, repairs)
    rows, outcome = _measured(repairs.items(), parameters)
    values = {"ids": list(repairs), "lines": csv_lines(rows, SPINE_COLUMNS)}
    return replace(outcome, values=values, notes=notes)


def tabulate(out: Path, _: Parameters, parts: Sequence[Path], failed: Mapping[str, str]) -> Outcome:
    """Write all spines' descriptors. A dendrite that ``failed`` as a whole gets one row."""
    rows = ({"id": item, "status": "failed", "reason": why} for item, why in failed.items())
    write_csv(out / "descriptors.csv", rows, SPINE_COLUMNS)
    with (out / "descriptors.csv").open("ab") as whole:
        for path in parts:
            with path.open("rb") as part:
                part.readline()
                shutil.copyfileobj(part, whole)
    table = add_zarr(out, SPINE_QUANTITIES)
    statuses = table.text["status"]
    counts = {f"spines_{status}": statuses.count(status) for status in WORST_FIRST}
    return Outcome(values={"spines": len(statuses), **counts})


def _measured(
    repairs: Iterable[tuple[str, RepairedSpine | str]], parameters: Parameters
) -> tuple[list[dict[str, Any]], Outcome]:
    rows: list[dict[str, Any]] = []
    flagged = {}
    for item, repaired in repairs:
        try:
            if isinstance(repaired, str):
                raise NeuromorphError(repaired)
            spine = describe_spine(repaired, parameters.spine_shape)
            verdict, descriptors = spine.verdict, spine.descriptors
        except NeuromorphError as error:
            verdict, descriptors = Verdict("failed", str(error)), {}
        rows.append({"id": item, **vars(verdict), **descriptors})
        if verdict.status != "ok":
            flagged[item] = verdict
    ok = [row for row in rows if row["status"] == "ok"]
    medians = {
        f"median_{name}": median(row[name] for row in ok) for name in ("length", "volume") if ok
    }
    return rows, Outcome(
        values={"spines": len(rows), "spines_ok": len(ok), **medians}, flagged=flagged
    )
