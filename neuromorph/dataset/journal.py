"""Records of items finished since a manifest was last written, so that a kill loses none."""

import json
from contextlib import suppress

from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import Record


class Journal:
    """An asset's journal. Like any record, an entry counts only while its hashes hold."""

    def __init__(self, dataset: Dataset, asset: str) -> None:
        self._path = dataset.local / "journal" / f"{asset}.jsonl"

    def read(self) -> list[tuple[str, Record]]:
        """Each item's records, oldest first. The cohort's id is empty."""
        records = []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError, KeyError, TypeError, AttributeError):  # Cut short by a kill.
                item, stored = json.loads(line)
                records.append((item, Record.from_json(stored)))
        return records

    def append(self, item: str, record: Record) -> None:
        """Note that an item is done."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            file.write("\n" + json.dumps([item, record.to_json()], sort_keys=True))

    def clear(self) -> None:
        """Forget the entries, once the manifest holds them."""
        self._path.unlink(missing_ok=True)
