"""Make a new dataset, or bring an existing one's set-up files up to date."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from neuromorph.dataset.dvc_files import pipeline_text
from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.params_file import parameters_text
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import write_atomically
from neuromorph.parameters import Parameters

DAGSTER_SETTINGS = """\
telemetry:
  enabled: false

# The newsletter dialog.
nux:
  enabled: false

# Runs would only wait for one another at the dataset's lock.
concurrency:
  runs:
    max_concurrent_runs: 1
"""
_DVC_SETTINGS = "[core]\n    analytics = false\n    check_update = false\n"


def init_dataset(
    folder: str | Path, parameters: Parameters | None = None, *, versioned: bool = True
) -> Dataset:
    """Set a folder up as a dataset, with git and DVC if ``versioned``. Nothing in it is lost."""
    root = Path(folder).resolve()
    if versioned and not shutil.which("git"):
        raise NeuromorphError(
            "git is not installed, and a dataset is versioned with it. Install git"
        )
    for name in ("neurons", "spines"):
        (root / "data" / "raw" / name).mkdir(parents=True, exist_ok=True)
    defaults = {
        PARAMS: parameters_text(parameters or Parameters()),
        "dagster.yaml": DAGSTER_SETTINGS,
        "data/.gitignore": "/raw\n/derived\n",
    }
    for name, text in defaults.items():
        if not (root / name).exists():
            write_atomically(root / name, text)
    pipeline = root / "dvc.yaml"
    write_atomically(
        pipeline, pipeline_text(pipeline.read_text("utf-8") if pipeline.exists() else "")
    )
    if versioned:
        _set_up_versioning(root)
    return Dataset(root)


def _set_up_versioning(root: Path) -> None:
    if not (root / ".git").exists():
        _call(root, "git", "init", "--quiet")
    if not (root / ".dvc").exists():
        _call(root, sys.executable, "-P", "-m", "dvc", "init", "--quiet")
        write_atomically(root / ".dvc" / "config", _DVC_SETTINGS)


def _call(root: Path, *command: str) -> None:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise NeuromorphError(f"`{' '.join(command)}` failed in {root}: {done.stderr.strip()}")
