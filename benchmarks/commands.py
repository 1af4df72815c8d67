"""Each standalone command on the public data, at a usual size and at about ten times that."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.timing import neuromorph, public_data, show


def commands(work: Path, times: int) -> dict[str, list[object]]:
    """By name, the arguments. Each writes in a folder of that name, for those after it."""
    data = public_data()
    spines = pd.read_csv(data / "human_spine_table/descriptors.csv", index_col=0)
    spines[:: 10 // times].to_csv(table := work / "spines.csv")
    somas = pd.read_csv(data / "human_soma_table/descriptors.csv", index_col=0)
    jittered = (somas.mul(1 + n / 100).rename(lambda i, n=n: f"{i}_{n}") for n in range(times))
    pd.concat(jittered).to_csv(work / "somas.csv")
    metadata = ["--metadata", data / "human_spine_table/metadata.csv"]
    dendrites = sorted((data / "confocal_dendrites/surfaces").iterdir())[: 3 * times]
    cut = sorted((data / "confocal_spines/spines").iterdir())[: 3 * times]
    model, soma_model = work / "spine cluster", work / "soma model"
    return {
        "spine find": dendrites,
        "spine measure": cut,
        "spine groups": [table, *metadata],
        "spine cluster": [table],
        "spine analyse": [table, "--assignments", model / "assignments.csv", *metadata],
        "spine assign": [model, table],
        "spine simulate": [model, "-n", 20 * times],
        "soma model": [work / "somas.csv", "--k", "1-2"],
        "soma assign": [soma_model, work / "somas.csv"],
    }


def main(work: Path) -> None:
    """The usual size is 3 dendrites, 730 spines in a table, 20 new shapes, or 40 somas."""
    seconds: dict[str, list[str]] = {}
    for times in (1, 10):
        (folder := work / str(times)).mkdir()
        for name, arguments in commands(folder, times).items():
            cost = neuromorph(*name.split(), *arguments, "-o", folder / name)
            seconds.setdefault(name, []).append(f"{cost.seconds:.1f}")
    for name, figures in seconds.items():
        show(name, f"{' and '.join(figures)} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
