"""Cluster spines."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from neuromorph.io.files import naming
from neuromorph.io.tables import write_csv
from neuromorph.jobs.cohorts import read_included, write_clustering
from neuromorph.parameters import Parameters
from neuromorph.spine.clusters import cluster_spines
from neuromorph.verdict import Outcome


def cluster(
    out: Path,
    parameters: Parameters,
    table: Path,
    decisions: Mapping[str, bool],
    notes: Sequence[str] = (),
    plot: bool = True,
) -> Outcome:
    """Write the mixture, the choice of K and of covariance, and the assignments."""
    spines = read_included(table, "spine", decisions)
    with naming(table):
        clustering = cluster_spines(spines.numbers, parameters, spines.ids)
    values = write_clustering(out, clustering, parameters.spine_clusters.keep_k)
    write_csv(out / "families.csv", clustering.families, ("covariance", "k", "bic"))
    if plot:  # Importing matplotlib would be a good part of the command's time.
        from neuromorph.report.figures.models import bic_curve
        from neuromorph.report.figures.style import save_figure

        save_figure(bic_curve(clustering.selection), out / "bic")
    return Outcome(
        values={**values, "covariance": clustering.model.covariance},
        notes=[*notes, *spines.notes, *clustering.notes],
    )
