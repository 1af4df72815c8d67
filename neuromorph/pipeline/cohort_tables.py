"""Read the descriptors that enter a model, and the clusters that they were given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.dendrite.columns import DENDRITE_QUANTITIES
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.descriptor_store import as_table, open_store
from neuromorph.io.numbers import MISSING
from neuromorph.io.tables import Table, read_table
from neuromorph.parameters import RayGraphParameters
from neuromorph.quantity import Quantity, check_sections, numeric_columns
from neuromorph.soma.columns import (
    count_sections,
    ray_graph_quantities,
    soma_quantities,
)
from neuromorph.spine.columns import PLACE, PUBLISHED, PUBLISHED_COLUMNS, SPINE_QUANTITIES
from neuromorph.verdict import WORST_FIRST, Status, Verdict

LEFT_OUT = "left out: failed, for review and not accepted, or excluded"
_SUMMARY_ROWS = ("total", "sum", "mean", "average", "suma", "media", "promedio")


@dataclass(frozen=True)
class Included:
    """The chosen rows of a descriptor table."""

    ids: list[str]
    numbers: dict[str, Floats]
    text: dict[str, list[str]]
    notes: list[str]


def read_included(path: Path, kind: str, decisions: Mapping[str, str]) -> Included:
    """The rows that are ``ok``, or have no status, with the user's ``decisions`` on top."""
    table = read_descriptors(path, kind)
    kept = included_rows(table, decisions)
    notes = left_out_notes(table, decisions, kept, kind)
    if strangers := sorted(decisions.keys() - set(table.ids)):
        notes.append(f"decisions that match no {kind} in the table: {some_of(strangers, 3)}")
    rows = _rows(table, np.flatnonzero(kept), notes)
    if twins := some_of(_repeated(rows)):
        notes.append(f"rows with the same numbers as an earlier one are modelled too: {twins}")
    return rows


def left_out_notes(
    table: Table, decisions: Mapping[str, str], kept: Sequence[bool], kind: str
) -> list[str]:
    """The same from every stage, so that it is shown once. What is struck out is no item."""
    total = len(kept) - decisions_of(table, decisions).count("strike")
    left_out = total - sum(kept)
    return [f"{left_out:,} of {total:,} {kind}s {LEFT_OUT}"] if left_out else []


def _repeated(rows: Included) -> list[str]:
    """A table has no places, by which to tell a copy from a shape that happens to be alike."""
    sums = np.zeros(len(rows.ids))
    shape = (column for name, column in rows.numbers.items() if name not in PLACE)
    for weight, column in enumerate(shape, 1):
        sums += np.sqrt(weight) * column
    firsts = np.unique(sums, return_index=True, equal_nan=False)[1]
    return np.delete(np.array(rows.ids, object), firsts).tolist()


def read_assigned(
    path: Path, kind: str, assignments: Path
) -> tuple[Included, list[str], Floats | None]:
    """The rows that have a cluster, their clusters, and the probabilities if all are given."""
    assigned = read_table(assignments, ["probability"])
    if not (clusters := assigned.by_id("cluster")):
        raise NeuromorphError(
            f"{assignments.name}: it has no clusters. Give the columns id and cluster"
        )
    table = read_descriptors(path, kind)
    if strangers := sorted(clusters.keys() - set(table.ids)):
        raise NeuromorphError(
            f"{assignments.name}: {path.name} has no row for {some_of(strangers)}. "
            "Give the table that was clustered"
        )
    statuses = table.by_id("status")
    missed = [item for item in table.ids if item not in clusters and not statuses]
    notes = [f"{assignments.name} has no cluster for: {some_of(missed, 50)}"] if missed else []
    rows = _rows(table, np.flatnonzero([item in clusters for item in table.ids]), notes)
    given = assigned.numbers_by_id("probability")
    probabilities = np.array([given.get(item, np.nan) for item in rows.ids])
    return (
        rows,
        [clusters[item] for item in rows.ids],
        None if np.isnan(probabilities).any() else probabilities,
    )


def quantities_of(kind: str, sections: int = RayGraphParameters().sections) -> dict[str, Quantity]:
    """All that a table of somas with this many sections, or of another kind, may hold."""
    if kind != "soma":
        return SPINE_QUANTITIES if kind == "spine" else DENDRITE_QUANTITIES
    return soma_quantities(sections) | ray_graph_quantities(sections, published=True)


def statuses_of(table: Table) -> list[Status]:
    """A row with no status is ``ok``."""
    cells = table.text.get("status", [""] * len(table.ids))
    return [cast(Status, cell.lower() or "ok") for cell in cells]


def decisions_of(table: Table, decisions: Mapping[str, str]) -> list[str]:
    """Each row's: one of these, or else the table's own."""
    own = table.text.get("decision", [""] * len(table.ids))
    return [decisions.get(item, word.lower()) for item, word in zip(table.ids, own, strict=True)]


def included_rows(table: Table, decisions: Mapping[str, str]) -> list[bool]:
    """Whether each row enters the results: as a person decided, or else if it is ``ok``."""
    copies = table.text.get("copy_of", [""] * len(table.ids))
    rows = zip(statuses_of(table), decisions_of(table, decisions), copies, strict=True)
    return [not copy and Verdict(status).after(word).is_included for status, word, copy in rows]


def read_store(path: Path, kind: str) -> Table:
    """Our own table of descriptors."""
    store = open_store(path)
    return as_table(store, quantities_of(kind, store.sizes.get("section", 0)))


def read_descriptors(path: Path, kind: str) -> Table:
    """From our store, or from a table made elsewhere."""
    if path.is_dir() and path.suffix == ".zarr":
        return read_store(path, kind)

    def numeric(header: list[str]) -> list[str]:
        names = {name.lower() for name in header}
        sections = count_sections(names)
        if kind == "spine":  # Columns that are not read cannot be checked later.
            check_sections(names, list(PUBLISHED_COLUMNS))
            return [*numeric_columns(PUBLISHED), "distance_to_soma"]
        return numeric_columns(quantities_of(kind, sections))

    text = ["status", "reason", "decision", "likeness_class", "copy_of"]
    table = read_table(path, numeric, text=text)
    return with_our_verdicts(table, path, kind)


def with_our_verdicts(table: Table, path: Path, kind: str) -> Table:
    """A table made elsewhere, with a ``status`` only if that holds our verdicts."""
    for cells in table.text.values():  # R writes NA for our empty cells.
        cells[:] = ["" if cell.lower() in MISSING else cell for cell in cells]
    words = {cell.lower() for cell in table.by_id("status").values()}
    if words.isdisjoint(WORST_FIRST):  # The user's own factor, such as control and treated.
        table.text.pop("status", None)
        table.text.pop("decision", None)
    elif others := sorted(words - set(WORST_FIRST)):
        raise NeuromorphError(
            f"{path.name}: its status has both our verdicts and {some_of(others)}. "
            "Write only ok, review or failed there, or rename the column"
        )
    summaries = [item for item in table.ids[-3:] if item.lower() in _SUMMARY_ROWS]
    if summaries and "status" not in table.text:
        raise NeuromorphError(
            f"{path.name}: the row {summaries[0]} is no {kind}. Delete or rename it"
        )
    return table


def _rows(table: Table, chosen: np.ndarray, notes: list[str]) -> Included:
    return Included(
        [table.ids[row] for row in chosen],
        {name: table.numbers.pop(name)[chosen] for name in list(table.numbers)},
        {name: [cells[row] for row in chosen] for name, cells in table.text.items()},
        notes,
    )
