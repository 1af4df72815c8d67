"""A dataset's stored results under the decisions as they are now, which may be later than a run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from filelock import FileLock

from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import Manifest
from neuromorph.dataset.stage import Records, Stage
from neuromorph.decision import KINDS, Decision, Kind
from neuromorph.io.decisions import read_decisions, write_decisions
from neuromorph.io.files import stamp_of
from neuromorph.pipeline.decisions import (
    Given,
    Holding,
    dendrite_geometry,
    given_decisions,
    soma_geometry,
    spine_geometry,
    spine_words,
)
from neuromorph.pipeline.dendrite.dendrite_descriptors import DENDRITE_DESCRIPTORS
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES
from neuromorph.pipeline.raw import raw_table
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.pipeline.soma.soma_descriptors import SOMA_DESCRIPTORS
from neuromorph.pipeline.soma.soma_validation import SOMA_VALIDATION
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES
from neuromorph.pipeline.spine.spine_descriptors import SPINE_DESCRIPTORS

_METADATA = {"soma": "neurons", "spine": "spines", "dendrite": "dendrites"}
_DECIDED_IN: dict[Kind, tuple[Stage, ...]] = {
    "soma": (SOMAS, SOMA_DESCRIPTORS, SOMA_VALIDATION),
    "spine": (REPAIRED_SPINES, SPINE_DESCRIPTORS),
    "dendrite": (FOUND_SPINES, DENDRITE_DESCRIPTORS),
}


class Reviewed:
    """``stored`` gives an asset's manifest. Decisions are read again when their files change."""

    def __init__(self, dataset: Dataset, stored: Callable[[str], Manifest]) -> None:
        self.dataset = dataset
        self.stored = cache(stored)
        self._stamps: object = None
        self._sorted: dict[Kind, Holding] = {}

    def records(self, stage: Stage) -> Records:
        """Of a stage's items."""
        return self.stored(stage.name).items

    def given(self, kind: Kind) -> Given:
        """Each item's latest decision, whether or not it holds."""
        return given_decisions(self.dataset, kind, self._metadata(kind))

    def geometry_of(self, made: Decision) -> str:
        """The signature of the surface that such a decision would be made on now."""
        if made.kind == "soma":
            return soma_geometry(self.records(REPAIRED_MESHES), self.records(SOMAS))(made)
        geometry = spine_geometry if made.kind == "spine" else dendrite_geometry
        return geometry(self.records(FOUND_SPINES), self.records(REPAIRED_SPINES))(made)

    def decision_stamps(self) -> list[tuple[int, ...]]:
        """They change whenever a decision does."""
        return list(map(stamp_of, [self.dataset.decisions, *map(self._metadata, KINDS)]))

    def holding(self, kind: Kind) -> Holding:
        """Which decisions hold."""
        if (stamps := self.decision_stamps()) != self._stamps:
            self._stamps = stamps
            self._sorted.clear()
        if kind not in self._sorted:
            self._sorted[kind] = Holding.of(self.given(kind), self.geometry_of)
        return self._sorted[kind]

    def words(self, kind: Kind) -> dict[str, str]:
        """What the next run will record as ``decided``."""
        if kind != "spine":
            return self.holding(kind).words
        repairs, measured = self.records(REPAIRED_SPINES), self.records(SPINE_DESCRIPTORS)
        return spine_words(self.holding("spine"), self.holding("dendrite"), repairs, measured)

    def manifests(self) -> dict[str, Manifest]:
        """Those that record decisions, with today's."""
        found = {}
        for kind, stages in _DECIDED_IN.items():
            decided, lapsed = self.words(kind), self.holding(kind).lapsed
            if kind == "spine":
                lapsed = self.holding("dendrite").lapsed + lapsed
            for stage in stages:
                manifest = self.stored(stage.name)
                if manifest.cohort and not manifest.summary.skipped:
                    outcome = replace(manifest.summary, decided=decided, lapsed=lapsed)
                    manifest = replace(manifest, cohort=replace(manifest.cohort, outcome=outcome))
                found[stage.name] = manifest
        return found

    @contextmanager
    def adding(self) -> Iterator[list[Decision]]:
        """Hold the file's lock, and add to it what is put in this list."""
        self.dataset.local.mkdir(exist_ok=True)
        with FileLock(self.dataset.local / "decisions.lock"):
            added = self._unbound()
            yield added
            if added:
                path = self.dataset.decisions
                write_decisions(path, [*read_decisions(path), *added])

    def bind_typed(self) -> bool:
        """Record the geometry under each decision that was typed. Returns whether there was one."""
        if not self._unbound():
            return False
        with self.adding():
            return True

    def _metadata(self, kind: Kind) -> Path | None:
        return raw_table(self.dataset.raw, _METADATA[kind])

    def _unbound(self) -> list[Decision]:
        logged: Sequence[Decision] = read_decisions(self.dataset.decisions)
        last = {(made.kind, made.id): made for made in logged}
        bound = []
        for made in (made for kind in KINDS for made in self.given(kind).values()):
            if made.geometry or made.is_empty:
                if last.get((made.kind, made.id)) != made:
                    bound.append(made)
            elif geometry := self.geometry_of(made):
                bound.append(replace(made, geometry=geometry))
        return bound
