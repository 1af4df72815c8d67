"""The columns of a metadata table that mean something to the pipeline."""

from collections.abc import Collection

from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.numbers import MISSING
from neuromorph.io.tables import Table
from neuromorph.units import Scale, scale_of
from neuromorph.verdict import STANDING_AFTER

_FOR_SOME_ITEMS = {"decision", "base_x", "base_y", "base_z", "comment", "note", "notes", "why"}


def given_scales(metadata: Table) -> dict[str, Scale | str]:
    """From the ``scale`` or ``units`` column: each scale, or why its row gives none."""
    scales, units = (_filled(metadata, column) for column in ("scale", "units"))
    given: dict[str, Scale | str] = {}
    for item in scales | units:
        try:
            given[item] = scale_of(scales.get(item), units.get(item))
        except NeuromorphError as error:
            given[item] = f"the metadata's row for {item}: {error}"
    return given


def _filled(metadata: Table, column: str) -> dict[str, str]:
    """A spreadsheet's error, such as #N/A, is not an empty cell here."""
    cells = zip(metadata.ids, metadata.text.get(column, ()), strict=False)
    return {item: cell for item, cell in cells if cell.lower() not in MISSING or "#" in cell}


def typed_decisions(metadata: Table, kind: str) -> dict[str, str]:
    """From the ``decision`` column, for each id that has one."""
    typed = _filled(metadata, "decision")
    allowed = [word for word in STANDING_AFTER if word != "strike" or kind == "spine"]
    for item, word in typed.items():
        if word.lower() not in allowed:
            raise NeuromorphError(
                f"the metadata's decision for {item} is {word!r}. "
                f"Write {', '.join(allowed)} or nothing"
            )
    return {item: word.lower() for item, word in typed.items()}


def unmatched(
    table: Table, rows: Collection[str], items: Collection[str], name: str, what: str
) -> list[str]:
    """Notes on those ``rows`` of a table that have no item, and on the items with no row."""
    extra = some_of(sorted(set(rows) - set(items)))
    notes = [f"{name}: rows with no {what}: {extra}"] if extra else []
    return notes + (without_row(table, sorted(items), name) if rows else [])


def without_row(table: Table, items: Collection[str], name: str) -> list[str]:
    """A note on the items that lack a row, unless the table is of a kind that lists only some."""
    known = set(table.ids)
    missing = [item for item in items if item not in known]
    describes = (table.text.keys() | table.numbers.keys()) - _FOR_SOME_ITEMS
    return [f"{name}: no row for {some_of(missing, 3)}"] if missing and describes else []
