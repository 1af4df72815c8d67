"""Which decisions still hold: each is for the geometry that it was made on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.stage import Inputs, Records, Stage
from neuromorph.decision import Decision, Kind, Point, latest_decisions
from neuromorph.errors import some_of
from neuromorph.geometry.copies import are_alike
from neuromorph.io.decisions import read_decisions
from neuromorph.io.dendrites import by_dendrite
from neuromorph.io.factors import DENDRITE_IDS
from neuromorph.io.files import stamp_of
from neuromorph.io.listing import natural
from neuromorph.io.metadata import typed_decisions
from neuromorph.io.tables import read_headings, read_table
from neuromorph.verdict import DENDRITE_IN_DOUBT

Given = Mapping[str, Decision]
Geometry = Callable[[Decision], str]
"""The signature that the surface under a decision has now, or nothing if there is none."""


@dataclass
class Holding:
    """The decisions that are ``held``; and the ids of those ``lapsed`` or for no item."""

    held: dict[str, Decision] = field(default_factory=dict)
    lapsed: list[str] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, given: Given, geometry_of: Geometry) -> "Holding":
        """Sort the decisions by the surfaces as they are now."""
        found = cls()
        for item, made in sorted(given.items()):
            if made.is_empty:
                continue
            if not (geometry := geometry_of(made)):
                found.strangers.append(item)
            elif not made.geometry or are_alike(made.geometry, geometry):
                found.held[item] = made
            else:
                found.lapsed.append(item)
        return found

    @property
    def words(self) -> dict[str, str]:
        """As an outcome's ``decided`` has them."""
        return {item: made.decision for item, made in self.held.items() if made.decision}

    def notes(self, kind: Kind) -> list[str]:
        """A note on the decisions that are for no item."""
        named = some_of(self.strangers, 3)
        return (
            [f"decisions with no effect, since no such {kind} was measured: {named}"]
            if named
            else []
        )


def bases_of(held: Given) -> dict[str, dict[str, Point]]:
    """By dendrite and spine, the bases that were placed by hand."""
    return by_dendrite({item: made.base for item, made in held.items() if made.base})


def tips_of(held: Given) -> dict[str, dict[str, Point]]:
    """By dendrite and spine, the marks on missed spines, in the order in which they are cut."""
    marked = sorted((item for item, made in held.items() if made.tip), key=natural)
    return by_dendrite({item: held[item].tip for item in marked})


def given_decisions(dataset: Dataset, kind: Kind, metadata: Path | None) -> Given:
    """From the dataset's file, and from the ``decision`` column of this table."""
    typed = _typed(metadata, kind, stamp_of(metadata)) if metadata else {}
    return latest_decisions(read_decisions(dataset.decisions), kind, typed)


def given_to(inputs: Inputs, listing: Stage, kind: Kind) -> Given:
    """The same, with the table that an input stage lists."""
    table = "dendrite_metadata" if kind == "dendrite" else "metadata"
    return given_decisions(inputs.dataset, kind, inputs.file(listing, table))


def soma_geometry(repairs: Records, cuts: Records) -> Geometry:
    """That of our cut; or of the neuron, if the cut failed or was made by hand."""

    def geometry_of(made: Decision) -> str:
        has_failed = made.id in cuts and cuts[made.id].outcome.verdict.status == "failed"
        return _signature(repairs if made.cut or has_failed else cuts, made.id)

    return geometry_of


def spine_geometry(searches: Records, repairs: Records) -> Geometry:
    """That of the spine as it was read or cut off; or of the dendrite, if it was marked there."""

    def geometry_of(made: Decision) -> str:
        dendrite, _, name = made.id.partition("/")
        if made.tip:
            return _signature(searches, dendrite)
        return _signatures(repairs, dendrite).get(name, "")

    return geometry_of


def dendrite_geometry(searches: Records, repairs: Records) -> Geometry:
    """That of its surface, or else the mean of its supplied spines'."""

    def geometry_of(made: Decision) -> str:
        if made.id in searches or not (spines := _signatures(repairs, made.id)):
            return _signature(searches, made.id)
        means = np.array([text.split() for text in spines.values()], float).mean(axis=0)
        return " ".join(f"{mean:.5f}" for mean in means)

    return geometry_of


def spine_words(
    spines: Holding, dendrites: Holding, repairs: Records, measured: Records
) -> dict[str, str]:
    """The words on spines and on dendrites. A spine with none of its own follows its dendrite.

    It does not follow in being accepted, if it is in doubt for a reason of its own.
    """
    inherited: dict[str, str] = {}
    for dendrite, made in dendrites.held.items():
        if not (record := measured.get(dendrite)):
            continue
        flagged = record.outcome.flagged
        if made.decision == "exclude":
            names = _signatures(repairs, dendrite)
            inherited |= dict.fromkeys([*flagged, *(f"{dendrite}/{n}" for n in names)], "exclude")
        elif made.decision == "accept":
            inherited |= {i: "accept" for i, v in flagged.items() if v.reason == DENDRITE_IN_DOUBT}
    return dendrites.words | inherited | spines.words


def _signature(records: Records, item: str) -> str:
    return records[item].outcome.values.get("signature", "") if item in records else ""


def _signatures(records: Records, dendrite: str) -> Mapping[str, str]:
    return records[dendrite].outcome.values.get("signatures", {}) if dendrite in records else {}


@lru_cache(maxsize=6)
def _typed(metadata: Path, kind: Kind, _stamp: tuple[int, ...]) -> dict[str, str]:
    ids = DENDRITE_IDS if kind == "dendrite" else ("id",)
    if "decision" not in read_headings(metadata, ids):
        return {}
    return typed_decisions(read_table(metadata, (), ids, ["decision"]), kind)
