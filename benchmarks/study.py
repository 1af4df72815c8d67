"""A study of 1,000 neurons and 100,000 spines as meshes: review, a frozen run, and the report.

It takes about 20 minutes. To keep the dataset, and time it again, give a folder.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import trimesh

import neuromorph as nm
from benchmarks.orchestration import small_dataset
from benchmarks.timing import neuromorph, seconds, show
from neuromorph.synthetic.cohorts import planted_spine
from tests.browser import open_page

_ON_A_DENDRITE = 100
_FLAGGED = 8  # Of those.
_ANIMALS = 8
_STEPS = 21


def add_dendrites(root: Path, numbers: range) -> None:
    """Each is one file of spines. Some are balls, whose ends cannot be told apart."""
    for number in numbers:
        rng, meshes = np.random.default_rng([3, number]), {}
        for index in range(_ON_A_DENDRITE):
            shape = planted_spine(("apical", "basal")[number % 2], rng)[1]
            made = nm.dendritic_spine(int(rng.integers(2**31)), shape, roughness=0.05, meridians=12)
            ball = trimesh.creation.icosphere(1, rng.uniform(0.2, 0.4)).apply_translation(made.base)
            meshes[f"spine_{index}"] = ball if index < _FLAGGED else made.mesh
        text = trimesh.Scene(meshes).export(file_type="obj", include_normals=False)
        (root / f"data/raw/spines/d{number}.obj").write_text(text)
    rows = (f"d{n},m{n % _ANIMALS},{('WT', 'KO')[n % 2]}" for n in range(numbers.stop))
    (root / "data/raw/dendrites.csv").write_text("\n".join(["id,animal,genotype", *rows]))


def next_item(root: Path) -> float:
    """The median time from the key that accepts an item until the next is drawn."""
    command = [sys.executable, "-m", "neuromorph", "review", "-C", str(root), "--port", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        open_page() as page,
    ):

        def press(key: str) -> None:
            page.keyboard.press(key)
            page.wait_for_selector("body[aria-busy=false]")

        try:
            page.goto(re.search(r"http\S+", server.stdout.readline())[0])
            press("Escape")
            times = []
            for step in range(1, _STEPS + 1):
                times.append(seconds(lambda: press("a")))
                if step % (_FLAGGED - 1) == 0:  # So that the small queue never runs out.
                    for _ in range(_FLAGGED - 1):
                        press("u")
        finally:
            server.terminate()
            (root / "data/curated/decisions.csv").unlink(missing_ok=True)
    return median(times)


def frozen_run(root: Path) -> None:
    """One more dendrite on 20,000 spines, with the model fitted again and with it frozen."""
    add_dendrites(root, range(199))
    neuromorph("run", "-C", root)
    add_dendrites(root, range(199, 200))
    refit = neuromorph("run", "-C", root).seconds
    frozen_model = nm.freeze_model(root, "spines")
    neuromorph("run", "-C", root)
    add_dendrites(root, range(200, 201))
    frozen = neuromorph("run", "-C", root).seconds
    shutil.rmtree(frozen_model)
    figure = f"{frozen:.0f} s of {refit:.0f} s: {frozen / refit:.2f}"
    show("One more dendrite on 20,000 spines, frozen against refitted", figure, "≤ 0.2")


def main(work: Path) -> None:
    """The small dataset has one of the large one's dendrites."""
    small, large = work / "small", work / "large"
    if not large.exists():
        add_dendrites(nm.init_dataset(small, versioned=False).root, range(1))
        nm.run_dataset(small)
        frozen_run(nm.init_dataset(large, versioned=False).root)
        add_dendrites(small_dataset(large, 1000, 1000), range(201, 1000))
    run = neuromorph("run", "-C", large)
    show(
        "A run to 1,000 neurons and 100,000 spines", f"{run.seconds:.0f} s, {run.megabytes:.0f} MB"
    )
    size = (large / "data/derived/report/index.html").stat().st_size / 1e6
    show("Its report", f"{size:.1f} MB", "< 20 MB")
    for command in (["run"], ["status"], ["decide", "d0/spine_0", "accept"]):
        show(f"Then `{command[0]}`", f"{neuromorph(*command, '-C', large).seconds:.1f} s")
    few, many = next_item(small), next_item(large)
    figure = f"{many:.2f} s against {few:.2f} s: {many / few:.2f}×"
    show("The next item in review, among 100,000 spines and 100", figure, "≤ 1.5×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else folder).resolve())
