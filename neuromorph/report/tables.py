"""The report's tables, with plain headings, units, and the meaning of each code."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from neuromorph.quantity import TEXT, Quantity, flat_columns
from neuromorph.report.effects import by_contrast, effect_of, replicates_of
from neuromorph.report.findings import descriptors_that_differ
from neuromorph.report.record import Row, RunRecord
from neuromorph.report.wording import heading, plain_name, plain_number, plain_p
from neuromorph.soma.columns import GLOBAL_DESCRIPTORS, ray_graph_quantities
from neuromorph.soma.network import NEXT
from neuromorph.spine.columns import PUBLISHED

_MOST_SECTIONS = 30
_SLICE = ray_graph_quantities(_MOST_SECTIONS) | ray_graph_quantities(_MOST_SECTIONS, published=True)
_OF_SOMAS = flat_columns(_SLICE) | GLOBAL_DESCRIPTORS
_OF_SPINES = flat_columns(PUBLISHED)

Columns = Mapping[str, str | Callable[[Row], object]]
"""By heading, a column's name or a function of the row."""


@dataclass(frozen=True)
class Table:
    """Text, ready to be shown."""

    headings: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, rows: Iterable[Row], columns: Columns) -> "Table":
        """Numbers get three digits."""
        cells = [
            [plain_number(row[c] if isinstance(c, str) else c(row)) for c in columns.values()]
            for row in rows
        ]
        return cls(list(columns), cells)


def tables_of(record: RunRecord) -> dict[str, Table]:
    """By name. Some have no rows."""
    tables = {
        "descriptors": _descriptors(record),
        "arcs": _arcs(record),
        "variables": _variables(record),
        "rules": _rules(record),
        "codes": _codes(record),
        "gaps": _gaps(record),
    }
    for kind in ("soma", "spine"):
        tables[f"{kind}_clusters"] = _clusters(record, kind)
        tables[f"{kind}_tests"] = _tests(record, kind)
    return tables


def explained(code: str, quantities: Mapping[str, Quantity]) -> str:
    """What a descriptor is, where along the shape, and in what unit."""
    quantity = quantities[code]
    words = quantity.long_name
    if (series := quantity.series) and code in series.columns:
        words = f"{series.dimension} {series.first + series.columns.index(code)}: {words}"
    return words if quantity.units in (TEXT, "1") else f"{words} ({quantity.units})"


def _interval(record: RunRecord) -> str:
    return f"{100 * (1 - record.parameters.tests.alpha):g}% interval"


def comparisons_of(record: RunRecord, kind: str) -> dict[str, Table]:
    """A table for each contrast, under its name."""
    columns: Columns = {
        "Measure": lambda row: plain_name(row["measure"]),
        f"Effect ({_interval(record)})": effect_of,
        "Corrected p": lambda row: plain_p(row["p_adjusted"]),
        "Rests on": replicates_of,
        "Verdict": "verdict",
    }
    contrasts = by_contrast(record.rows(f"{kind}_groups/comparisons"))
    return {name: Table.of(rows, columns) for name, rows in contrasts.items()}


def _descriptors(record: RunRecord) -> Table:
    columns: Columns = {
        "Factor": "factor",
        "Descriptor": "descriptor",
        "Meaning": lambda row: explained(row["descriptor"], _OF_SOMAS),
        "Share of variance explained": "effect_size",
        "Corrected p": lambda row: plain_p(row["q"]),
    }
    return Table.of(descriptors_that_differ(record), columns)


def _clusters(record: RunRecord, kind: str) -> Table:
    """A row for each cluster."""
    jaccard = {row["cluster"]: row["jaccard"] for row in record.stability(kind)}
    rows: dict[str, dict[str, object]] = {}
    for row in record.rows(f"{kind}_clusters/clusters"):
        cells = rows.setdefault(row["cluster"], {"Cluster": row["cluster"]})
        cells.setdefault(f"{kind.capitalize()}s", row["items"])
        low, median, high = (
            plain_number(row[name]) for name in ("lower_quartile", "median", "upper_quartile")
        )
        cells[heading(row["measure"], row["units"])] = f"{median} ({low} to {high})"
    for cluster, cells in rows.items() if len(jaccard) > 1 else ():
        cells["Stability (Jaccard index)"] = jaccard.get(cluster)
    headings = list(dict.fromkeys(name for cells in rows.values() for name in cells))
    return Table(headings, [[plain_number(c.get(n)) for n in headings] for c in rows.values()])


def _tests(record: RunRecord, kind: str) -> Table:
    def strength(row: Row) -> str:
        if row["cramers_v"] is None:
            return ""
        return f"{row['cramers_v']:.2f} ({row['v_low']:.2f} to {row['v_high']:.2f})"

    columns: Columns = {
        "Factor": "factor",
        f"Cramér's V ({_interval(record)})": strength,
        "Corrected p": lambda row: plain_p(row["p_adjusted"]),
        f"{kind.capitalize()}s": "items",
        "Relabelled": "relabelled",
        "Verdict": "verdict",
    }
    tests = record.rows(f"{kind}_tests/tests")
    single = (row for row in tests if not row["verdict"].startswith("not testable as one"))
    return Table.of(single, columns)


def _arcs(record: RunRecord) -> Table:
    columns: Columns = {
        "From": "from",
        "To": lambda row: row["to"].replace(NEXT, " in the next section"),
        "Found in": lambda row: f"{row['strength']:.0%} of searches",
    }
    return Table.of(record.rows("soma_network/arcs"), columns)


def _variables(record: RunRecord) -> Table:
    names = record.values.get("soma_network", {}).get("variables", ())
    return Table(["Code", "Meaning"], [[name, explained(name, _SLICE)] for name in names])


def _rules(record: RunRecord) -> Table:
    columns: Columns = {
        "Cluster": "cluster",
        "Rule": lambda row: row["rule"].replace("<=", "≤"),
        "Right, of those it covers": lambda row: f"{row['precision']:.0%}",
        "Covered, of the cluster": lambda row: (
            "none was held out" if row["recall"] is None else f"{row['recall']:.0%}"
        ),
    }
    return Table.of(record.rows("spine_rules/rules"), columns)


def _codes(record: RunRecord) -> Table:
    used = {
        word for row in record.rows("spine_rules/rules") for word in re.findall(r"\w+", row["rule"])
    }
    rows = [[code, explained(code, _OF_SPINES)] for code in _OF_SPINES if code in used]
    return Table(["Code", "Meaning"], rows)


def _gaps(record: RunRecord) -> Table:
    columns: Columns = {
        "Clusters": lambda row: f"{row['first']} and {row['second']}",
        "Membership in each other": lambda row: f"{row['overlap']:.1%}",
        "Bhattacharyya distance": "bhattacharyya",
        "Corrected p of the dip": lambda row: plain_p(row["dip_p_adjusted"]),
        "Gap": lambda row: "too few to test" if row["separate"] is None else row["separate"],
    }
    return Table.of(record.rows("spine_analyses/overlap"), columns)
