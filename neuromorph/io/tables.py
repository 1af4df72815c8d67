"""Read tables keyed by id, and write CSV."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.files import as_id, naming
from neuromorph.io.numbers import MISSING, NumberReader
from neuromorph.io.rows import Rows, open_rows
from neuromorph.quantity import column_key

_ROWS_PER_CHUNK = 5000
_DIGITS = ".10g"
_LABELS = (
    "id",
    "descriptor",
    "measure",
    "factor",
    "contrast",
    "level",
    "reference",
    "cluster",
    "first",
    "second",
    "verdict",
    "units",
)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_ROUNDED_ID = re.compile(r"\d[.,]\d+e\+\d\d", re.I)


@dataclass(frozen=True)
class Table:
    """Columns by name, in the order of ``ids``. Text stays as typed, under lower-case names."""

    ids: list[str]
    text: dict[str, list[str]]
    numbers: dict[str, Floats]

    def by_id(self, column: str) -> dict[str, str]:
        """The cells of a text column that are not empty or NA; none if the table lacks it."""
        cells = zip(self.ids, self.text.get(column, ()), strict=False)
        return {item: cell for item, cell in cells if cell.lower() not in MISSING}

    def numbers_by_id(self, column: str) -> dict[str, float]:
        """The filled cells of a numeric column; none if the table lacks it."""
        cells = zip(self.ids, self.numbers.get(column, np.empty(0)).tolist(), strict=False)
        return {item: cell for item, cell in cells if not np.isnan(cell)}


EMPTY_TABLE = Table([], {}, {})


def read_table(
    path: str | Path,
    numeric: Sequence[str] | Callable[[list[str]], Sequence[str]] = (),
    id_names: Sequence[str] = ("id",),
    text: Sequence[str] | None = None,
) -> Table:
    """A CSV, TSV or xlsx table. Those of the ``numeric`` columns that it has become floats.

    ``numeric`` may be a function of the header's names. All other columns, or those named,
    are text.
    """
    path = Path(path)
    with naming(path):
        rows = open_rows(path, id_names)
        wanted = numeric(rows.names) if callable(numeric) else numeric
        table = _collect(rows, _column_names(rows, wanted, text), set(wanted))
        if twice := [item for item, count in Counter(table.ids).items() if count > 1]:
            raise NeuromorphError(f"duplicate ids: {some_of(twice)}. Keep one row for each")
        return table


def read_log(path: Path) -> Table:
    """A table of text in which an id may come again."""
    with naming(path):
        rows = open_rows(path, ("id",))
        return _collect(rows, _column_names(rows, (), None), set())


def read_headings(path: Path, id_names: Sequence[str]) -> dict[str, str]:
    """Each heading as it was typed, by the name that its column has in a ``Table``."""
    with naming(path):
        return {_plain(typed): _unescaped(typed) for typed in open_rows(path, id_names).names}


def write_csv(
    path: Path, rows: Iterable[Mapping[str, object]], columns: Sequence[str] | None = None
) -> None:
    """Write UTF-8 CSV, with the first row's keys as ``columns`` unless they are given."""
    if columns is None:
        rows = list(rows)
        columns = list(rows[0])
    lines = chain([columns], (map(row.get, columns) for row in rows))
    _write(path, (map(_cell, line) for line in lines))


def write_columns(path: Path, columns: Mapping[str, Sequence[object] | Floats]) -> None:
    """Write equally long columns as CSV."""
    chunks = (
        [_cells(column[start : start + _ROWS_PER_CHUNK]) for column in columns.values()]
        for start in range(0, max(map(len, columns.values())), _ROWS_PER_CHUNK)
    )
    rows = chain.from_iterable(zip(*chunk, strict=True) for chunk in chunks)
    _write(path, chain([map(_cell, columns)], rows))


def write_records(path: Path, kind: type, records: Iterable[object]) -> None:
    """Write instances of a dataclass as CSV, with a column for each field."""
    write_csv(path, map(vars, records), [field.name for field in fields(kind)])


def as_written(number: float | None) -> float:
    """A number with the digits that it has in a CSV file."""
    return np.nan if number is None else float(f"{number:{_DIGITS}}")


def read_own_csv(path: Path) -> list[dict[str, Any]]:
    """A small table that we wrote, with None for an empty cell."""
    import pandas as pd  # Slow to import.

    labels = dict.fromkeys(_LABELS, _unescaped)
    table = pd.read_csv(path, converters=labels, keep_default_na=False, na_values="")
    return table.astype(object).where(table.notna(), None).to_dict("records")


def own_rows(path: Path) -> Iterator[Iterator[str]]:
    """The header and rows of a table that we wrote, as the text that was given."""
    with path.open(encoding="utf-8", newline="") as file:
        yield from (map(_unescaped, row) for row in csv.reader(file))


def _write(path: Path, lines: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(lines)


def _plain(heading: str) -> str:
    return column_key(_unescaped(heading))


def _column_names(rows: Rows, wanted: Sequence[str], text: Sequence[str] | None) -> dict[str, int]:
    """Each column's name and position. Case is ignored unless it tells two wanted names apart."""
    folded = Counter(name.lower() for name in wanted)
    spelling = {name.lower(): name for name in wanted if folded[name.lower()] == 1}
    columns: dict[str, int] = {}
    for position, typed in enumerate(rows.names):
        if typed and position != rows.id_column:
            plain = _plain(typed)
            name = typed if typed in wanted else spelling.get(plain, plain)
            if text is not None and name not in text and not folded[name.lower()]:
                continue
            if name in columns:
                hint = "Their letter case matters: restore it" if folded[plain] else "Rename one"
                raise NeuromorphError(f"two columns are named {typed!r}. {hint}")
            columns[name] = position
    return columns


def _collect(rows: Rows, columns: dict[str, int], numeric: set[str]) -> Table:
    ids: list[str] = []
    text: dict[str, list[str]] = {name: [] for name in columns if name not in numeric}
    parts: dict[str, list[Floats]] = {name: [np.empty(0)] for name in columns if name in numeric}
    reader = NumberReader(rows.separator)
    while chunk := list(islice(rows.lines, _ROWS_PER_CHUNK)):
        lines = [number for number, _ in chunk]
        cells = list(zip(*(row for _, row in chunk), strict=True))
        ids += map(_checked_id, lines, cells[rows.id_column])
        for name, values in text.items():
            values += map(_unescaped, cells[columns[name]])
        for name, arrays in parts.items():
            arrays.append(reader.read(cells[columns[name]], name, lines))
    reader.finish()
    return Table(ids, text, {name: np.concatenate(parts.pop(name)) for name in list(parts)})


def _checked_id(line: int, cell: str) -> str:
    if not cell:
        raise NeuromorphError(f"line {line} has values but no id. Give it one, or delete it")
    if _ROUNDED_ID.fullmatch(cell):
        raise NeuromorphError(
            f"line {line} has the id {cell}, a long number that a spreadsheet has rounded. "
            "Format the column as text and type it again"
        )
    return as_id(_unescaped(cell))


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cells(column: Sequence[object] | Floats) -> Sequence[object]:
    """An array of numbers is spelled in one call, which is several times as fast."""
    if isinstance(column, np.ndarray) and column.dtype == float:
        spelled = f"%{_DIGITS}," * len(column) % tuple(column.tolist())
        return spelled.replace("nan", "").split(",")[:-1]
    return list(map(_cell, column))


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading ``'``."""
    if isinstance(value, float):
        return "" if value != value else f"{value:{_DIGITS}}"
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
