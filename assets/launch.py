"""Run the job in this process, on the dataset's own Dagster instance."""

import shutil
import sqlite3
import sys
import uuid
from contextlib import closing
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import DBAPIError

from neuromorph.dataset.dagster_home import dagster_home
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.run import Run
from neuromorph.dataset.scaffold import DAGSTER_SETTINGS
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import write_atomically

from .definitions import JOB, build_definitions

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Capturing output takes helper processes, which print tracebacks at Ctrl-C.
_NO_LOG_CAPTURE = {
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}
_HOLDS_LOCK = {"neuromorph/launched_by": "command"}


def execute(run: Run) -> None:
    """Bring every asset up to date as one Dagster run."""
    try:
        with open_instance(run.dataset) as instance:
            job = build_definitions(run).resolve_job_def(JOB)
            job.execute_in_process(_QUIET, instance=instance, tags=_HOLDS_LOCK)
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except DBAPIError as error:
        raise NeuromorphError(
            f"Dagster cannot keep its history ({error.orig}). Free some disk space, or delete "
            f"{dagster_home(run.dataset)}, which holds no results"
        ) from error


def open_instance(dataset: Dataset) -> dg.DagsterInstance:
    """The dataset's instance, made if need be. The caller must hold the dataset's lock."""
    home, settings = dagster_home(dataset), dataset.root / "dagster.yaml"
    ready = home / "ready"
    if not ready.exists():  # A kill while the databases were being made leaves them unusable.
        shutil.rmtree(home, ignore_errors=True)
    elif not all(map(_is_database, [*home.glob("*/*.db"), *home.glob("history/runs/index.db")])):
        shutil.move(home, home.with_name(f"{home.name}.damaged-{uuid.uuid4().hex[:8]}"))
        print("Dagster's history was damaged, and starts anew.", file=sys.stderr)
    # Dagster reads its settings from its home alone.
    write_atomically(
        home / settings.name, settings.read_bytes() if settings.exists() else DAGSTER_SETTINGS
    )
    try:
        instance = dg.DagsterInstance.local_temp(str(home), overrides=_NO_LOG_CAPTURE)
    except dg.DagsterInvalidConfigError as error:
        raise NeuromorphError(f"dagster.yaml: {error}") from error
    unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
    for killed in instance.get_runs(dg.RunsFilter(statuses=unfinished, tags=_HOLDS_LOCK)):
        instance.report_run_failed(killed, "The run was killed. The next one resumed its work.")
    instance.get_latest_materialization_event(dg.AssetKey("raw_meshes"))
    ready.touch()
    return instance


def _is_database(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("select count(*) from sqlite_master")
    except sqlite3.OperationalError:  # Busy, or out of space: not damaged.
        return True
    except sqlite3.DatabaseError:
        return False
    return True
