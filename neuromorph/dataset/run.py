"""Bring assets up to date. Dagster and DVC both call this, and it knows neither."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from neuromorph.dataset.digests import Digests
from neuromorph.dataset.dvc_files import write_metrics, write_recipes
from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.lock import locked
from neuromorph.dataset.manifest import COHORT, MANIFEST, Manifest, Record
from neuromorph.dataset.params_file import read_parameters
from neuromorph.dataset.raw import RawData
from neuromorph.dataset.stage import Stage
from neuromorph.dataset.stages import STAGES, with_ancestors
from neuromorph.dataset.staleness import StagePlan, Stale
from neuromorph.io.files import move_into, write_atomically
from neuromorph.parameters import Parameters
from neuromorph.progress import with_progress
from neuromorph.verdict import Outcome
from neuromorph.workers.pool import Pool
from neuromorph.workers.task import Result, Task


@dataclass
class Run:
    """One run's hold on a dataset. Get it from ``open_run``."""

    dataset: Dataset
    parameters: Parameters
    pool: Pool
    raw: RawData
    digests: Digests
    manifests: dict[str, Manifest] = field(default_factory=dict)
    """Of the assets that are up to date."""
    computed: dict[str, list[str]] = field(default_factory=dict)
    """The ids computed by each asset that did work."""

    def update(self, *assets: str) -> None:
        """Bring these assets, or all, up to date, and before them all that they are made from."""
        for stage in with_ancestors(assets or STAGES):
            if stage.name not in self.manifests:
                self._update(stage)

    def finish(self) -> None:
        """Bring everything up to date, with the files that DVC compares."""
        self.update()
        write_recipes(self.dataset, self.parameters)
        write_metrics(self.dataset, self.manifests)

    def _update(self, stage: Stage) -> None:
        plan = StagePlan(
            stage, self.dataset, self.raw, self.parameters, self.manifests, self.digests
        )
        items = plan.items()
        stale = {item: state for item, state in items.items() if isinstance(state, Stale)}
        done = self._do(plan, stale, self.parameters.execution.item_timeout)
        records = {item: s if isinstance(s, Record) else done[item] for item, s in items.items()}

        cohort = plan.cohort(records)
        cohort_ran = isinstance(cohort, Stale) and isinstance(cohort.work, Task)
        if isinstance(cohort, Stale):
            cohort = self._do(plan, {"": cohort}, self.parameters.execution.cohort_timeout)[""]
        manifest = Manifest(records, cohort)
        self._commit(plan, manifest)
        if stale or records.keys() != plan.stored.items.keys():
            self.computed[stage.name] = list(stale)
        elif cohort_ran and not cohort.outcome.skipped:
            self.computed[stage.name] = [] if stage.unit else [COHORT]
        self.manifests[stage.name] = manifest

    def _do(self, plan: StagePlan, stale: Mapping[str, Stale], timeout: float) -> dict[str, Record]:
        done = {
            item: _as_stored(Record(state.fingerprint, state.work))
            for item, state in stale.items()
            if isinstance(state.work, Outcome)
        }
        tasks = {item: state.work for item, state in stale.items() if isinstance(state.work, Task)}
        results = self.pool.run(tasks, plan.inputs.parameters, timeout)
        for item, result in with_progress(results, len(tasks), plan.stage.name):
            if plan.fingerprint(tasks[item]) != stale[item].fingerprint:
                done[item] = self._keep(
                    plan, item, Result.of_fault("its input changed mid-run"), None
                )
            else:
                done[item] = self._keep(plan, item, result, stale[item])
        return done

    def _keep(self, plan: StagePlan, item: str, result: Result, stale: Stale | None) -> Record:
        """Put a result's files in place, and its record in the journal."""
        made = sorted(result.folder.iterdir()) if result.folder else []
        record = Record(
            stale.fingerprint if stale and not result.passing_fault else None,
            result.outcome,
            {path.name: self.digests.of(path) for path in made},
        )
        if item:  # First: a record without its files is merely stale.
            plan.journal.append(item, record)
        if result.folder:
            move_into(result.folder, plan.folder)
        return _as_stored(record)

    def _commit(self, plan: StagePlan, manifest: Manifest) -> None:
        """Write the manifest, and take away whatever it does not list."""
        self.dataset.scratch.mkdir(parents=True, exist_ok=True)
        if manifest != plan.stored:
            write_atomically(plan.folder / MANIFEST, manifest.text, self.dataset.scratch)
        plan.journal.clear()
        listed = {MANIFEST, *manifest.outputs}
        for entry in plan.folder.iterdir():
            if entry.name not in listed:
                entry.replace(self.dataset.scratch / f"{plan.stage.name}.{entry.name}"[:200])

    def remember_digests(self) -> None:
        """Hash the new outputs where they now lie, so that the next run need not read them."""
        for asset in self.computed:
            for name in self.manifests[asset].outputs:
                self.digests.of(self.dataset.folder(asset) / name)
        self.digests.save()


@contextmanager
def open_run(
    dataset: Dataset, *, scheduler: str | None = None, workers: int | None = None
) -> Iterator[Run]:
    """Wait for the dataset's lock, and hold it for one run."""
    with locked(dataset):
        parameters = read_parameters(dataset.root / PARAMS)
        execution = parameters.execution.model_copy(update={"workers": workers} if workers else {})
        shutil.rmtree(dataset.scratch, ignore_errors=True)
        with Pool(dataset.scratch, execution, scheduler) as pool:
            run = Run(dataset, parameters, pool, RawData(dataset.raw), Digests(dataset))
            yield run
            run.remember_digests()


def _as_stored(record: Record) -> Record:
    """The record as a later run will read it, so that what follows does not depend on which."""
    return Record.from_json(json.loads(json.dumps(record.to_json(), sort_keys=True)))
