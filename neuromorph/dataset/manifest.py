"""An asset's manifest: what each of its items was made from, and what came of it.

The manifests are the truth about a dataset, and DVC versions them with the results.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from neuromorph.dataset.layout import Dataset
from neuromorph.errors import NeuromorphError
from neuromorph.verdict import Outcome, Verdict

FORMAT = 1
MANIFEST = "manifest.json"
COHORT = "cohort"
"""What the work on all of an asset's items together is called in reports."""
BY_ITEM = "by_item"
"""Among a cohort's values, those of its items that depend on decisions."""
_NO_FILE = (FileNotFoundError, IsADirectoryError, NotADirectoryError)


@dataclass(frozen=True)
class Fingerprint:
    """The stage's ``version``, and hashes of its ``parameters`` and of the item's ``inputs``."""

    version: int
    parameters: str
    inputs: str


@dataclass(frozen=True)
class Record:
    """One finished piece of work. It has no ``fingerprint`` if it must be tried again."""

    fingerprint: Fingerprint | None
    outcome: Outcome
    outputs: dict[str, str] = field(default_factory=dict)
    """The hash of each file or folder that it put in the asset's folder."""

    def to_json(self) -> dict[str, Any]:
        """The record as it is stored."""
        return {
            "fingerprint": self.fingerprint and vars(self.fingerprint),
            "outputs": self.outputs,
            **outcome_to_json(self.outcome),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Record":
        """The inverse of ``to_json``."""
        outcome = Outcome(
            Verdict(stored["status"], stored.get("reason", "")),
            stored.get("values", {}),
            {item: Verdict(*verdict) for item, verdict in stored.get("flagged", {}).items()},
            stored.get("notes", ()),
            stored.get("skipped", ""),
            stored.get("decided", {}),
            stored.get("lapsed", ()),
        )
        fingerprint = stored["fingerprint"] and Fingerprint(**stored["fingerprint"])
        return cls(fingerprint, outcome, dict(stored["outputs"]))

    def as_stored(self) -> "Record":
        """The record as a later run will read it, so that what follows does not depend on which."""
        return Record.from_json(json.loads(json.dumps(self.to_json(), sort_keys=True)))


def outcome_to_json(outcome: Outcome) -> dict[str, Any]:
    """An outcome as it is stored, less its empty parts."""
    parts = {
        **vars(outcome.verdict),
        "values": {
            name: None if value != value else value for name, value in outcome.values.items()
        },
        "flagged": {item: [v.status, v.reason] for item, v in outcome.flagged.items()},
        "notes": list(outcome.notes),
        "skipped": outcome.skipped,
        "decided": dict(outcome.decided),
        "lapsed": list(outcome.lapsed),
    }
    return {name: part for name, part in parts.items() if part}


@dataclass(frozen=True)
class Manifest:
    """The records of an asset's ``items``, and of the work on the whole ``cohort``."""

    items: dict[str, Record] = field(default_factory=dict)
    cohort: Record | None = None

    @property
    def summary(self) -> Outcome:
        """What is to be said of the asset as a whole."""
        return self.cohort.outcome if self.cohort else Outcome()

    @property
    def records(self) -> list[Record]:
        """Those of the items, and the cohort's."""
        return [*self.items.values(), *([self.cohort] if self.cohort else [])]

    @cached_property
    def outputs(self) -> dict[str, str]:
        """Every entry of the asset's folder, less the manifest, with its hash."""
        return {name: digest for record in self.records for name, digest in record.outputs.items()}

    @property
    def has_transient_error(self) -> bool:
        """Whether any of its work must be tried again."""
        return any(record.fingerprint is None for record in self.records)

    @property
    def text(self) -> str:
        """Sorted JSON, with no times and no absolute paths."""
        items = {item: record.to_json() for item, record in self.items.items()}
        content = {
            "format": FORMAT,
            "items": items,
            "cohort": self.cohort and self.cohort.to_json(),
        }
        return json.dumps(content, indent=1, sort_keys=True) + "\n"

    @cached_property
    def standings(self) -> dict[str, Outcome]:
        """Each item's outcome as it stands after the decisions on it and on its parts."""
        decided, later = self.summary.decided, self.summary.values.get(BY_ITEM, {})
        parts = defaultdict(list)
        for part in decided.keys() - self.items.keys():
            parts[part.partition("/")[0]].append(part)
        standings = {item: record.outcome for item, record in self.items.items()}
        for item in standings.keys() & {*decided, *parts, *later}:
            made = standings[item]
            on_parts = {
                part: made.flagged.get(part, Verdict()).after(decided[part])
                for part in sorted(parts[item])
            }
            standings[item] = replace(
                made,
                verdict=made.verdict.after(decided.get(item)),
                values={**made.values, **later.get(item, {})},
                flagged={p: v for p, v in {**made.flagged, **on_parts}.items() if v.status != "ok"},
            )
        return standings

    def flagged(self, asset: str) -> Iterator[tuple[str, Verdict]]:
        """All that failed or is for review, and is undecided. The cohort goes by this name."""
        summary = self.summary
        cohort = {item: v.after(summary.decided.get(item)) for item, v in summary.flagged.items()}
        for item, outcome in [*self.standings.items(), (asset, replace(summary, flagged=cohort))]:
            verdicts = [(item, outcome.verdict), *outcome.flagged.items()]
            yield from (pair for pair in verdicts if pair[1].is_open)


def read_manifest(dataset: Dataset, asset: str) -> Manifest:
    """An asset's manifest. One that is missing or corrupt is empty, so all is made again."""
    try:
        stored = json.loads(manifest_path(dataset, asset).read_bytes())
        if stored["format"] > FORMAT:
            raise NeuromorphError(
                f"{asset}/{MANIFEST} has format {stored['format']}, and this neuromorph reads "
                f"up to {FORMAT}. Upgrade neuromorph"
            )
        items = {item: Record.from_json(record) for item, record in stored["items"].items()}
        return Manifest(items, stored["cohort"] and Record.from_json(stored["cohort"]))
    except (*_NO_FILE, ValueError, KeyError, TypeError, AttributeError):
        return Manifest()


def manifest_path(dataset: Dataset, asset: str) -> Path:
    """Where an asset's manifest is."""
    return dataset.folder(asset) / MANIFEST
