"""The header and rows of a CSV, TSV or Excel table, however it was saved."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from neuromorph.errors import NeuromorphError
from neuromorph.io.files import check_file
from neuromorph.io.limits import MAX_TABLE_BYTES
from neuromorph.io.workbook import read_sheets

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 50  # Lines.

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Rows:
    """``names`` as in the file; each of the ``lines`` has its number and one cell for each name."""

    names: list[str]
    id_column: int
    lines: Iterator[Line]
    separator: str | None


def open_rows(path: Path, id_names: Sequence[str]) -> Rows:
    """Find the header: the row that names an id column, or else leaves the first one unnamed."""
    check_file(path, MAX_TABLE_BYTES)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise NeuromorphError(f"not a table format that is read. Use {', '.join(TABLE_SUFFIXES)}")
    sheets = read_sheets(path) if path.suffix.lower() == ".xlsx" else []
    sources = (
        [(None, _filled(enumerate(s.rows, 1))) for s in sheets] if sheets else _splittings(path)
    )
    found = []
    for number, (separator, lines) in enumerate(sources):
        start = list(islice(lines, _HEADER_WITHIN))
        if header := _find_header(start, id_names):
            row, names, id_column = header
            for (line, column), problem in sheets[number].problems.items() if sheets else ():
                is_used = column == id_column or any(names[column : column + 1])
                if line + 1 == start[row][0] or (line + 1 > start[row][0] and is_used):
                    raise NeuromorphError(problem)
            body = _fitted(chain(start[row + 1 :], lines), len(names), separator)
            found.append(Rows(names, id_column, body, separator))
    if not found:
        raise NeuromorphError(
            f"no row names an `{id_names[0]}` column. Add a header row with that column"
        )
    if len(found) > 1 and found[0].separator is None:
        raise NeuromorphError("more than one sheet holds a table with ids. Keep only one")
    return max(found, key=_plausibility)


def _find_header(lines: list[Line], id_names: Sequence[str]) -> tuple[int, list[str], int] | None:
    """The header's position, its names and the column of the ids."""
    rows = [cells for _, cells in lines]
    widths = [sum(map(bool, cells)) for cells in rows]
    # A title may mention "id", but it is narrower than the table under it.
    headers = [row for row, width in enumerate(widths) if width > max(widths) / 2]
    for row in headers:
        names = _aligned(rows[row], rows[row + 1 :])
        lower = [name.lower() for name in names]
        if column := next(([lower.index(name)] for name in id_names if name in lower), None):
            return row, names, column[0]
    for row, width in enumerate(widths):
        if width >= max(widths) - 1:
            names = _aligned(rows[row], rows[row + 1 :])
            first = next(index for index, name in enumerate(names) if name)
            if first and all(cells[first - 1 : first] != [""] for cells in rows[row + 1 :]):
                return row, names, first - 1
        if width == max(widths):
            break
    return None


def _plausibility(rows: Rows) -> tuple[bool, bool, bool, int]:
    """Of a split by one separator: a wrong one leaves the right one inside the names."""
    clean = not any(mark in name for name in rows.names for mark in ',;\t"')
    return bool(rows.names[rows.id_column]), clean, rows.separator != " ", len(rows.names)


def _aligned(names: list[str], below: list[list[str]]) -> list[str]:
    """R's write.table gives the column of row names no header cell."""
    one_short = below and all(len(cells) == len(names) + 1 for cells in below)
    return ["", *names] if one_short and any(cells[-1] for cells in below) else names


def _fitted(lines: Iterable[Line], width: int, separator: str | None) -> Iterator[Line]:
    for number, cells in lines:
        # Only an unclosed quote puts whole rows, separators and all, in one cell.
        if (
            separator
            and "\n" in cells[-1]
            and cells[-1].rpartition("\n")[2].count(separator) == width - 1 > 0
        ):
            raise NeuromorphError(f"a quote is not closed, in or before line {number}. Close it")
        if any(cells[width:]):
            raise NeuromorphError(
                f"line {number} has {len(cells)} cells and the header has {width}. "
                "Put quotes around any cell that holds the separator"
            )
        yield number, cells if len(cells) == width else (cells + [""] * width)[:width]


def _filled(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Line]:
    stripped = ((number, list(map(str.strip, cells))) for number, cells in rows)
    return ((number, cells) for number, cells in stripped if any(cells))


def _splittings(path: Path) -> list[tuple[str | None, Iterator[Line]]]:
    return [(separator, _filled(_split(path, separator))) for separator in _SEPARATORS]


def _split(path: Path, separator: str) -> Iterator[Line]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                yield reader.line_num, cells
        except UnicodeDecodeError as error:
            raise NeuromorphError("it is not UTF-8 text. Save it as CSV UTF-8 or xlsx") from error
        except csv.Error as error:
            raise NeuromorphError(f"line {reader.line_num}: {error}. Check its quotes") from error
