"""Make a new dataset, or bring an existing one's set-up files up to date."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from neuromorph.dataset.dvc_files import write_pipeline
from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.params_file import parameters_text
from neuromorph.dataset.stage import Stages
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


def set_up_dataset(
    dataset: Dataset, stages: Stages, parameters: Parameters, versioned: bool
) -> None:
    """Write the set-up files that are missing, and put these stages in ``dvc.yaml``."""
    root = dataset.root
    if versioned and not shutil.which("git"):
        raise NeuromorphError(
            "git is not installed, and a dataset is versioned with it. Install git"
        )
    write_pipeline(dataset, stages)
    defaults = {
        PARAMS: parameters_text(parameters),
        "dagster.yaml": DAGSTER_SETTINGS,
        "data/.gitignore": "/raw\n/derived\n",
    }
    for name, text in defaults.items():
        if not os.path.lexists(root / name):
            write_atomically(root / name, text)
    if versioned:
        _set_up_versioning(root)


def _set_up_versioning(root: Path) -> None:
    if not (root / ".git").exists():
        _call(root, "git", "init", "--quiet")
    if not (root / ".dvc").exists():
        _call(root, sys.executable, "-P", "-m", "dvc", "init")
        write_atomically(root / ".dvc" / "config", _DVC_SETTINGS)
        # `dvc init` has staged the file as it was, with analytics on.
        _call(root, "git", "add", "--force", ".dvc/config")


def _call(root: Path, *command: str) -> None:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise NeuromorphError(f"`{' '.join(command)}` failed in {root}: {done.stderr.strip()}")
