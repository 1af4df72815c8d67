"""Compare the work that a stage plans with the work on record."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.journal import Journal
from neuromorph.dataset.manifest import (
    MANIFEST,
    Fingerprint,
    Manifest,
    Record,
    outcome_to_json,
)
from neuromorph.dataset.stage import Inputs, PendingError, Plan, Records, Stage, Work
from neuromorph.errors import NotEnoughDataError
from neuromorph.io.files import is_clutter
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task


@dataclass(frozen=True)
class Stale:
    """``work`` that must be done, and ``why``."""

    work: Work
    fingerprint: Fingerprint | None
    why: str


class StagePlan:
    """One stage's work in one dataset, as things stand.

    Unless it may ``retry``, work that met a transient error stays as it is on record.
    """

    def __init__(self, stage: Stage, inputs: Inputs, stored: Manifest, retry: bool = True) -> None:
        self.stage = stage
        self.stored = stored
        self.folder = inputs.dataset.folder(stage.name)
        self.journal = Journal(inputs.dataset, stage.name)
        self._inputs = inputs
        self._retry = retry
        self._journalled = self.journal.read()
        self._parameters = stage.parameters_digest(inputs.parameters)
        self._plan = _planned(stage, inputs)
        self._cohort: tuple[Records, Record | Stale] | None = None

    @cached_property
    def items(self) -> Mapping[str, Record | Stale]:
        """For each item, its record if that still holds, or else the work to do."""
        planned, finished = self._plan.items, dict(self._journalled)
        return {
            item: self._check(planned[item], self.stored.items.get(item), finished.get(item))
            for item in sorted(planned)
        }

    def cohort(self, records: Records) -> Record | Stale:
        """The same for the cohort, given the records of all items."""
        if not self._cohort or self._cohort[0] != records:  # A run asks again after its forecast.
            work, journalled = self._plan.cohort(records), dict(self._journalled).get("")
            self._cohort = (records, self._check(work, self.stored.cohort, journalled))
        return self._cohort[1]

    def fingerprint(self, work: Task | Outcome) -> Fingerprint:
        """What this work would be done from, now."""
        if isinstance(work, Outcome):
            return Fingerprint(self.stage.version, "", digest_of(outcome_to_json(work)))
        inputs = self._inputs.digests.of_arguments(work.arguments)
        return Fingerprint(self.stage.version, self._parameters, inputs)

    @cached_property
    def written(self) -> Mapping[str, set[str]]:
        """For each name in the folder, the hashes of what earlier runs wrote there."""
        hashes = defaultdict(set)
        for outputs in (self.stored.outputs, *(record.outputs for _, record in self._journalled)):
            for name, digest in outputs.items():
                hashes[name].add(digest)
        return hashes

    def _check(
        self, work: Work, stored: Record | None, journalled: Record | None
    ) -> Record | Stale:
        if isinstance(work, PendingError):
            return Stale(work, None, f"follows {work}")
        wanted = self.fingerprint(work)
        if journalled and not self._objection(journalled, wanted):
            return journalled
        if stored is None:
            return Stale(work, wanted, "new")
        return Stale(work, wanted, why) if (why := self._objection(stored, wanted)) else stored

    def _objection(self, record: Record, wanted: Fingerprint) -> str:
        if record.fingerprint is None:
            return "the last try met a transient error" if self._retry else ""
        if record.fingerprint.version != wanted.version:
            return f"the stage went from version {record.fingerprint.version} to {wanted.version}"
        if record.fingerprint.inputs != wanted.inputs:
            return "its input changed"
        if record.fingerprint.parameters != wanted.parameters:
            return f"parameters changed ({', '.join(self.stage.parameters)})"
        for name, digest in record.outputs.items():
            if self._inputs.digests.of(os.path.join(self.folder, name)) != digest:
                return f"its output {name} is missing or was changed"
        return ""


def unlisted(folder: Path, manifest: Manifest, written: Collection[str]) -> list[str]:
    """What a folder holds beside its manifest's outputs, less clutter that we never wrote."""
    nested = {name.rpartition("/")[0] for name in (*manifest.outputs, *written)}
    parents = nested | {str(parent) for name in nested for parent in PurePosixPath(name).parents}
    found = []
    waiting = [""] if folder.is_dir() else []
    while waiting:
        prefix = waiting.pop()
        for name in os.listdir(folder / prefix):
            if (place := prefix + name) == MANIFEST or place in manifest.outputs:
                continue
            if place in parents and (folder / place).is_dir():
                waiting.append(f"{place}/")
            elif place in written or not is_clutter(name):
                found.append(place)
    return sorted(found)


def _planned(stage: Stage, inputs: Inputs) -> Plan:
    work: Plan | Work
    try:
        work = stage.plan(inputs)
    except NotEnoughDataError as error:
        work = Outcome(skipped=str(error))
    except PendingError as error:
        work = error
    return work if isinstance(work, Plan) else Plan(cohort=lambda _: work)
