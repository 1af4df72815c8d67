"""Measure somas."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph.io.ply import read_labelled_ply
from neuromorph.io.tables import write_csv
from neuromorph.io.zarr_store import add_zarr
from neuromorph.parameters import Parameters
from neuromorph.quantity import TEXT, VERDICT_QUANTITIES, Quantity, flat_columns
from neuromorph.soma.columns import ray_graph_quantities
from neuromorph.soma.descriptors import GLOBAL_DESCRIPTORS, global_descriptors
from neuromorph.soma.ray_graph import trace_ray_graph
from neuromorph.verdict import Outcome, Verdict


def describe(
    _: Path, parameters: Parameters, file: Path, doubt: str, apical: Sequence[float | None]
) -> Outcome:
    """One soma's descriptors. A ``doubt`` about its cut stays with them."""
    soma, _labels = read_labelled_ply(file)
    direction = None if None in apical else np.array(apical)
    graph = trace_ray_graph(soma, direction, parameters.ray_graph)
    values = {**global_descriptors(soma), "axis_sign": graph.axis_sign, **graph.descriptors}
    return Outcome(Verdict.from_doubts([doubt, graph.verdict.reason]), values)


def tabulate(out: Path, parameters: Parameters, rows: Sequence[Mapping[str, Any]]) -> Outcome:
    """Write all somas' descriptors."""
    quantities = soma_quantities(parameters.ray_graph.sections)
    write_csv(out / "descriptors.csv", rows, ["id", *flat_columns(quantities)])
    add_zarr(out, quantities)
    return Outcome()


def soma_quantities(sections: int) -> dict[str, Quantity]:
    """Every column of the table but the id."""
    axis_sign = Quantity(TEXT, "what set the direction of the axis: apical dendrite or skew")
    return {
        **VERDICT_QUANTITIES,
        **GLOBAL_DESCRIPTORS,
        "axis_sign": axis_sign,
        **ray_graph_quantities(sections),
    }
