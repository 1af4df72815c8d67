"""What the dataset's machinery costs: with nothing to do, on a first run, and in memory."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import neuromorph, public_data, python, seconds, show
from neuromorph import NeuronShape, init_dataset, pyramidal_neuron, run_dataset
from neuromorph.workers.pool import Pool


def small_neurons(work: Path, count: int) -> None:
    """A first run, then one with nothing to do."""
    root = init_dataset(work / str(count), versioned=False).root
    for seed in range(count):
        shape = NeuronShape((4 + seed % 7 / 10, 3.6, 5 + seed % 11 / 10), 0.2, 1.2, 4, 6)
        pyramidal_neuron(seed, shape, voxel=0.7).mesh.export(root / f"data/raw/neurons/{seed}.ply")
    first = neuromorph("run", "-C", root)
    idle = min(neuromorph("run", "-C", root).seconds for _ in range(3))
    bare = min(python("-c", "import dagster").seconds for _ in range(3))
    report = (root / "data/derived/report/index.html").stat().st_size / 1e6
    show(
        f"{count} small neurons, first run",
        f"{first.seconds:.0f} s, {first.megabytes:.0f} MB, report {report:.1f} MB",
    )
    target = "≤ 1.5×" if count <= 1000 else "≤ 5×"
    show("  nothing to do, against `import dagster`", f"{idle:.2f} s: {idle / bare:.1f}×", target)


def real_neurons(work: Path, count: int) -> None:
    """The time of a first run that is not spent waiting for jobs, start-up included."""
    root = init_dataset(work / "real", versioned=False).root
    sources = sorted((public_data() / "human_neurons/neurons").iterdir())
    for number in range(count):
        shutil.copyfile(sources[number % len(sources)], root / f"data/raw/neurons/{number}.ply")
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
        for size in map(int, sys.argv[1:] or (100, 1000, 10_000)):
            small_neurons(Path(folder), size)
