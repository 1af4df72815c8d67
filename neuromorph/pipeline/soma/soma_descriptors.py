"""Measure each soma."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Records, Stage, Work
from neuromorph.io.descriptor_store import EXPORT, STORE, table_of, write_export, write_store
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cohort import Cohort
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES
from neuromorph.pipeline.soma.somas import (
    APICAL,
    SOMA_INPUTS,
    SOMAS,
    decided_rows,
    decisions_on_somas,
)
from neuromorph.soma.columns import soma_quantities
from neuromorph.verdict import Outcome, Verdict


def _plan(inputs: Inputs) -> Plan:
    def plan_soma(item: str, record: Record) -> Work:
        return inputs.task(
            _describe,
            file=inputs.path(SOMAS, f"{item}.ply"),
            doubt=record.outcome.verdict.reason,
            copy_of=record.outcome.values["copy_of"],
            apical=[record.outcome.values[column] for column in APICAL],
        )

    def plan_table(records: Records) -> Work:
        decisions = decisions_on_somas(inputs, inputs.upstream[SOMAS.name].items)
        is_modelled = not inputs.file(RAW_MESHES, "descriptors")
        return inputs.task(
            _tabulate,
            rows=decided_rows(records, decisions),
            decided=decisions.words,
            lapsed=decisions.lapsed,
            notes=decisions.notes("soma") if is_modelled else [],
        )

    return Plan(inputs.each(SOMAS, plan_soma), plan_table)


def _describe(
    _: Path,
    parameters: Parameters,
    *,
    file: Path,
    doubt: str,
    copy_of: str,
    apical: Sequence[float | None],
) -> Outcome:
    """A ``doubt`` about the cut stays with its descriptors."""
    from neuromorph.io.ply import read_labelled_ply
    from neuromorph.soma.descriptors import global_descriptors
    from neuromorph.soma.ray_graph import trace_ray_graph

    soma, _labels = read_labelled_ply(file)
    direction = None if None in apical else np.array(apical)
    graph = trace_ray_graph(soma, direction, parameters.ray_graph)
    values = {
        **global_descriptors(soma),
        "axis_sign": graph.axis_sign,
        **graph.descriptors,
        "copy_of": copy_of,
    }
    return Outcome(Verdict.from_doubts([doubt, graph.verdict.reason]), values)


def _tabulate(
    out: Path,
    parameters: Parameters,
    *,
    rows: Sequence[Mapping[str, Any]],
    decided: Mapping[str, str],
    lapsed: Sequence[str],
    notes: Sequence[str],
) -> Outcome:
    quantities = soma_quantities(parameters.ray_graph.sections)
    table = table_of(rows, quantities)
    write_store(out, table, quantities)
    write_export(out, table, quantities)
    return Outcome(notes=notes, decided=decided, lapsed=lapsed)


SOMA_DESCRIPTORS = Stage(
    name="soma_descriptors",
    group="neurons",
    description="Each soma's global and ray-graph descriptors, as Zarr and as CSV.",
    version=4,
    plan=_plan,
    upstream=(*SOMA_INPUTS, SOMAS),
    reads_curated=True,
    parameters=("ray_graph",),
    unit="neuron",
    files=(EXPORT, STORE),
)
SOMA_COHORT = Cohort("soma", RAW_MESHES, SOMA_DESCRIPTORS)
