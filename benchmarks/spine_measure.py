"""``spine measure`` on real spines against release 0.1.0, and its time as faces multiply."""

import os
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

import neuromorph as nm
from benchmarks.timing import moved_copy, neuromorph, public_data, python, seconds, show

RELEASE = "2c78eff"  # It measured by rings alone.


def against_the_release(work: Path) -> None:
    """The 221 confocal spines, and then fifty on each of 60 dendrites."""
    confocal = public_data() / "confocal_spines/spines"
    sources = sorted(confocal.glob("*/*"))
    for number in range(3000):
        (folder := work / "many" / str(number // 50)).mkdir(parents=True, exist_ok=True)
        moved_copy(sources[number % len(sources)], folder / f"{number}.off", number)
    archive = subprocess.run(["git", "archive", RELEASE], capture_output=True, check=True).stdout
    (release := work / "release").mkdir()
    subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)

    for name, spines in (("compiling", sources[0]), ("221", confocal), ("3,000", work / "many")):
        ours = neuromorph("spine", "measure", spines, "-o", work / f"ours {name}")
        with patch.dict(os.environ, PYTHONPATH=str(release)):
            command = "-P", "-m", "neuromorph", "spine", "measure"
            theirs = python(*command, spines, "-o", work / f"theirs {name}")
        if spines.is_dir():
            ratio = ours.seconds / theirs.seconds
            figure = f"{ours.seconds:.1f} s, {ours.megabytes:.0f} MB: {ratio:.2f}× its time"
            show(f"spine measure, {name} spines", figure, "≤ 1.5×")


def as_faces_multiply() -> None:
    """One spine, subdivided again and again."""
    mesh = nm.read_mesh(public_data() / "rooted_spines/spine_6.obj")
    for _ in range(4):
        time = seconds(lambda mesh=mesh: nm.measure_spine(mesh), 2)
        show(f"{len(mesh.faces):,} faces", f"{1e6 * time / len(mesh.faces):.1f} µs a face")
        mesh = mesh.subdivide()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        against_the_release(Path(folder))
    as_faces_multiply()
