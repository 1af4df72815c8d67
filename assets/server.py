"""Serve the UI: start Dagster, have it load edits, and stop it with all that it started."""

import json
import os
import signal
import socket
import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

import dagster as dg
import psutil
from filelock import Timeout

from neuromorph.dataset.dagster_home import dagster_home
from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.lock import locked
from neuromorph.dataset.params_file import read_parameters
from neuromorph.errors import NeuromorphError

from .instance import open_instance, server_lock
from .runs import runs_under_way

_STOP_SECONDS = 15
_RELOAD = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"})


def serve(
    dataset: Dataset, host: str, port: int, scheduler: str | None, workers: int | None
) -> int:
    """Run Dagster's web server and daemon until interrupted. Returns their exit code."""
    read_parameters(dataset.root / PARAMS)
    with socket.socket() as probe:
        if probe.connect_ex((host, port)) == 0:
            raise NeuromorphError(f"port {port} is in use. Choose another with --port")
    with locked(dataset), open_instance(dataset):
        pass
    try:
        lock = server_lock(dataset).acquire()
    except Timeout:
        raise NeuromorphError("this dataset's UI is already up. Use that one, or stop it") from None
    stopping = threading.Event()
    # Before the server starts: it would inherit a SIGINT that our shell ignores, and never stop.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stopping.set())
    with lock:
        loaded = _loaded_files(dataset)
        server = _start(dataset, host, port, scheduler, workers)
        while server.poll() is None and not stopping.wait(0.3):
            if (files := _loaded_files(dataset)) != loaded and _reload(host, port):
                loaded = files
        _stop(dataset, server)
    return 0 if stopping.is_set() else server.returncode


def _start(
    dataset: Dataset, host: str, port: int, scheduler: str | None, workers: int | None
) -> psutil.Popen:
    home = dagster_home(dataset)
    resource = {"folder": str(dataset.root), "scheduler": scheduler, "workers": workers}
    command = [
        sys.executable,
        "-m",
        "neuromorph.assets.dev",
        "dev",
        "-m",
        "neuromorph.assets.workspace",
    ]
    command += ["--host", host, "--port", str(port)]
    command += ["--log-level", "warning", "--code-server-log-level", "warning"]
    environment = {
        "DAGSTER_HOME": str(home),
        "NEUROMORPH_DATASET": json.dumps(resource),
        "PYTHONWARNINGS": "ignore",
    }
    # Out of the terminal's reach, so that Ctrl-C arrives once, from us, and not at each child.
    return psutil.Popen(command, cwd=home, env=os.environ | environment, start_new_session=True)


def _loaded_files(dataset: Dataset) -> list[bytes]:
    """What the definitions are made from."""
    contents = []
    for path in (dataset.root / PARAMS, *sorted(dataset.root.glob("*.py"))):
        with suppress(OSError):
            contents.append(path.read_bytes())
    return contents


def _reload(host: str, port: int) -> bool:
    """Whether the server took the request; it may not be up yet."""
    try:
        with closing(HTTPConnection(host, port, timeout=60)) as connection:
            connection.request("POST", "/graphql", _RELOAD, {"Content-Type": "application/json"})
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


def _stop(dataset: Dataset, server: psutil.Popen) -> None:
    """Dagster's own shutdown leaves a run going."""
    family = [server]
    with suppress(psutil.NoSuchProcess):
        family += server.children(recursive=True)
    with dg.DagsterInstance.from_config(str(dagster_home(dataset))) as instance:
        launched = [run for run in runs_under_way(instance) if run.remote_job_origin]
        for run in launched:
            with suppress(Exception):  # What does not answer is killed below.
                instance.run_launcher.terminate(run.run_id)
        with suppress(psutil.NoSuchProcess):
            server.terminate()
        for process in psutil.wait_procs(family, _STOP_SECONDS)[1]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        for run in runs_under_way(instance):
            if run.remote_job_origin:
                instance.report_run_canceled(run, "The UI was stopped. Finished items are kept.")
