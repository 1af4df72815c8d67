"""Bring assets up to date. Dagster, DVC and the standalone commands all call this."""

import shutil
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager

from neuromorph.dataset.digests import digest_of_bytes
from neuromorph.dataset.dvc_files import adopt_metrics, write_metrics, write_recipes
from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.lock import locked
from neuromorph.dataset.manifest import COHORT, MANIFEST, Manifest, Record
from neuromorph.dataset.missing_inputs import check_inputs, check_pulled, remember_accepted
from neuromorph.dataset.ownership import Keeper
from neuromorph.dataset.params_file import read_parameters
from neuromorph.dataset.provenance import Made, Provenance
from neuromorph.dataset.raw_tree import RawTree
from neuromorph.dataset.stage import Stage, Stages, with_ancestors
from neuromorph.dataset.staleness import StagePlan, Stale, unlisted
from neuromorph.dataset.state import State
from neuromorph.io.files import remove_empty_parents
from neuromorph.progress import with_progress
from neuromorph.verdict import Outcome
from neuromorph.workers.pool import Pool
from neuromorph.workers.task import Result, Task

Key = tuple[StagePlan, str]
"""A stage's plan and one of its items. The cohort's id is empty."""


class Run:
    """One run's hold on a dataset."""

    def __init__(self, state: State, pool: Pool, raw_listing: str = "") -> None:
        self.state = state
        self.dataset = state.dataset
        self.pool = pool
        self.keeper = Keeper(state.dataset, state.digests)
        self.manifests: dict[str, Manifest] = {}
        """Of the assets that are up to date."""
        self.computed: dict[str, list[str]] = {}
        """The ids computed by each asset that did work."""
        self.removed: list[str] = []
        """The items whose raw files are gone, and now their results too."""
        self.notes: list[str] = []
        """What is to be said of this copy of the dataset, and so is in no manifest."""
        self.on_progress: Callable[[int, int], None] = lambda _done, _total: None
        """Told how many items are up to date, of how many, whenever one has been computed."""
        self.provenance = Provenance.read(state.dataset)
        self.raw_listing = raw_listing

    def acknowledge(self) -> None:
        """Answer for all that has arrived or been checked out, even if this run is stopped."""
        self.provenance.seen_raw = self.raw_listing
        self.provenance.seen_versions = {n: self.state.version(n) for n in self.state.stages}
        self.provenance.write(self.dataset)

    def update(self, *assets: str) -> None:
        """Bring these assets, or all, up to date, and before them all that they are made from."""
        wanted = with_ancestors(self.state.stages, assets or self.state.stages)
        while waiting := [stage for stage in wanted if stage.name not in self.manifests]:
            ready = (s for s in waiting if all(u.name in self.manifests for u in s.upstream))
            self._update([self.state.plan(stage, self.manifests) for stage in ready])

    def finish(self) -> None:
        """Bring everything up to date, with the files that DVC compares."""
        self.update()
        write_recipes(self.state, self.keeper)
        write_metrics(self.state, self.keeper, self.manifests)

    def remember_digests(self) -> None:
        """Hash the new outputs where they now lie, so that the next run need not read them."""
        for asset in self.computed.keys() & self.manifests.keys():
            for name in self.manifests[asset].outputs:
                self.state.digests.of(self.dataset.folder(asset) / name)
        self.state.digests.save()

    def _update(self, plans: Sequence[StagePlan]) -> None:
        """Stages that do not need one another share the workers."""
        execution = self.state.parameters.execution
        items = {(plan, item): state for plan in plans for item, state in plan.items.items()}
        done = self._settle(items, execution.item_timeout)
        records = {plan: {item: done[plan, item] for item in plan.items} for plan in plans}
        cohorts = {(plan, ""): plan.cohort(records[plan]) for plan in plans}
        done = self._settle(cohorts, execution.cohort_timeout)
        for plan in plans:
            manifest = Manifest(records[plan], done[plan, ""])
            self._commit(plan, manifest)
            self._tally(plan, manifest, cohorts[plan, ""])
            self._note_provenance(plan.stage)
        self.provenance.write(self.dataset)

    def _settle(self, states: Mapping[Key, Record | Stale], timeout: float) -> dict[Key, Record]:
        """The record of each, once what is stale has been done."""
        records = {key: state for key, state in states.items() if isinstance(state, Record)}
        stale = {key: state for key, state in states.items() if isinstance(state, Stale)}
        tasks = {key: state.work for key, state in stale.items() if isinstance(state.work, Task)}
        for key, state in stale.items():
            if isinstance(state.work, Outcome):
                records[key] = Record(state.fingerprint, state.work).as_stored()
        title = ", ".join(dict.fromkeys(plan.stage.name for plan, _ in tasks))
        for key, result in with_progress(self.pool.run(tasks, timeout), len(tasks), title):
            if key[0].fingerprint(tasks[key]) != stale[key].fingerprint:
                result = Result.of_transient_error("its input changed mid-run")
            records[key] = self._keep(*key, result, stale[key])
            if key[1]:
                self.on_progress(len(records), len(states))
        return records

    def _keep(self, plan: StagePlan, item: str, result: Result, stale: Stale) -> Record:
        """Put a result's record in the journal, and its files in place."""
        # An id such as mouse1/cell has its files in a folder that other items share.
        prefix = item[: item.rfind("/") + 1]
        files = sorted((result.folder / prefix).glob("*")) if result.folder else []
        made = {prefix + path.name: path for path in files}
        outputs = {name: self.state.digests.of(path) for name, path in made.items()}
        record = Record(None if result.transient else stale.fingerprint, result.outcome, outputs)
        plan.journal.append(item, record)  # First: a record without its files is merely stale.
        for name, path in made.items():
            self.keeper.put(path, plan.folder / name, {outputs[name], *plan.written.get(name, ())})
        return record.as_stored()

    def _commit(self, plan: StagePlan, manifest: Manifest) -> None:
        """Take away whatever the manifest does not list, and write it."""
        # In this order, so that until a file has gone there is a record that it is ours.
        for name in unlisted(plan.folder, manifest, plan.written):
            self.keeper.remove(plan.folder / name, plan.written.get(name, ()))
            remove_empty_parents(plan.folder, name)
        if manifest != plan.stored:
            written = [digest_of_bytes(plan.stored.text.encode())]
            self.keeper.write(plan.folder / MANIFEST, manifest.text, written)
        plan.journal.clear()
        self.manifests[plan.stage.name] = manifest

    def _note_provenance(self, stage: Stage) -> None:
        made = self.provenance.made
        made[stage.name] = Made(
            version=self.state.version(stage.name),
            recipe=stage.recipe(self.state.parameters),
            inputs={earlier.name: made[earlier.name].version for earlier in stage.upstream},
        )
        self.provenance.seen_versions[stage.name] = made[stage.name].version

    def _tally(self, plan: StagePlan, manifest: Manifest, cohort: Record | Stale) -> None:
        stage = plan.stage
        stale = [item for item, state in plan.items.items() if isinstance(state, Stale)]
        cohort_ran = isinstance(cohort, Stale) and isinstance(cohort.work, Task)
        if stale or manifest.items.keys() != plan.stored.items.keys():
            self.computed[stage.name] = stale
        elif cohort_ran and not manifest.summary.skipped:
            self.computed[stage.name] = [] if stage.unit else [COHORT]
        if not stage.upstream and stage.name in self.computed:
            self.removed += _removed(plan.stored, manifest)
        before, now = (m.summary.values.get("files", {}) for m in (plan.stored, manifest))
        for place, _ in (before[name] for name in sorted(before.keys() - now.keys())):
            self.notes.append(f"{place} is gone, and all that it said no longer counts")


