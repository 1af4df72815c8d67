"""Start Dagster on a dataset: for one run, or as the UI."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType

import psutil

from neuromorph.dataset.dagster_home import dagster_home
from neuromorph.dataset.findings import Findings, gather_findings
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.lock import locked
from neuromorph.dataset.mirror import Mirror, results_version
from neuromorph.dataset.raw_tree import raw_listing
from neuromorph.dataset.run import open_run
from neuromorph.errors import NeuromorphError
from neuromorph.pipeline.stages import STAGES

LOOPBACK = "127.0.0.1"
_STOP_SECONDS = 30


@dataclass
class RunReport(Findings):
    """The findings, and what the run did."""

    computed: dict[str, list[str]] = field(default_factory=dict)
    """The ids computed by each asset that did work."""
    removed: list[str] = field(default_factory=list)
    """The items whose raw files are gone, and now their results too."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """The user's files that were in a result's way: where each was, and where it is now."""


def run_dataset(
    folder: str | Path = ".",
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    prune: bool = False,
) -> RunReport:
    """Bring every asset up to date, through Dagster, on local workers or a Dask ``scheduler``.

    The results of a whole input that has vanished are removed only with ``prune``.
    """
    dataset = Dataset.open(folder)
    with open_run(dataset, STAGES, scheduler=scheduler, workers=workers, prune=prune) as run:
        listing, mirror = raw_listing(dataset), Mirror.read(dataset)
        if mirror.results != results_version(dataset, STAGES) or run.state.forecast().stale:
            _dagster_layer().execute(run)
        else:  # Nothing to do and nothing to tell Dagster, whose history stays free of empty runs.
            run.finish()
            mirror.raw = listing
            mirror.write(dataset)
    findings = gather_findings({name: run.manifests[name] for name in STAGES})
    findings.notes += run.notes
    return RunReport(
        **vars(findings),
        computed={name: run.computed[name] for name in STAGES if name in run.computed},
        removed=run.removed,
        set_aside=run.keeper.set_aside,
    )


def serve_ui(
    folder: str | Path, port: int, *, scheduler: str | None = None, workers: int | None = None
) -> int:
    """Run Dagster's web server and daemon until interrupted. Returns their exit code."""
    dataset = Dataset.open(folder)
    with socket.socket() as probe:
        if probe.connect_ex((LOOPBACK, port)) == 0:
            raise NeuromorphError(f"port {port} is in use. Choose another with --port")
    with locked(dataset):
        _dagster_layer().open_instance(dataset).dispose()
    resource = {"folder": str(dataset.root), "scheduler": scheduler, "workers": workers}
    home = dagster_home(dataset)
    stopping = threading.Event()
    # Before the server starts: it would inherit a SIGINT that our shell ignores, and never stop.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stopping.set())
    server = subprocess.Popen(
        [
            *(
                sys.executable,
                "-m",
                "dagster",
                "dev",
                "--module-name",
                "neuromorph.assets.workspace",
            ),
            *("--host", LOOPBACK, "--port", str(port)),
            *("--log-level", "warning", "--code-server-log-level", "warning"),
        ],
        cwd=home,  # Not the dataset, whose own folders could be imported in place of ours.
        env=os.environ
        | {
            "DAGSTER_HOME": str(home),
            "NEUROMORPH_DATASET": json.dumps(resource),
            "PYTHONWARNINGS": "ignore",
        },
        # Out of the terminal's reach, so that Ctrl-C arrives once, from us, and not at each child.
        start_new_session=True,
    )
    while server.poll() is None and not stopping.wait(0.2):
        pass
    server.terminate()
    try:
        return server.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        for process in [*psutil.Process(server.pid).children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return 0


def _dagster_layer() -> ModuleType:
    """Imported only when needed: it takes longer than a run with nothing to do."""
    return import_module("neuromorph.assets.launch")
