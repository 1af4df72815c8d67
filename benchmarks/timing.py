"""Timing, peak memory and the table that every benchmark prints."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from neuromorph import read_mesh


@dataclass(frozen=True)
class Cost:
    """Wall-clock ``seconds``, and the peak memory of the largest process in ``megabytes``."""

    seconds: float
    megabytes: float


def public_data() -> Path:
    """The folder of public data."""
    if "NEUROMORPH_TEST_DATA" not in os.environ:
        sys.exit("Set NEUROMORPH_TEST_DATA to the folder of public data: see docs/data.md.")
    return Path(os.environ["NEUROMORPH_TEST_DATA"])


def moved_copy(source: Path, target: Path, number: int) -> Path:
    """A mesh in a place of its own, since a plain copy would be flagged and left out."""
    mesh = read_mesh(source)
    mesh.apply_translation([0.01 * number, 0, 0]).export(target)
    return target


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest time that the work takes."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def neuromorph(*arguments: object) -> Cost:
    """Run one of our commands, start-up included."""
    return python("-m", "neuromorph", *arguments)


def python(*arguments: object) -> Cost:
    """Run Python in a new process."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, *(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.05)
    if process.returncode not in (0, 1):
        sys.exit(f"{arguments} exited with {process.returncode}")
    return Cost(time.perf_counter() - start, peak / 1e6)


def show(what: str, figure: str, target: str = "") -> None:
    """Print one result."""
    print(f"{what:<58} {figure:<34} {target and 'target ' + target}", flush=True)
