"""Bootstrap structure searches against bnlearn's, and the growth of ``soma model``.

Needs Rscript on the PATH, with bnlearn (conda-forge's r-bnlearn).
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import neuromorph as nm
from benchmarks.timing import neuromorph, public_data, seconds, show
from neuromorph.parameters import NetworkParameters
from neuromorph.soma.network import learn_template, soma_cohort, stacked_pairs

BNLEARN = """
library(bnlearn); rows <- read.csv(commandArgs(TRUE)[1])
banned <- expand.grid(from = names(rows)[12:22], to = names(rows), stringsAsFactors = FALSE)
search <- list(score = "bic-g", blacklist = banned[banned$from != banned$to, ])
cat(system.time(boot.strength(rows, R = 200, algorithm = "hc", algorithm.args = search))[3])
"""


def main(work: Path) -> None:
    """On the published table, then on somas drawn from its model."""
    table = pd.read_csv(public_data() / "human_soma_table/descriptors.csv", index_col=0)
    cohort = soma_cohort(table, None, 1)
    names, rows, _ = stacked_pairs(cohort)
    pd.DataFrame(rows, columns=names).to_csv(work / "rows.csv", index=False)
    (work / "peer.R").write_text(BNLEARN)
    theirs = float(subprocess.check_output(["Rscript", work / "peer.R", work / "rows.csv"]))
    ours = seconds(lambda: learn_template(cohort, NetworkParameters(resample="rows")), 3)
    show(
        "200 bootstrap searches",
        f"{ours:.3f} s against {theirs:.1f} s: {theirs / ours:.0f}×",
        "≥ 10×",
    )
    model, rng = nm.cluster_somas(table).model, np.random.default_rng(0)
    for count in (1000, 10_000):
        drawn = model.scaling.backward(model.mixture().sample(np.zeros(count, int), rng))
        pd.DataFrame(drawn, columns=model.columns).to_csv(work / "t.csv", index_label="id")
        show(
            f"soma model, {count:,} somas",
            f"{neuromorph('soma', 'model', work / 't.csv', '-o', work / 'm').seconds:.1f} s",
            "linear",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
