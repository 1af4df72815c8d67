"""Test clusters against the metadata, as the somas' and the spines' stages both do."""

from collections.abc import Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

from neuromorph.io.tables import write_csv, write_records
from neuromorph.parameters import StatisticsParameters
from neuromorph.verdict import Outcome

if TYPE_CHECKING:
    from neuromorph.stats.factors import Column

TEST_FILES = ("tests.csv", "cluster_tests.csv", "counts.csv", "shares.svg", "shares.png")


def write_factor_tests(
    out: Path,
    what: str,
    clusters: Sequence[str],
    columns: "Mapping[str, Column]",
    parameters: StatisticsParameters,
) -> Outcome:
    """Write the ``TEST_FILES``. The values are each factor's corrected p."""
    from neuromorph.report.figures.distributions import shares_by_factor
    from neuromorph.report.figures.style import save_figure
    from neuromorph.stats.association import ClusterTest, FactorTest
    from neuromorph.stats.cluster_tests import compare_clusters

    found = compare_clusters(clusters, columns, parameters)
    write_records(out / "tests.csv", FactorTest, found.factors)
    write_records(out / "cluster_tests.csv", ClusterTest, found.clusters)
    write_csv(out / "counts.csv", found.counts, ("factor", "level", "cluster", "count"))
    if found.counts:
        save_figure(shares_by_factor(found, what), out / "shares")
    tested = {f"p_{t.factor}": t.p_adjusted for t in found.factors if isfinite(t.p_adjusted)}
    return Outcome(values=tested, notes=found.notes)
