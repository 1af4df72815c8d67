"""What the dataset's machinery costs: with nothing to do, on a first run, and in memory."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partialmethod
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.timing import moved_copy, neuromorph, public_data, python, seconds, show
from neuromorph import NeuronShape, init_dataset, pyramidal_neuron, run_dataset
from neuromorph.workers.pool import Pool

_DISTINCT = 50


def small_dataset(folder: Path, count: int, distinct: int) -> Path:
    """Small neurons, of which only so many differ."""
    root = init_dataset(folder, versioned=False).root
    for number in range(count):
        path = root / f"data/raw/neurons/{number}.ply"
        if number >= distinct:
            shutil.copyfile(path.with_stem(str(number % distinct)), path)
            continue
        shape = NeuronShape((4 + number % 7 / 10, 3.6, 5 + number % 11 / 10), 0.2, 1.2, 4, 6)
        pyramidal_neuron(number, shape, voxel=0.7).mesh.export(path)
    return root


def first_run(work: Path, count: int) -> None:
    """Its time and memory, and the size of its report."""
    root = small_dataset(work / f"first_{count}", count, count)
    first = neuromorph("run", "-C", root)
    report = (root / "data/derived/report/index.html").stat().st_size / 1e6
    show(
        f"{count} small neurons, first run",
        f"{first.seconds:.0f} s, {first.megabytes:.0f} MB, report {report:.1f} MB",
    )


def idle_run(work: Path, count: int) -> None:
    """A run with nothing to do. To get there sooner, copies of a neuron reuse its results."""
    root = small_dataset(work / f"idle_{count}", count, _DISTINCT)
    with patch.object(Pool, "run", partialmethod(_replay, work / f"replay_{count}", Pool.run)):
        run_dataset(root)
    idle = min(neuromorph("run", "-C", root).seconds for _ in range(4))
    bare = min(python("-c", "import dagster").seconds for _ in range(4))
    target = "≤ 1.5×" if count <= 1000 else "≤ 5×"
    show(
        f"{count} neurons, idle, against `import dagster`",
        f"{idle:.2f} s: {idle / bare:.1f}×",
        target,
    )


def _replay(pool: Pool, kept: Path, run: Any, tasks: Any, timeout: float) -> Iterator[Any]:
    originals = {key: task for key, task in tasks.items() if int(key[1] or 0) < _DISTINCT}
    results = {}
    for (plan, item), result in run(pool, originals, timeout):
        results[item] = result
        if item:
            shutil.copytree(result.folder, kept / plan.stage.name / item)
        yield (plan, item), result
    for plan, item in tasks.keys() - originals.keys():
        original = str(int(item) % _DISTINCT)
        folder = Path(tempfile.mkdtemp(dir=kept))
        for path in (kept / plan.stage.name / original).iterdir():
            shutil.copyfile(path, folder / (item + path.name.removeprefix(original)))
        outcome = results[original].outcome
        if "signature" in outcome.values:  # Or it would be flagged as the copy that it is.
            outcome = replace(outcome, values={**outcome.values, "signature": f"{item} 0 0 1 1 1"})
        yield (plan, item), replace(results[original], outcome=outcome, folder=folder)


def real_neurons(work: Path, count: int) -> None:
    """The time of a first run that is not spent waiting for jobs, start-up included."""
    root = init_dataset(work / "real", versioned=False).root
    sources = sorted((public_data() / "human_neurons/neurons").iterdir())
    for number in range(count):
        moved_copy(sources[number % len(sources)], root / f"data/raw/neurons/{number}.ply", number)
    waits, run = [0.0], Pool.run

    def timed(*arguments: object) -> object:
        results = []
        source = run(*arguments)
        while True:
            waits.append(seconds(lambda: results.append(next(source, None))))
            if results[-1] is None:
                return
            yield results[-1]

    Pool.run = timed
    whole = seconds(lambda: run_dataset(root)) + python("-c", "import neuromorph.launcher").seconds
    share = whole / sum(waits) - 1
    show(f"{count} real neurons, orchestration", f"{whole:.0f} s in all: +{share:.0%}", "≤ 15%")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        real_neurons(Path(folder), 100)
        for size in (1000, 10_000):
            idle_run(Path(folder), size)
        for size in (100, 1000):
            first_run(Path(folder), size)
