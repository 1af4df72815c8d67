"""For each stage: one asset, one check, and one step of a run."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any

import dagster as dg

from neuromorph.dataset.manifest import COHORT
from neuromorph.dataset.run import Run
from neuromorph.dataset.stage import Stage, with_ancestors
from neuromorph.dataset.state import State
from neuromorph.errors import some_of
from neuromorph.parameters import Parameters
from neuromorph.pipeline.stages import STAGES

from .checks import CHECK, CHECK_DESCRIPTION, check_verdicts
from .metadata import asset_metadata
from .partitions import show_partitions
from .resources import RESULTS_KEY
from .showing import catch_up, provenance_tags

JOB = "update"
_PROGRESS_SECONDS = 2


def stage_asset(stage: Stage, parameters: Parameters) -> dg.AssetsDefinition:
    """Its code version is its recipe, so that Dagster marks it when its parameters change."""
    spec = dg.AssetSpec(
        stage.name,
        deps=[earlier.name for earlier in stage.upstream],
        description=stage.description,
        group_name=stage.group,
        code_version=stage.recipe(parameters),
        skippable=True,
    )

    @dg.multi_asset(
        name=stage.name,
        description=stage.description,
        specs=[spec.with_io_manager_key(RESULTS_KEY)],
        check_specs=[dg.AssetCheckSpec(CHECK, asset=spec.key, description=CHECK_DESCRIPTION)],
        can_subset=True,
        required_resource_keys={"dataset"},
    )
    def step(context: dg.AssetExecutionContext) -> Iterator[Any]:
        run: Run = context.resources.dataset
        if context.selected_asset_keys:
            _update(context, run, stage)
            # Even with nothing recomputed: Dagster skips what follows an unreported asset.
            yield _materialization(run, stage)
        if context.selected_asset_check_keys:
            manifest = run.manifests.get(stage.name) or run.state.stored(stage.name)
            yield dg.AssetCheckResult(**check_verdicts(stage.name, manifest))

    return step


def _update(context: dg.AssetExecutionContext, run: Run, stage: Stage) -> None:
    selected = {key.to_user_string() for key in context.job_def.asset_layer.selected_asset_keys}
    if not run.manifests and all(n in selected for n, s in STAGES.items() if not s.upstream):
        run.acknowledge()
    needed = [s for s in with_ancestors(STAGES, [stage.name]) if s.name not in run.manifests]
    set_aside = len(run.keeper.set_aside)
    is_last = selected & STAGES.keys() <= {*run.manifests, *(each.name for each in needed)}
    # Items are final once no stage of theirs is left, so they can be shown while workers go on.
    overlap = is_last and not any(each.unit or each.group == "dendrites" for each in needed)
    with _showing_partitions(context, run) if overlap else nullcontext():
        for each in needed:
            run.on_progress = _progress_log(context, each)
            run.update(each.name)
    if is_last and not overlap:
        show_partitions(context.instance, run.dataset, lambda: False)
    confirmed = _confirm_the_rest(run) if is_last and len(run.manifests) < len(STAGES) else []
    if unselected := [s.name for s in (*needed, *confirmed) if s.name not in selected]:
        made = {name: run.provenance.made[name] for name in unselected}
        catch_up(context.instance, run.state, made, run.manifests.__getitem__)
    if len(run.manifests) == len(STAGES):
        run.finish()
    if skipped := run.manifests[stage.name].summary.skipped:
        context.log.info(f"{stage.name} is skipped: {skipped}")
    if moved := list(run.keeper.set_aside.values())[set_aside:]:
        context.log.warning(f"Files of yours were in the way, and are now {some_of(moved)}")


def _confirm_the_rest(run: Run) -> list[Stage]:
    """The stages that this run's results leave up to date, which Dagster would mark as stale."""
    stale = State(run.dataset, STAGES, run.state.parameters).forecast().stale
    confirmed = []
    for name, stage in STAGES.items():
        follows = stage.upstream and all(
            earlier.name in run.manifests for earlier in stage.upstream
        )
        if follows and name in run.provenance.made and name not in (*stale, *run.manifests):
            run.update(name)
            confirmed.append(stage)
    return confirmed


@contextmanager
def _showing_partitions(context: dg.AssetExecutionContext, run: Run) -> Iterator[None]:
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        try:
            shown = thread.submit(show_partitions, context.instance, run.dataset, stop.is_set)
            yield
            shown.result()
        finally:
            stop.set()


def _materialization(run: Run, stage: Stage) -> dg.MaterializeResult[None]:
    made, manifest = run.provenance.made[stage.name], run.manifests[stage.name]
    computed = run.computed.get(stage.name)
    recomputed = some_of(computed or [COHORT]) if computed is not None else "nothing"
    metadata = asset_metadata(stage, run.dataset.folder(stage.name), manifest)
    return dg.MaterializeResult(
        asset_key=stage.name,
        metadata=metadata | {"recomputed": recomputed},
        data_version=dg.DataVersion(made.version),
        tags=provenance_tags(made),
    )


def _progress_log(context: dg.AssetExecutionContext, stage: Stage) -> Callable[[int, int], None]:
    due = 0.0

    def log(done: int, total: int) -> None:
        nonlocal due
        if done == total or time.monotonic() > due:
            context.log.info(f"{stage.name}: {done:,} of {total:,} {stage.unit}s done")
            due = time.monotonic() + _PROGRESS_SECONDS

    return log
