"""Run the installed programs as a user would."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
FIRST_RELEASE = "2c78eff"
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "LOKY_MAX_CPU_COUNT": "1",  # One worker by default: the test processes fill the cores.
    "DVC_NO_ANALYTICS": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
}


def call(*command, code=0, env=None, **options):
    done = subprocess.run(
        list(map(str, command)),
        env=ENVIRONMENT | (env or {}),
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def start(*command, env=None, **options):
    return subprocess.Popen(
        list(map(str, command)),
        env=ENVIRONMENT | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def from_history(*arguments):
    """What a git command prints of an earlier release."""
    done = subprocess.run(["git", *arguments], cwd=REPOSITORY, capture_output=True)
    if done.returncode:
        pytest.skip("an earlier release is needed: clone the repository with its history")
    return done.stdout
