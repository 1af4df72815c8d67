"""The sheets of an xlsx file, with what its cells' values do not say."""

import posixpath
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from neuromorph.errors import NeuromorphError

_NEEDS_A_LOOK = re.compile(rb"""t=["']e["']|<(\w+:)?(f|mergeCell)[\s>/]""")


@dataclass
class Sheet:
    """Its ``rows`` of text, and the cells that cannot be read, by row and column from 0."""

    rows: list[list[str]]
    problems: dict[tuple[int, int], str] = field(default_factory=dict)


def read_sheets(path: Path) -> list[Sheet]:
    """Cells that are merged down a column all have the first one's value."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with warnings.catch_warnings(action="ignore"), CalamineWorkbook.from_path(path) as book:
            cells = {
                name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names
            }
        sheets = {name: Sheet([list(map(_text, row)) for row in cells[name]]) for name in cells}
        # calamine gives an error, an uncomputed formula and a merged cell as empty.
        with ZipFile(path) as archive:
            for name, xml, is_uncomputed in _sheet_files(archive):
                if name in sheets and _NEEDS_A_LOOK.search(xml):
                    _look_at(sheets[name], ElementTree.fromstring(xml), is_uncomputed)
    except (CalamineError, BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise NeuromorphError(f"it is not a valid xlsx file ({error}). Save it again") from error
    return list(sheets.values())


def _sheet_files(archive: ZipFile) -> Iterator[tuple[str, bytes, bool]]:
    """Each sheet's name and XML, and whether its writer left the formulas for Excel to compute."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    is_uncomputed = any(
        c.get("fullCalcOnLoad") in ("1", "true") for c in book.iterfind("{*}calcPr")
    )
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        file = posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")
        yield sheet.get("name", ""), archive.read(file), is_uncomputed


def _look_at(sheet: Sheet, xml: ElementTree.Element, is_uncomputed: bool) -> None:
    row = -1
    for line in xml.iterfind("{*}sheetData/{*}row"):
        row, column = int(line.get("r", row + 2)) - 1, -1
        for cell in line.iterfind("{*}c"):
            name = cell.get("r")
            column = _position(name)[1] if name else column + 1
            if problem := _problem(cell, is_uncomputed):
                sheet.problems[row, column] = (
                    f"cell {name or f'{column + 1} of row {row + 1}'} {problem}"
                )
    for merged in xml.iterfind("{*}mergeCells/{*}mergeCell"):
        first, _, last = (name := merged.get("ref", "A1")).partition(":")
        (top, left), (bottom, right) = _position(first), _position(last or first)
        if not any(cells[left : left + 1] not in ([], [""]) for cells in sheet.rows[top : top + 1]):
            continue
        if left != right:
            sheet.problems[top, left] = f"{name} is merged across columns. Unmerge it"
            continue
        for cells in sheet.rows[top : bottom + 1]:
            cells[left] = sheet.rows[top][left]


def _problem(cell: ElementTree.Element, is_uncomputed: bool) -> str:
    value = cell.findtext("{*}v")
    if cell.get("t") == "e":
        return f"holds the error {value}. Correct it, or empty it"
    if cell.find("{*}f") is None or (value == "" and cell.get("t") == "str"):
        return ""
    # Some writers store a zero in place of a result.
    if not value or (is_uncomputed and value == "0"):
        return "is a formula that was never computed. Open the file in a spreadsheet, and save it"
    return ""


def _position(name: str) -> tuple[int, int]:
    letters = name.rstrip("0123456789")
    column = 0
    for letter in letters.upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(name[len(letters) :] or 1) - 1, column - 1


def _text(cell: object) -> str:
    """Excel keeps every number as a float, and 7 must not become the id 7.0."""
    if isinstance(cell, float):
        return f"{cell:.14e}" if abs(cell) >= 1e15 else repr(cell).removesuffix(".0")
    return str(cell)
