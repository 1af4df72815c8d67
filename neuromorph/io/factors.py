"""Metadata as columns that line up with a list of ids."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.io.metadata import without_row
from neuromorph.io.numbers import numbers_if_all_are
from neuromorph.io.tables import EMPTY_TABLE, Table, read_headings, read_table
from neuromorph.quantity import one_spelling

DENDRITE_IDS = ("id", "dendrite")
_NESTING = ("dendrite", "individual")
_NUMERIC = ("distance_to_soma",)


def read_factors(
    ids: Sequence[str],
    items: Path | None,
    dendrites: Path | None = None,
    *,
    ids_in: Sequence[str] = ("id",),
    folders_are: str = "dendrite",
) -> tuple[dict[str, Sequence[str] | Floats], list[str]]:
    """Each column's value for each id, and notes on ids that do not match.

    A spine takes from its dendrite's row what its own row leaves empty. ``ids_in`` are the names
    that the first table's ids may go by. The folder in an id fills gaps in ``folders_are``.
    """
    table = read_typed(items, ids_in) if items else EMPTY_TABLE
    columns = _aligned(table, ids)
    notes = without_row(table, sorted(ids), items.stem.lower()) if items else []
    owners = dendrites_of(ids, table.by_id(folders_are))
    if dendrites and owners:
        inherited = read_typed(dendrites, DENDRITE_IDS)
        notes += without_row(inherited, sorted(set(owners)), dendrites.stem.lower())
        for name, cells in _aligned(inherited, owners).items():
            columns[name] = [a or b for a, b in zip(columns.get(name, cells), cells, strict=True)]
    if owners:
        columns[folders_are] = owners
    return {name: _typed(name, cells) for name, cells in columns.items()}, notes


def filled(given: Any, traced: Floats) -> Floats:
    """A numeric column of the user's, if there is one, with its gaps filled by ours."""
    return np.where(np.isnan(given), traced, given) if isinstance(given, np.ndarray) else traced


def dendrites_of(ids: Sequence[str], given: Mapping[str, str]) -> list[str] | None:
    """Each spine's dendrite: as ``given``, else from an id of the form dendrite/spine."""
    owners = [given.get(item) or item.rpartition("/")[0] for item in ids]
    return owners if any(owners) else None


def _aligned(table: Table, ids: Sequence[str]) -> dict[str, list[str]]:
    columns = {name: table.by_id(name) for name in table.text}
    for name in table.numbers:
        columns[name] = {item: repr(value) for item, value in table.numbers_by_id(name).items()}
    return {name: [cells.get(item, "") for item in ids] for name, cells in columns.items()}


def _typed(name: str, cells: list[str]) -> Sequence[str] | Floats:
    numbers = None if name in _NESTING else numbers_if_all_are(cells)
    if numbers is not None:
        return numbers
    return cells if name == "dendrite" else one_spelling(cells)


def read_typed(
    path: Path, id_names: Sequence[str], numeric: Sequence[str] = (), skipped: Sequence[str] = ()
) -> Table:
    """Columns that hold only numbers are read as such, so that an ambiguous one is refused."""
    names = [name for name in read_headings(path, id_names) if name not in map(str.lower, skipped)]
    text = read_table(path, (), id_names, names).text
    found = [
        n for n, cells in text.items() if n != "scale" and isinstance(_typed(n, cells), np.ndarray)
    ]
    return read_table(path, [*dict.fromkeys([*found, *_NUMERIC, *numeric])], id_names, names)
