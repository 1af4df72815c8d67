"""The sweep over K against scikit-learn's, and the growth of ``spine cluster``."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.timing import neuromorph, public_data, seconds, show
from neuromorph import Mixture

KS = range(2, 11)
ONE_START = ("--k", "2-10", "--covariance", "full", "--restarts", 1, "--linear")


def write_spines(path: Path, table: pd.DataFrame, count: int) -> None:
    """Real rows with a little noise, a hundred to each dendrite."""
    rng = np.random.default_rng(0)
    drawn = rng.choice(table.to_numpy(), count) * rng.normal(1, 0.02, (count, table.shape[1]))
    drawn.clip(table.min().to_numpy(), table.max().to_numpy(), out=drawn)
    ids = pd.Index([f"d{number // 100}/{number}" for number in range(count)], name="id")
    pd.DataFrame(drawn, ids, table.columns).to_csv(path, float_format="%.7g")


def main(work: Path, sizes: list[int]) -> None:
    """One k-means start from the same seed, and the same tolerance."""
    path = public_data() / "human_spine_table/descriptors.csv"
    table = pd.read_csv(path, index_col=0)
    rows = ((table - table.mean()) / table.std()).to_numpy()
    peers = [GaussianMixture(k, tol=1e-4, max_iter=300, random_state=0) for k in KS]
    with threadpool_limits(1):  # Its best setting.
        theirs = seconds(lambda: [peer.fit(rows) for peer in peers])
    mixture = Mixture(KS)
    ours = seconds(lambda: mixture.fit(rows), 3)
    gap = max(
        mixture.candidates_[k].bic - peer.bic(rows) for k, peer in zip(KS, peers, strict=True)
    )
    show("K = 2 to 10", f"{ours:.1f} s against {theirs:.1f} s: {theirs / ours:.1f}×", "≥ 8×")
    show("  our worst BIC less theirs", f"{gap:.2f}", "0")
    command = min(
        neuromorph("spine", "cluster", path, "-o", work, *ONE_START).seconds for _ in range(2)
    )
    show("  the whole command", f"{command:.1f} s: {theirs / command:.1f}×", "≥ 4×")
    default = neuromorph("spine", "cluster", path, "-o", work)
    show("The command with its defaults", f"{default.seconds:.1f} s")
    for count in sizes:
        write_spines(work / "t.csv", table, count)
        cost = neuromorph("spine", "cluster", work / "t.csv", "-o", work, *ONE_START)
        show(
            f"{count:,} spines", f"{cost.seconds:.0f} s, {cost.megabytes:.0f} MB", "linear, ≤ 4 GB"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), list(map(int, sys.argv[1:] or (100_000, 1_000_000))))
