"""The spines' counts and medians, as they stand after people's decisions."""

from collections import Counter, defaultdict
from itertools import compress
from typing import Any

import numpy as np

from neuromorph.dataset.manifest import BY_ITEM
from neuromorph.io.tables import Table
from neuromorph.spine.columns import REPAIRS
from neuromorph.verdict import Verdict, counted, standing_of


def tally_spines(table: Table) -> dict[str, Any]:
    """For the cohort, and for each dendrite. A spine that is struck out is none of ``spines``."""
    keys = ("status", "reason", "decision")
    cells = zip(*(table.text[key] for key in keys), strict=True)
    standings = [standing_of(dict(zip(keys, row, strict=True))) for row in cells]
    statuses = Counter(verdict.status for verdict in standings)
    rows_of = defaultdict(list)
    for row, item in enumerate(table.ids):
        if "/" in item:
            rows_of[item.partition("/")[0]].append(row)
    is_spine = [verdict.status != "struck" for verdict in standings]
    sources, repairs = (list(compress(table.text[n], is_spine)) for n in ("base_source", "repair"))
    return {
        "spines": len(standings) - statuses["struck"],
        **{f"spines_{status}": count for status, count in counted(statuses).items()},
        "base_sources": Counter(filter(None, sources)),
        "repairs": {done: sum(done in cell for cell in repairs) for done in REPAIRS},
        BY_ITEM: {name: _of_dendrite(table, standings, rows) for name, rows in rows_of.items()},
    }


def _of_dendrite(table: Table, standings: list[Verdict], rows: list[int]) -> dict[str, Any]:
    """A mark that gave no spine is not counted."""
    text = table.text
    real = [
        row
        for row in rows
        if standings[row].status != "struck"
        and not (text["status"][row] == "failed" and "spine" in text["by_hand"][row])
    ]
    included = [row for row in real if standings[row].is_included]
    values: dict[str, Any] = {
        "spines": len(real),
        "spines_ok": len(included),
        "classes": Counter(filter(None, (text["shape_class"][row] for row in real))),
    }
    for name in ("length", "volume") if included else ():
        values[f"median_{name}"] = float(np.median(table.numbers[name][included]))
    return values
