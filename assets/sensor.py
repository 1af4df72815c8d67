"""Start a run when files arrive or a version is checked out, and otherwise keep the UI true."""

import time
from collections.abc import Sequence
from typing import Any

import dagster as dg
from pydantic import BaseModel

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.lock import is_running
from neuromorph.dataset.params_file import read_parameters
from neuromorph.dataset.provenance import Provenance
from neuromorph.dataset.raw_tree import RawTree
from neuromorph.dataset.state import State
from neuromorph.pipeline.stages import STAGES
from neuromorph.project import refusal_of

from .partitions import show_partitions
from .runs import end_killed_runs, runs_under_way
from .showing import catch_up
from .steps import JOB
from .user_assets import USER_JOB, OwnWork

_TICK_SECONDS = 30  # Half of what Dagster allows.


class _Cursor(BaseModel):
    """Hashes of what the sensor has already answered, so that it answers nothing twice."""

    change: str = ""
    settled_at: float = 0
    answered: bool = False
    shown: str = ""
    user_assets: str = ""


def arrival_sensor(dataset: Dataset, jobs: Sequence[Any], own: OwnWork) -> dg.SensorDefinition:
    """The sensor for one dataset."""

    @dg.sensor(jobs=jobs, minimum_interval_seconds=3, default_status=dg.DefaultSensorStatus.RUNNING)
    def arrivals(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs the job when an input changes or a version is checked out, and at no other time."""
        instance = context.instance
        end_killed_runs(instance)
        queued = instance.get_runs_count(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED]))
        if queued or runs_under_way(instance) or is_running(dataset):
            return dg.SkipReason("A run is under way.")
        is_ours = (context.cursor or "").startswith("{")
        cursor = _Cursor.model_validate_json(context.cursor or "") if is_ours else _Cursor()
        provenance = Provenance.read(dataset)
        state = State(dataset, STAGES, read_parameters(dataset.root / PARAMS))
        answer = _answer_change(state, provenance, cursor)
        if not isinstance(answer, dg.RunRequest):
            _keep_true(instance, state, provenance, cursor)
        answer = answer or _answer_user_assets(context, own, cursor)
        context.update_cursor(cursor.model_dump_json())
        return answer or dg.SkipReason("Nothing has arrived, and nothing was checked out.")

    return arrivals


def _answer_change(
    state: State, provenance: Provenance, cursor: _Cursor
) -> dg.RunRequest | dg.SkipReason | None:
    tree = RawTree.of(state.dataset)
    found = [tree.listing(state.dataset), {name: state.version(name) for name in STAGES}]
    if found == [provenance.seen_raw, provenance.seen_versions]:
        cursor.change = ""
        return None
    # Not the versions that runs have made since: they must not bring an answered change back.
    foreign = [name for name in STAGES if state.version(name) != provenance.seen_versions.get(name)]
    change = digest_of([found[0], tree.broken_links, [state.version(name) for name in foreign]])
    if change != cursor.change:
        cursor.change = change
        cursor.settled_at = time.time() + state.parameters.execution.settle_seconds
        cursor.answered = False
    if cursor.answered:
        return None
    if time.time() < cursor.settled_at:
        return dg.SkipReason("Waiting for the files to hold still.")
    if refusal := refusal_of(State(state.dataset, STAGES, state.parameters, quick=True), tree):
        return dg.SkipReason(f"{refusal}.")
    cursor.answered = True
    return dg.RunRequest(job_name=JOB)


def _keep_true(
    instance: dg.DagsterInstance, state: State, provenance: Provenance, cursor: _Cursor
) -> None:
    """Show what other programs made, and bring back the checks of a run that stopped."""
    made = {
        n: m for n, m in provenance.made.items() if n in STAGES and m.version == state.version(n)
    }
    seen = digest_of([provenance.model_dump()["made"], instance.get_run_ids(limit=1)])
    if seen != cursor.shown and made:
        catch_up(instance, state, made, state.stored)
        deadline = time.monotonic() + _TICK_SECONDS
        if show_partitions(instance, state.dataset, lambda: time.monotonic() > deadline):
            cursor.shown = seen


def _answer_user_assets(
    context: dg.SensorEvaluationContext, own: OwnWork, cursor: _Cursor
) -> dg.RunRequest | None:
    """Once after each whole run that succeeded, and once after they are edited."""
    last = context.instance.get_runs(dg.RunsFilter(job_name=JOB), limit=1)
    if (
        not (own.assets or own.checks)
        or not context.repository_def
        or not last
        or not last[0].is_success
    ):
        return None
    graph = context.repository_def.asset_graph
    code = [(key.path, graph.get(key).code_version) for key in own.assets]
    occasion = digest_of([last[0].run_id, code, sorted(map(str, own.checks))])
    if occasion == cursor.user_assets:
        return None
    cursor.user_assets = occasion
    due = own.due(context.instance, graph)
    if not due and not own.checks:
        return None
    return dg.RunRequest(
        job_name=USER_JOB, asset_selection=due, asset_check_keys=own.all_checks(due)
    )
