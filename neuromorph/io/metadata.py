"""The columns of a metadata table that mean something to the pipeline."""

from collections.abc import Collection

from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.tables import Table
from neuromorph.units import scale_of


class FileScales:
    """µm per file unit by id: from the ``scale`` or ``units`` column, or else the default."""

    def __init__(self, metadata: Table) -> None:
        self._scales, self._units = metadata.numbers_by_id("scale"), metadata.by_id("units")

    def of(self, item: str, default: float) -> float:
        """One item's scale."""
        if item in self._scales or item in self._units:
            try:
                return scale_of(self._scales.get(item), self._units.get(item))
            except NeuromorphError as error:
                raise NeuromorphError(f"the metadata's row for {item}: {error}") from error
        return default

    def given(self) -> dict[str, float]:
        """The scale of each item that has its own."""
        return {item: self.of(item, 1.0) for item in self._scales | self._units}


def decisions(metadata: Table) -> dict[str, bool]:
    """From the ``decision`` column: whether the user lets each id that it names into the models."""
    typed = metadata.by_id("decision")
    for item, word in typed.items():
        if word.lower() not in ("accept", "exclude"):
            raise NeuromorphError(
                f"the metadata's decision for {item} is {word!r}. Write accept, exclude or nothing"
            )
    return {item: word.lower() == "accept" for item, word in typed.items()}


def is_included(status: str, decision: bool | None) -> bool:
    """Whether an item enters the results: as the user decided, or else if it is ``ok``."""
    return status != "failed" and (status == "ok" if decision is None else decision)


def unmatched(rows: Collection[str], items: Collection[str], table: str, what: str) -> list[str]:
    """Notes that name the table's rows with no item, and the items with no row."""
    notes = []
    if extra := sorted(set(rows) - set(items)):
        notes.append(f"{table}: rows with no {what}: {some_of(extra, 50)}")
    if rows and (missing := sorted(set(items) - set(rows))):
        notes.append(f"{table}: no row for {some_of(missing, 50)}")
    return notes
