"""The columns of a metadata table that mean something to the pipeline."""

from collections.abc import Collection

from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.numbers import MISSING
from neuromorph.io.tables import Table
from neuromorph.units import Scale, scale_of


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


def decisions(metadata: Table) -> dict[str, bool]:
    """From the ``decision`` column: whether the user lets each id that it names into the models."""
    typed = _filled(metadata, "decision")
    for item, word in typed.items():
        if word.lower() not in ("accept", "exclude"):
            raise NeuromorphError(
                f"the metadata's decision for {item} is {word!r}. Write accept, exclude or nothing"
            )
    return {item: word.lower() == "accept" for item, word in typed.items()}


def is_included(status: str, decision: bool | None, copy_of: str) -> bool:
    """Whether an item enters the results: as the user decided, or else if it is ``ok``."""
    if status == "failed" or copy_of:
        return False
    return status == "ok" if decision is None else decision


def unmatched(rows: Collection[str], items: Collection[str], table: str, what: str) -> list[str]:
    """Notes that name the table's rows with no item, and the items with no row."""
    notes = []
    if extra := sorted(set(rows) - set(items)):
        notes.append(f"{table}: rows with no {what}: {some_of(extra, 50)}")
    if rows and (missing := sorted(set(items) - set(rows))):
        notes.append(f"{table}: no row for {some_of(missing, 50)}")
    return notes
