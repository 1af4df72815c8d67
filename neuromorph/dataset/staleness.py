"""Compare the work that a stage plans with the work on record."""

from collections.abc import Mapping
from dataclasses import dataclass

from neuromorph.dataset.digests import Digests, digest_of
from neuromorph.dataset.journal import Journal
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import (
    Fingerprint,
    Manifest,
    Record,
    outcome_to_json,
    read_manifest,
)
from neuromorph.dataset.raw import RawData
from neuromorph.dataset.stage import Inputs, Records, Stage, Work
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome


@dataclass(frozen=True)
class Stale:
    """``work`` that must be done, and ``why``."""

    work: Work
    fingerprint: Fingerprint
    why: str


class StagePlan:
    """One stage's work in one dataset, as things stand."""

    def __init__(
        self,
        stage: Stage,
        dataset: Dataset,
        raw: RawData,
        parameters: Parameters,
        manifests: Mapping[str, Manifest],
        digests: Digests,
    ) -> None:
        upstream = {name: manifests[name] for name in stage.upstream}
        self.inputs = Inputs(dataset, raw, stage.own_parameters(parameters), upstream, digests)
        self.stage, self.folder = stage, dataset.folder(stage.name)
        self.stored = read_manifest(dataset, stage.name)
        self.journal = Journal(dataset, stage.name)
        self.has_input = bool(stage.needs.is_met(raw))
        self._parameters = stage.parameters_digest(parameters)

    def items(self) -> dict[str, Record | Stale]:
        """For each item, its record if that still holds, or else the work to do."""
        planned = self.stage.plan_items(self.inputs) if self.has_input else {}
        finished = self.journal.read()
        return {
            item: self._check(planned[item], self.stored.items.get(item), finished.get(item))
            for item in sorted(planned)
        }

    def cohort(self, records: Records) -> Record | Stale:
        """The same for the cohort, given the records of all items."""
        if not self.has_input:
            return self._check(Outcome(skipped=self.stage.needs.reason), self.stored.cohort)
        return self._check(self.stage.plan_cohort(self.inputs, records), self.stored.cohort)

    def fingerprint(self, work: Work) -> Fingerprint:
        """What this work would be done from, now."""
        if isinstance(work, Outcome):
            return Fingerprint(self.stage.version, "", digest_of(outcome_to_json(work)))
        inputs = self.inputs.digests.of_arguments(work.arguments)
        return Fingerprint(self.stage.version, self._parameters, inputs)

    def _check(
        self, work: Work, stored: Record | None, journalled: Record | None = None
    ) -> Record | Stale:
        wanted = self.fingerprint(work)
        if journalled and not self._objection(journalled, wanted):
            return journalled
        if stored is None:
            return Stale(work, wanted, "new")
        return Stale(work, wanted, why) if (why := self._objection(stored, wanted)) else stored

    def _objection(self, record: Record, wanted: Fingerprint) -> str:
        if record.fingerprint is None:
            return "the last try met a passing fault"
        if record.fingerprint.version != wanted.version:
            return f"the stage went from version {record.fingerprint.version} to {wanted.version}"
        if record.fingerprint.inputs != wanted.inputs:
            return "its input changed"
        if record.fingerprint.parameters != wanted.parameters:
            return f"parameters changed ({', '.join(self.stage.parameters)})"
        for name, digest in record.outputs.items():
            if self.inputs.digests.of(self.folder / name) != digest:
                return f"its output {name} is missing or was changed"
        return ""
