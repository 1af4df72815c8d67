"""One more dendrite on 20,000 spines, with the model refitted and with it frozen."""

import tempfile
from pathlib import Path

import pandas as pd

import neuromorph as nm
from benchmarks.spine_cluster import write_spines
from benchmarks.timing import neuromorph, public_data, show

_SPINES, _ON_A_DENDRITE = 20_000, 100


def main(work: Path) -> None:
    """The spines are a table, so no time goes on meshes."""
    table = pd.read_csv(public_data() / "human_spine_table/descriptors.csv", index_col=0)
    nm.init_dataset(work, versioned=False)

    def run_with(dendrites_added: int) -> float:
        count = _SPINES + dendrites_added * _ON_A_DENDRITE
        write_spines(work / "data/raw/spine_descriptors.csv", table, count)
        return neuromorph("run", "-C", work).seconds

    refit = run_with(0)
    nm.freeze_model(work, "spines")
    nm.run_dataset(work)
    frozen = run_with(1)
    figure = f"{frozen:.1f} s of {refit:.0f} s: {frozen / refit:.2f}"
    show("A run with a frozen model, against a fit", figure, "≤ 0.2")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
