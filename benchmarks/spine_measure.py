"""``spine measure`` on 10,000 real spines, against only loading each and one heat-method solve."""

import tempfile
from pathlib import Path

import potpourri3d
import trimesh

from benchmarks.timing import moved_copy, neuromorph, public_data, seconds, show


def load_and_solve(path: Path) -> None:
    """The peer's work on one spine."""
    mesh = trimesh.load(path, process=False)
    potpourri3d.compute_distance(mesh.vertices, mesh.faces, 0)


def main(work: Path) -> None:
    """Fifty spines on each of 200 dendrites. The peer is timed on the first 2,200."""
    sources, paths = sorted(public_data().glob("confocal_spines/spines/*/*")), []
    for number in range(10_000):
        (folder := work / "in" / str(number // 50)).mkdir(parents=True, exist_ok=True)
        paths.append(moved_copy(sources[number % len(sources)], folder / f"{number}.off", number))
    neuromorph("spine", "measure", paths[0], "-o", work / "compiled")
    cost = neuromorph("spine", "measure", work / "in", "-o", work / "out")
    ours = 1000 * cost.seconds / len(paths)
    theirs = 1000 * seconds(lambda: list(map(load_and_solve, paths[:2200]))) / 2200
    show(
        "spine measure, for each spine",
        f"{ours:.1f} ms against {theirs:.1f} ms: {theirs / ours:.2f}×",
        "≥ 1×",
    )
    show("peak memory of a process", f"{cost.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
