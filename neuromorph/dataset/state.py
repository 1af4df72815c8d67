"""A dataset as it stands, and what a run would do to it. Nothing here changes a file."""

from collections.abc import Container
from dataclasses import dataclass, field

from neuromorph.dataset.digests import Digests
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import COHORT, Manifest, Record, manifest_path, read_manifest
from neuromorph.dataset.stage import PENDING, Inputs, Stage, Stages
from neuromorph.dataset.staleness import StagePlan, Stale, unlisted
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome


@dataclass
class Forecast:
    """For each ``stale`` asset the reason by id, and the ``manifests`` as far as they are known."""

    stale: dict[str, dict[str, str]] = field(default_factory=dict)
    manifests: dict[str, Manifest] = field(default_factory=dict)


class State:
    """The raw files are listed once, and each manifest is read once.

    Work that met a transient error is planned again for the assets in ``retry``, or for all.
    """

    def __init__(
        self,
        dataset: Dataset,
        stages: Stages,
        parameters: Parameters,
        *,
        retry: Container[str] | None = None,
        standalone: bool = False,
        quick: bool = False,
    ) -> None:
        self.dataset = dataset
        self.stages = stages
        self.parameters = parameters
        self.digests = Digests(dataset, quick)
        self._retry = stages if retry is None else retry
        self._standalone = standalone
        self._stored: dict[str, Manifest] = {}
        self._plans: dict[str, tuple[object, StagePlan]] = {}

    def stored(self, asset: str) -> Manifest:
        """An asset's manifest, as it was before this run."""
        if asset not in self._stored:
            self._stored[asset] = read_manifest(self.dataset, asset)
        return self._stored[asset]

    def version(self, asset: str) -> str:
        """The hash of an asset's manifest as it is now, and so of all that the asset holds."""
        return self.digests.of(manifest_path(self.dataset, asset))

    def is_intact(self) -> bool:
        """Whether each folder holds just what its manifest lists, with no work to try again."""
        for name in self.stages:
            manifest, folder = self.stored(name), self.dataset.folder(name)
            if manifest.has_transient_error or unlisted(folder, manifest, ()):
                return False
            outputs = manifest.outputs.items()
            if any(self.digests.of(f"{folder}/{file}") != digest for file, digest in outputs):
                return False
        return True

    def plan(self, stage: Stage, manifests: dict[str, Manifest]) -> StagePlan:
        """A stage's work, given the manifests of those before it."""
        upstream = {earlier.name: manifests[earlier.name] for earlier in stage.upstream}
        # A forecast knows some manifests before they are written, but not their files' hashes.
        basis = upstream, list(map(self.version, upstream))
        if stage.name not in self._plans or self._plans[stage.name][0] != basis:
            parameters = stage.own_parameters(self.parameters)
            inputs = Inputs(self.dataset, parameters, upstream, self.digests, self._standalone)
            plan = StagePlan(stage, inputs, self.stored(stage.name), stage.name in self._retry)
            self._plans[stage.name] = (basis, plan)
        return self._plans[stage.name][1]

    def forecast(self, only_inputs: bool = False) -> Forecast:
        """What a run would recompute, and why."""
        found = Forecast()
        for name, stage in self.stages.items():
            if not (only_inputs and stage.upstream):
                found.manifests[name], reasons = _foresee(self.plan(stage, found.manifests))
                if reasons:
                    found.stale[name] = reasons
        return found


def _foresee(plan: StagePlan) -> tuple[Manifest, dict[str, str]]:
    """The stage's manifest, as far as it can be known without computing, and what is stale."""
    reasons = {item: state.why for item, state in plan.items.items() if isinstance(state, Stale)}
    reasons |= {item: "removed" for item in plan.stored.items if item not in plan.items}
    records = {item: _known(state) for item, state in plan.items.items()}
    if any(record is PENDING for record in records.values()):
        return Manifest(records, PENDING), reasons

    cohort = plan.cohort(records)
    manifest = Manifest(records, _known(cohort))
    if reasons:
        return manifest, reasons
    if isinstance(cohort, Stale) and not manifest.summary.skipped:
        return manifest, {COHORT: cohort.why}
    if isinstance(cohort, Stale) and plan.stored.outputs:
        return manifest, {COHORT: "removed"}
    if unlisted(plan.folder, manifest, plan.written):
        return manifest, {COHORT: "its folder holds files that are not its own"}
    if isinstance(cohort, Record) and manifest != plan.stored:
        return manifest, {COHORT: "the last run was interrupted"}
    return manifest, {}


def _known(state: Record | Stale) -> Record:
    if isinstance(state, Record):
        return state
    if isinstance(state.work, Outcome):
        return Record(state.fingerprint, state.work).as_stored()
    return PENDING
