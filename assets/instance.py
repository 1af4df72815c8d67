"""The dataset's own Dagster instance."""

import shutil
import sqlite3
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout
from sqlalchemy.exc import DBAPIError
from yaml import YAMLError

from neuromorph.dataset.dagster_home import dagster_home
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.scaffold import DAGSTER_SETTINGS
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import write_atomically

from .runs import end_killed_runs

_PROBE = "select count(*) from sqlite_master"
# Capturing output takes helper processes, which print tracebacks at Ctrl-C.
_NO_LOG_CAPTURE = {
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}


@contextmanager
def open_instance(dataset: Dataset) -> Iterator[dg.DagsterInstance]:
    """The instance, made if need be. The caller must hold the dataset's lock."""
    home, settings = dagster_home(dataset), dataset.root / "dagster.yaml"
    ready = home / "ready"
    if not ready.exists():  # A kill while the databases were being made leaves them unusable.
        shutil.rmtree(home, ignore_errors=True)
    elif not all(map(_is_database, _databases(home))):
        shutil.move(home, home.with_name(f"{home.name}.damaged-{uuid.uuid4().hex[:8]}"))
        print("Dagster's history was damaged, and starts anew.", file=sys.stderr)
    # Dagster reads its settings from its home alone.
    text = settings.read_bytes() if settings.exists() else DAGSTER_SETTINGS
    write_atomically(home / settings.name, text)
    try:
        with _configured(home) as instance:
            end_killed_runs(instance, no_server=not _is_served(dataset))
            instance.get_latest_materialization_event(dg.AssetKey("raw_meshes"))
            ready.touch()
            yield instance
    except (DBAPIError, sqlite3.Error) as error:
        raise NeuromorphError(
            f"Dagster cannot keep its history ({getattr(error, 'orig', error)}). Free some disk "
            f"space, or delete {home}, which holds no results"
        ) from error


@contextmanager
def held_open(dataset: Dataset) -> Iterator[None]:
    """Dagster connects anew for each event, and SQLite syncs whenever the last one closes."""
    with ExitStack() as connections:
        for path in _databases(dagster_home(dataset)):
            connections.enter_context(closing(sqlite3.connect(path))).execute(_PROBE).fetchall()
        yield


def server_lock(dataset: Dataset) -> FileLock:
    """Held for as long as ``neuromorph ui`` serves the dataset from this instance."""
    home = dagster_home(dataset)
    return FileLock(home.with_name(f"{home.name}.server.lock"), blocking=False)


def _is_served(dataset: Dataset) -> bool:
    try:
        with server_lock(dataset):
            return False
    except Timeout:
        return True


def _configured(home: Path) -> dg.DagsterInstance:
    try:
        return dg.DagsterInstance.local_temp(str(home), overrides=_NO_LOG_CAPTURE)
    except (dg.DagsterInvalidConfigError, YAMLError) as error:
        raise NeuromorphError(f"dagster.yaml: {error}") from error


def _databases(home: Path) -> list[Path]:
    """All but those of single runs."""
    return [*home.glob("*/*.db"), *home.glob("history/runs/index.db")]


def _is_database(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute(_PROBE)
    except sqlite3.OperationalError:  # Busy, or out of space: not damaged.
        return True
    except sqlite3.DatabaseError:
        return False
    return True
