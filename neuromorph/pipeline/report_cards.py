"""The report's cards: a picture and a verdict for each soma, dendrite and flagged spine."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from neuromorph.dataset.manifest import BY_ITEM
from neuromorph.io.listing import natural
from neuromorph.pipeline.spine.spine_previews import PICTURES
from neuromorph.report.record import Row, RunRecord
from neuromorph.report.wording import count_of, plain_number
from neuromorph.verdict import STANDINGS, Verdict

MOST_SPINES = 1000
_MOST_MODELS = 1500
_DENDRITE_BYTES = 5_000_000  # With the two limits above, the page stays under 20 MB.


@dataclass
class Card:
    """``about`` is its headline measure. A soma has a ``model`` in place of a ``picture``."""

    kind: str
    id: str
    verdict: Verdict
    about: str = ""
    picture: str = ""
    model: dict[str, Any] = field(default_factory=dict)
    anchor: str = ""


class Cards:
    """Each kind's, worst first. Past the limits, the last have no picture or no card."""

    def __init__(self, record: RunRecord, derived: Path) -> None:
        self._record = record
        self._derived = derived
        self._pictures = cache(self._read_pictures)
        self.somas = _worst_first(self._somas())
        self.dendrites = _worst_first(self._dendrites())
        spines = _worst_first(self._spines())
        self.spines = spines[:MOST_SPINES]
        self.spines_left_out = len(spines) - len(self.spines)
        self._add_pictures()
        self.anchors: dict[tuple[str, str], str] = {}
        for number, card in enumerate([*self.somas, *self.dendrites, *self.spines]):
            self.anchors[card.kind, card.id] = card.anchor = f"{card.kind}-{number}"

    def anchor_of(self, item: str, kind: str | None = None) -> str:
        """That of an item's card, or else of its dendrite's; or nothing."""
        keys = [(each, item) for each in ([kind] if kind else ["spine", "soma", "dendrite"])]
        if kind in (None, "spine"):
            keys.append(("dendrite", item.partition("/")[0]))
        return next((self.anchors[key] for key in keys if key in self.anchors), "")

    def _somas(self) -> Iterator[Card]:
        for item, outcome in self._record.items.get("soma_descriptors", {}).items():
            volume = plain_number(outcome.values.get("volume"))
            yield Card("soma", item, outcome.verdict, volume and f"{volume} µm³")

    def _dendrites(self) -> Iterator[Card]:
        searched = self._record.items.get("found_spines", {})
        densities = self._record.values.get("dendrite_descriptors", {}).get(BY_ITEM, {})
        for item, outcome in self._record.items.get("spine_descriptors", {}).items():
            values: Row = densities.get(item, outcome.values)
            about = [count_of(values["spines"], "spine")] if "spines" in values else []
            if "density" in values:
                about.append(f"{values['density']:.2f} a µm")
            if flagged := sum(verdict.is_open for verdict in outcome.flagged.values()):
                about.append(f"{flagged:,} flagged")
            yield Card("dendrite", item, searched.get(item, outcome).verdict, " · ".join(about))

    def _spines(self) -> Iterator[Card]:
        """Those that are flagged, and those with a decision of their own."""
        decided = {row["id"] for row in self._record.decisions if row["kind"] == "spine"}
        for outcome in self._record.items.get("spine_descriptors", {}).values():
            for item, verdict in outcome.flagged.items():
                if verdict.is_open or item in decided:
                    decided.discard(item)
                    yield Card("spine", item, verdict)
        if not self._record.has_own_table("spine"):
            yield from (Card("spine", item, Verdict()) for item in decided)

    def _add_pictures(self) -> None:
        for card in self.somas[:_MOST_MODELS]:
            if self._has_preview("soma_previews", card.id):
                path = self._derived / "soma_previews" / f"{card.id}.model.json"
                card.model = json.loads(path.read_bytes())
        for card in self.spines:
            dendrite, _, name = card.id.partition("/")
            card.picture = self._pictures(dendrite).get("spines", {}).get(name, "")
        for size in ("small", "large"):
            pictures = [self._pictures(card.id).get(size, "") for card in self.dendrites]
            totals = list(accumulate(map(len, pictures)))
            if size == "small" or max(totals, default=0) <= _DENDRITE_BYTES:
                for card, picture, total in zip(self.dendrites, pictures, totals, strict=True):
                    card.picture = picture if total <= _DENDRITE_BYTES else ""

    def _read_pictures(self, dendrite: str) -> dict[str, Any]:
        path = self._derived / "spine_previews" / PICTURES.format(id=dendrite)
        return (
            json.loads(path.read_bytes()) if self._has_preview("spine_previews", dendrite) else {}
        )

    def _has_preview(self, asset: str, item: str) -> bool:
        outcome = self._record.items.get(asset, {}).get(item)
        return outcome is not None and outcome.verdict.status == "ok"


def _worst_first(cards: Iterator[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: (STANDINGS.index(card.verdict.status), natural(card.id)))
