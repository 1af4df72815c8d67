"""Each asset, and each command on a dataset, at the demo's size and at ten times that."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import neuromorph, python, seconds, show
from neuromorph.demo import make_demo
from neuromorph.pipeline.stages import STAGES
from neuromorph.project import open_pipeline

_COMMIT = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org", "commit", "-qm."]


def seconds_of_each(root: Path, times: int) -> dict[str, float]:
    """The assets run one by one, so each has all the workers, and pays for its own imports."""
    dataset = make_demo(root, neurons=36 * times, dendrites=16 * times, whole_dendrites=4 * times)
    with open_pipeline(dataset) as run:
        found = {name: seconds(partial(run.update, name)) for name in STAGES}
    found["`run`, telling Dagster of those"] = neuromorph("run", "-C", root).seconds
    for command in (["add", "data/raw"], ["repro"]):
        found[f"`dvc {command[0]}`"] = python("-m", "dvc", "--cd", root, *command, "-q").seconds
    for command in (["add", "."], _COMMIT):
        subprocess.run(["git", *command], cwd=root, check=True)
    for command in (["status"], ["diff"], ["freeze", "spines"]):
        found[f"`{command[0]}`"] = neuromorph(*command, "-C", root).seconds
    return found


def main(work: Path) -> None:
    """The demo has 36 neurons, 480 supplied spines and four whole dendrites."""
    usual, large = (seconds_of_each(work / str(times), times) for times in (1, 10))
    for name in usual:
        show(name, f"{usual[name]:.1f} and {large[name]:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else folder).resolve())
