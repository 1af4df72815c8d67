"""Numbers as tables spell them: with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError

MISSING = frozenset({"", "na", "nan", "n/a", "#n/a", "#n/d", "null"})
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf)", re.I)


class NumberReader:
    """Reads a table's numbers, and refuses those whose mark could as well group thousands."""

    def __init__(self, separator: str | None) -> None:
        self._native_mark = "," if separator == ";" else "."
        self._first_seen: dict[str, str] = {}
        self._surely_decimal: set[str] = set()

    def read(self, cells: Sequence[str], column: str, lines: Sequence[int]) -> Floats:
        """One column's cells as floats, with NaN where a value is missing."""
        joined = "\0".join(cells)
        for mark in ".,":
            if mark in joined and mark not in self._surely_decimal:
                marked = [(line, c) for line, c in zip(lines, cells, strict=True) if mark in c]
                self._first_seen.setdefault(mark, _where(*marked[0], column))
                if not all(_GROUPED.fullmatch(cell) for _, cell in marked):
                    self._surely_decimal.add(mark)
        try:
            if "_" not in joined:  # Python would read 1_000 as a number.
                return np.array(joined.replace(",", ".").split("\0"), float)[: len(cells)]
        except ValueError:
            pass
        return np.array([_number(*cell, column) for cell in zip(lines, cells, strict=True)])

    def finish(self) -> None:
        """Call after the last column."""
        if len(self._first_seen) == 2:
            raise NeuromorphError(
                f"it mixes decimal marks: {' but '.join(self._first_seen.values())}. "
                "Use one mark, and no thousands separators"
            )
        for mark, where in self._first_seen.items():
            if mark != self._native_mark and mark not in self._surely_decimal:
                raise NeuromorphError(
                    f"{where}, which could be a decimal or a number of thousands. "
                    f"Write it with no thousands separator, and `{self._native_mark}` for decimals"
                )


def _number(line: int, cell: str, column: str) -> float:
    if cell.lower() in MISSING:
        return np.nan
    if not _NUMBER.fullmatch(text := cell.replace("\N{MINUS SIGN}", "-")):
        raise NeuromorphError(
            f"{_where(line, cell, column)}, which is not a number. "
            "Write digits only, with no unit or thousands separator"
        )
    return float(text.replace(",", "."))


def _where(line: int, cell: str, column: str) -> str:
    return f"line {line} has {column} = {cell!r}"


def numbers_if_all_are(cells: Sequence[str]) -> Floats | None:
    """A column of unknown kind as floats, or None if any filled cell is not a number."""
    try:
        values = {cell: _number(0, cell, "") for cell in set(cells)}
    except NeuromorphError:
        return None
    return np.array([values[cell] for cell in cells])


def on_one_line(shares: Sequence[float]) -> str:
    """A histogram as one string, which keeps a manifest readable."""
    return " ".join(f"{share:.4f}" for share in shares)
