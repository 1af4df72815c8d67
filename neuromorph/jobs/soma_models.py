"""Learn the somas' network, and cluster them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import networkx as nx

from neuromorph.io.files import naming
from neuromorph.io.tables import read_own_csv, write_csv
from neuromorph.jobs.cohorts import read_included, write_clustering
from neuromorph.parameters import Parameters
from neuromorph.report.figures.models import bic_curve, network_diagram
from neuromorph.report.figures.style import save_figure
from neuromorph.soma.clusters import cluster_somas, learn_soma_network, soma_stability
from neuromorph.soma.network import NEXT, Arc, slice_columns, soma_cohort
from neuromorph.verdict import Outcome

_ARC_COLUMNS = ("from", "to", "strength", "direction")


def learn_network(
    out: Path,
    parameters: Parameters,
    table: Path,
    decisions: Mapping[str, bool],
    notes: Sequence[str] = (),
) -> Outcome:
    """Write the kept arcs as CSV, as GraphML and as a figure, and every arc that was found."""
    somas = read_included(table, "soma", decisions)
    with naming(table):
        arcs = learn_soma_network(somas.numbers, parameters, somas.ids)
    kept = [arc for arc in arcs if arc.kept]
    for name, chosen in (("arcs.csv", kept), ("all_arcs.csv", arcs)):
        rows = (dict(zip(_ARC_COLUMNS, vars(arc).values(), strict=False)) for arc in chosen)
        write_csv(out / name, rows, _ARC_COLUMNS)
    variables = list(slice_columns(soma_cohort(somas.numbers, somas.ids, 0)))
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from([*variables, *(name + NEXT for name in variables)])
    graph.add_weighted_edges_from(((a.source, a.target, a.strength) for a in kept), "strength")
    nx.write_graphml_xml(graph, out / "network.graphml")
    save_figure(network_diagram(variables, kept), out / "network")
    return Outcome(values={"arcs": len(kept)}, notes=[*notes, *somas.notes])


def cluster(
    out: Path, parameters: Parameters, table: Path, decisions: Mapping[str, bool], arcs: Path
) -> Outcome:
    """Write the mixture, the choice of K, the assignments and their stability."""
    somas, settings = read_included(table, "soma", decisions), parameters.soma_clusters
    network = [
        Arc(row["from"], row["to"], row["strength"], row["direction"], kept=True)
        for row in read_own_csv(arcs)
    ]
    with naming(table):
        clustering = cluster_somas(somas.numbers, network, parameters, somas.ids)
    values = write_clustering(out, clustering, settings.keep_k)
    stability, labels = soma_stability(clustering, settings), clustering.assignments()[0]
    same_k = (
        stability.chosen_ks.count(clustering.model.k) / len(stability.chosen_ks)
        if stability.chosen_ks
        else None
    )
    rows = (
        {
            "cluster": number,
            "somas": int((labels == number).sum()),
            "jaccard": jaccard,
            "same_k_share": same_k,
        }
        for number, jaccard in enumerate(stability.jaccard.tolist(), 1)
    )
    write_csv(out / "stability.csv", rows)
    save_figure(bic_curve(clustering.selection), out / "bic")
    return Outcome(values={**values, "same_k_share": same_k}, notes=clustering.notes)
