"""Each standalone command on the public data, at a usual size and at about ten times that."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.timing import moved_copy, neuromorph, public_data, show


def soma_commands(work: Path, times: int) -> dict[str, list[object]]:
    """By name, the arguments. Each writes in a folder of that name, for those after it."""
    data, table, groups = public_data(), work / "somas.csv", work / "groups.csv"
    somas = pd.read_csv(data / "human_soma_table/descriptors.csv", index_col=0)
    somas = pd.concat(somas.mul(1 + n / 100).rename(f"{{}}_{n}".format) for n in range(times))
    somas.to_csv(table)
    rows = [(item, f"m{n % 8}", ("WT", "KO")[n % 2]) for n, item in enumerate(somas.index)]
    pd.DataFrame(rows, columns=["id", "animal", "genotype"]).to_csv(groups, index=False)
    (neurons := work / "neurons").mkdir()
    for number, path in enumerate(sorted((data / "human_neurons/neurons").iterdir()) * times):
        moved_copy(path, neurons / f"{number}.ply", number)
    return {
        "soma cut": [neurons],
        "soma compare": [work / "soma cut", work / "soma cut"],
        "soma groups": [table, "--metadata", groups, "--measure", somas.columns[0]],
        "soma model": [table, "--k", "1-2"],
        "soma assign": [work / "soma model", table],
        "soma simulate": [work / "soma model", "-n", 20 * times],
    }


def spine_commands(work: Path, times: int) -> dict[str, list[object]]:
    """The same for spines."""
    data, table, model = public_data(), work / "spines.csv", work / "spine cluster"
    pd.read_csv(data / "human_spine_table/descriptors.csv", index_col=0)[:: 10 // times].to_csv(
        table
    )
    metadata = ["--metadata", data / "human_spine_table/metadata.csv"]
    return {
        "spine find": sorted((data / "confocal_dendrites/surfaces").iterdir())[: 3 * times],
        "spine measure": sorted((data / "confocal_spines/spines").iterdir())[: 3 * times],
        "spine groups": [table, *metadata],
        "spine cluster": [table],
        "spine analyse": [table, "--assignments", model / "assignments.csv", *metadata],
        "spine assign": [model, table],
        "spine simulate": [model, "-n", 20 * times],
    }


def main(work: Path) -> None:
    """The usual size is 5 neurons, 3 dendrites, 40 somas or 730 spines, and 20 new shapes."""
    seconds: dict[str, list[str]] = {}
    for times in (1, 10):
        (folder := work / str(times)).mkdir()
        commands = soma_commands(folder, times) | spine_commands(folder, times)
        for name, arguments in commands.items():
            out = [] if name == "soma compare" else ["-o", folder / name]
            cost = neuromorph(*name.split(), *arguments, *out)
            seconds.setdefault(name, []).append(f"{cost.seconds:.1f}")
    for name, figures in seconds.items():
        show(name, f"{' and '.join(figures)} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
