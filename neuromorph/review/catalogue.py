"""The items that can be reviewed, as the last run left them."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from typing import Any

from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import manifest_path, read_manifest
from neuromorph.dataset.stage import Stage
from neuromorph.decision import KINDS, Decision, Kind, Point
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import stamp_of
from neuromorph.io.listing import natural
from neuromorph.pipeline.dendrite.dendrite_descriptors import DENDRITE_DESCRIPTORS
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES
from neuromorph.pipeline.reviewed import Reviewed
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.pipeline.soma.soma_descriptors import SOMA_DESCRIPTORS
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES
from neuromorph.pipeline.spine.spine_descriptors import SPINE_DESCRIPTORS
from neuromorph.verdict import DENDRITE_IN_DOUBT, Verdict

Key = tuple[Kind, str]
_SOURCES: tuple[Stage, ...] = (
    REPAIRED_MESHES,
    SOMAS,
    SOMA_DESCRIPTORS,
    FOUND_SPINES,
    REPAIRED_SPINES,
    SPINE_DESCRIPTORS,
    DENDRITE_DESCRIPTORS,
)
_MOST_MATCHES = 50


class Catalogue(Reviewed):
    """The manifests are read once. The decisions are always today's."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset, partial(read_manifest, dataset))
        self.remeasured: dict[tuple[str, Point | None, Point | None], Verdict] = {}
        """By id, base and tip, the verdicts on edited spines that have been measured since."""
        self._written = self._manifest_stamps()
        for stage in _SOURCES:
            made = (record.fingerprint for record in self.records(stage).values())
            if any(each and each.version != stage.version for each in made):
                raise NeuromorphError(
                    f"{stage.name} is from another release. Use `neuromorph run` first"
                )

    @property
    def is_current(self) -> bool:
        """Whether no run has changed the results since."""
        return self._written == self._manifest_stamps()

    def stamp(self) -> str:
        """It changes with each decision and each run."""
        return str([self._manifest_stamps(), self.decision_stamps()])

    @cached_property
    def verdicts(self) -> dict[Key, Verdict]:
        """Of every item, before any decision."""
        return dict(self._verdicts())

    def queue(self) -> list[tuple[Key, Verdict, bool]]:
        """What waits for a person, worst first, and whether a decision on it has lapsed."""
        words = {kind: self.words(kind) for kind in KINDS}
        lapsed = {(kind, item) for kind in KINDS for item in self.holding(kind).lapsed}
        waiting = []
        edited: dict[Key, Verdict] = {
            ("spine", item): since
            for item, made in self.holding("spine").held.items()
            if (since := self.remeasured.get((item, made.base, made.tip)))
        }
        for key in {*self._flagged, *lapsed, *edited}:
            before = edited.get(key) or self.verdicts.get(key, Verdict())
            verdict = before.after(words[key[0]].get(key[1]))
            if key in lapsed or (verdict.is_open and (key in edited or self.has_surface(key))):
                waiting.append((key, verdict, key in lapsed))
        return sorted(waiting, key=lambda entry: _urgency(*entry))

    def unseen(self) -> dict[str, str]:
        """Why each item failed that has no surface to look at."""
        failed = (key for key in self._flagged if not self.has_surface(key))
        return {key[1]: self.verdicts[key].reason for key in failed}

    def search(self, text: str) -> list[Key]:
        """The first items with this in their ids, in any letter case. A whole id comes first."""
        wanted = text.strip().casefold()
        marked = {("spine", i): i.casefold() for i, made in self.given("spine").items() if made.tip}
        names: dict[Any, str] = {**self._names, **marked}
        whole = [key for key, name in names.items() if name == wanted]
        partly = (key for key, name in names.items() if wanted in name and name != wanted)
        return [*whole, *islice(partly, _MOST_MATCHES)]

    def has_surface(self, key: Key) -> bool:
        """Whether there is geometry for a decision to be made on."""
        return bool(self.geometry_of(Decision(key[1], key[0])))

    @cached_property
    def _flagged(self) -> list[Key]:
        return [key for key, verdict in self.verdicts.items() if verdict.is_open]

    @cached_property
    def _names(self) -> dict[Key, str]:
        return {key: key[1].casefold() for key in self.verdicts}

    def _verdicts(self) -> Iterator[tuple[Key, Verdict]]:
        for item, record in self.records(SOMA_DESCRIPTORS).items():
            yield ("soma", item), record.outcome.verdict
        searches, repairs = self.records(FOUND_SPINES), self.records(REPAIRED_SPINES)
        copies = self.stored(DENDRITE_DESCRIPTORS.name).summary.flagged
        for item, record in self.records(SPINE_DESCRIPTORS).items():
            yield ("dendrite", item), copies.get(item, searches.get(item, record).outcome.verdict)
            names = repairs[item].outcome.values.get("signatures", ()) if item in repairs else ()
            sound = dict.fromkeys((f"{item}/{name}" for name in names), Verdict())
            for spine, verdict in {**sound, **record.outcome.flagged}.items():
                yield ("spine", spine), verdict

    def _manifest_stamps(self) -> list[tuple[int, ...]]:
        return [stamp_of(manifest_path(self.dataset, stage.name)) for stage in _SOURCES]


def _urgency(key: Key, verdict: Verdict, has_lapsed: bool) -> tuple[object, ...]:
    """Failures; lapses; dendrites, which settle their spines; then by the number of doubts."""
    doubts = verdict.reason.count("; ") + (DENDRITE_IN_DOUBT not in verdict.reason)
    kind, item = key
    return verdict.status != "failed", not has_lapsed, kind != "dendrite", -doubts, natural(item)
