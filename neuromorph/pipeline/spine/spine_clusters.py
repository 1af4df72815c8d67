"""Cluster the spines."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.io.files import naming
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cluster_tables import assigning_if_frozen, write_clustering
from neuromorph.pipeline.cohort import CLUSTERING_FILES
from neuromorph.pipeline.cohort_tables import read_included
from neuromorph.pipeline.spine.spine_descriptors import SPINE_COHORT
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task


def _plan(inputs: Inputs) -> Task:
    return inputs.task(
        _cluster,
        table=SPINE_COHORT.table(inputs),
        decisions=SPINE_COHORT.decisions(inputs),
        notes=SPINE_COHORT.notes(inputs),
        plot=not inputs.standalone,  # Importing matplotlib would be a good part of its time.
    )


def _cluster(
    out: Path,
    parameters: Parameters,
    *,
    table: Path,
    decisions: Mapping[str, str],
    notes: Sequence[str],
    plot: bool,
) -> Outcome:
    from neuromorph.spine.clusters import cluster_spines

    spines = read_included(table, "spine", decisions)
    with naming(table):
        clustering = cluster_spines(spines.numbers, parameters, spines.ids)
    values = write_clustering(out, clustering, spines, parameters.spine_clusters.keep_k)
    write_csv(out / "families.csv", clustering.families, ("covariance", "k", "bic"))
    if plot:
        from neuromorph.report.figures.models import bic_curve
        from neuromorph.report.figures.style import save_figure

        save_figure(bic_curve(clustering.selection), out / "bic")
    return Outcome(
        values={**values, "covariance": clustering.model.family},
        notes=[*notes, *spines.notes, *clustering.notes],
    )


SPINE_CLUSTERS = Stage(
    name="spine_clusters",
    group="spine_models",
    description="A mixture fitted to the spines: the choice of K, their clusters, the model.",
    version=4,
    plan=assigning_if_frozen(SPINE_COHORT, _plan),
    upstream=SPINE_COHORT.stages,
    parameters=("spine_clusters",),
    reads_curated=True,
    files=(*CLUSTERING_FILES, "families.csv", "bic.svg", "bic.png"),
)