@contextmanager
def open_run(
    dataset: Dataset,
    stages: Stages,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    prune: bool = False,
    retry: Container[str] | None = None,
) -> Iterator[Run]:
    """Wait for the dataset's lock, and hold it for one run.

    Unless told to ``prune``, refuse a dataset whose input has gone missing.
    """
    if not prune:
        check_pulled(dataset, stages)  # Before the lock, whose file would be a change.
    with locked(dataset):
        state = State(dataset, stages, read_parameters(dataset.root / PARAMS), retry=retry)
        tree = RawTree.of(dataset)
        listing = tree.listing(dataset)  # Before any stage looks.
        if not prune:
            check_inputs(state, tree)
        remember_accepted(state, tree)
        adopt_metrics(state)
        shutil.rmtree(dataset.scratch, ignore_errors=True)
        workers = workers or state.parameters.execution.workers
        with Pool(dataset.scratch, workers, scheduler) as pool:
            run = Run(state, pool, listing)
            run.notes += tree.notes
            yield run
            run.remember_digests()


def _removed(before: Manifest, now: Manifest) -> Iterator[str]:
    """The items that an input stage no longer lists, and the lost ``parts`` of the rest."""
    for item, record in before.items.items():
        if item not in now.items:
            yield item
        elif "parts" in (values := now.items[item].outcome.values):
            kept = dict(values["parts"])
            parts = record.outcome.values.get("parts", ())
            yield from (f"{item}/{name}" for name, _ in parts if name not in kept)
