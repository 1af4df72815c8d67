"""Cluster the somas."""

from collections.abc import Mapping
from pathlib import Path

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.io.files import naming
from neuromorph.io.tables import read_own_csv, write_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cluster_tables import assigning_if_frozen, unstable_notes, write_clustering
from neuromorph.pipeline.cohort import CLUSTERING_FILES
from neuromorph.pipeline.cohort_tables import read_included
from neuromorph.pipeline.soma.soma_descriptors import SOMA_COHORT
from neuromorph.pipeline.soma.soma_network import SOMA_NETWORK
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task


def _plan(inputs: Inputs) -> Task:
    return inputs.task(
        _cluster,
        arcs=inputs.require(SOMA_NETWORK, "arcs.csv"),
        table=SOMA_COHORT.table(inputs),
        decisions=SOMA_COHORT.decisions(inputs),
    )


def _cluster(
    out: Path, parameters: Parameters, *, arcs: Path, table: Path, decisions: Mapping[str, str]
) -> Outcome:
    from neuromorph.report.figures.models import bic_curve
    from neuromorph.report.figures.style import save_figure
    from neuromorph.soma.clusters import cluster_somas, soma_stability
    from neuromorph.soma.network import Arc

    somas = read_included(table, "soma", decisions)
    network = [
        Arc(row["from"], row["to"], row["strength"], row["direction"], kept=True)
        for row in read_own_csv(arcs)
    ]
    with naming(table):
        clustering = cluster_somas(somas.numbers, network, parameters, somas.ids)
    values = write_clustering(out, clustering, somas, parameters.soma_clusters.keep_k)
    jaccards = soma_stability(clustering, parameters.soma_clusters)
    ks = clustering.choice.refit_ks
    same_k = {"same_k_share": ks.count(clustering.model.k) / len(ks) if ks else None}
    labels = clustering.assignments()[0]
    rows = (
        {"cluster": number, "somas": int((labels == number).sum()), "jaccard": jaccard, **same_k}
        for number, jaccard in enumerate(jaccards.tolist(), 1)
    )
    write_csv(out / "stability.csv", rows)
    save_figure(bic_curve(clustering.selection), out / "bic")
    unstable = unstable_notes("soma", range(1, clustering.model.k + 1), jaccards)
    return Outcome(values={**values, **same_k}, notes=[*clustering.notes, *unstable])


SOMA_CLUSTERS = Stage(
    name="soma_clusters",
    group="soma_models",
    description="A mixture of those networks: the choice of K, each soma's cluster, and the model.",
    version=4,
    plan=assigning_if_frozen(SOMA_COHORT, _plan),
    upstream=(*SOMA_COHORT.stages, SOMA_NETWORK),
    parameters=("soma_clusters",),
    reads_curated=True,
    files=(*CLUSTERING_FILES, "stability.csv", "bic.svg", "bic.png"),
)
