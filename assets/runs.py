"""End the record of a run whose process has gone, or it would block the queue for ever."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg
import psutil

_PROCESS = ".dagster/neuromorph_process"  # The UI hides a tag that starts like this.
_CLOCK_SLACK_SECONDS = 60  # A process's start time moves when the clock is set.
_Status = dg.DagsterRunStatus
_UNDER_WAY = [_Status.NOT_STARTED, _Status.STARTING, _Status.STARTED, _Status.CANCELING]


def process_tag() -> dict[str, str]:
    """The tag of a run that this process does."""
    process = psutil.Process()
    return {_PROCESS: json.dumps([socket.gethostname(), process.pid, process.create_time()])}


@contextmanager
def claimed(instance: dg.DagsterInstance | None, run_id: str | None) -> Iterator[None]:
    """Note that a run dies with this process, for now: under another executor it can outlive it."""
    if instance and run_id:
        instance.add_run_tags(run_id, process_tag())
    try:
        yield
    finally:
        if instance and run_id:
            instance.add_run_tags(run_id, {_PROCESS: "null"})


def runs_under_way(instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    """Those that have left the queue and not ended."""
    return list(instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY)))


def end_killed_runs(instance: dg.DagsterInstance, no_server: bool = False) -> None:
    """Fail each run whose process has gone. With ``no_server``, so has any that names none."""
    for run in runs_under_way(instance):
        process = json.loads(run.tags.get(_PROCESS, "null"))
        if _is_dead(*process) if process else no_server:
            instance.report_run_failed(run, "The run was killed. Its finished items are kept.")


def _is_dead(host: str, pid: int, started: float) -> bool:
    with suppress(psutil.NoSuchProcess):
        if host != socket.gethostname():
            return False
        process = psutil.Process(pid)
        is_another = abs(process.create_time() - started) > _CLOCK_SLACK_SECONDS
        return bool(is_another or process.status() == psutil.STATUS_ZOMBIE)
    return True
