"""Learn the somas' network."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.io.files import naming
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cohort_tables import read_included
from neuromorph.pipeline.frozen import unless_frozen
from neuromorph.pipeline.soma.soma_descriptors import SOMA_COHORT
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

_ARC_COLUMNS = ("from", "to", "strength", "direction")


def _plan(inputs: Inputs) -> Task:
    return inputs.task(
        _learn,
        table=SOMA_COHORT.table(inputs),
        decisions=SOMA_COHORT.decisions(inputs),
        notes=SOMA_COHORT.notes(inputs),
    )


def _learn(
    out: Path,
    parameters: Parameters,
    *,
    table: Path,
    decisions: Mapping[str, str],
    notes: Sequence[str],
) -> Outcome:
    import networkx as nx

    from neuromorph.report.figures.models import network_diagram
    from neuromorph.report.figures.style import save_figure
    from neuromorph.soma.clusters import learn_soma_network
    from neuromorph.soma.network import NEXT, slice_columns, soma_cohort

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
    return Outcome(values={"arcs": len(kept), "variables": variables}, notes=[*notes, *somas.notes])


SOMA_NETWORK = Stage(
    name="soma_network",
    group="soma_models",
    description="The spatial Bayesian network over the somas' sections, with its arcs' strengths.",
    version=3,
    plan=unless_frozen("soma", "soma_network", _plan),
    upstream=SOMA_COHORT.stages,
    parameters=("soma_network", "soma_clusters"),
    reads_curated=True,
    files=("arcs.csv", "all_arcs.csv", "network.graphml", "network.svg", "network.png"),
)
