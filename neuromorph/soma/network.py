"""The spatial dynamic Bayesian network, in which a section is a time step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.models.cohort import Cohort, Columns
from neuromorph.models.structure import bootstrap_arcs, descendants
from neuromorph.parameters import NetworkParameters
from neuromorph.quantity import flat_columns
from neuromorph.soma.columns import DEPTH_TERMS, count_sections, ray_graph_quantities

NEXT = "_next"


@dataclass(frozen=True)
class Arc:
    """An arc of the template. Its ``strength`` counts the searches that found it either way."""

    source: str
    target: str
    strength: float
    direction: float
    """Of those searches, the share in which it ran this way."""
    kept: bool


def soma_cohort(table: Columns, ids: Sequence[str] | None, at_least: int) -> Cohort:
    """A table's ray-graph descriptors, with our depth terms or the published ones."""
    sections = count_sections(table)
    if sections < 3:
        raise NeuromorphError(
            f"the table has no column height{sections + 1}. Use the published descriptors' names"
        )
    quantities = ray_graph_quantities(sections, published=f"{DEPTH_TERMS[0]}1" not in table)
    return Cohort.gather(table, flat_columns(quantities), ids, at_least, "somas")


def slice_columns(cohort: Cohort) -> dict[str, Sequence[str]]:
    """Each of a slice's 11 variables, with its column in each section."""
    series = (quantity.series.columns for quantity in cohort.quantities.values() if quantity.series)
    return {columns[0][:-1]: columns for columns in series}


def stacked_pairs(cohort: Cohort) -> tuple[list[str], Floats, Ints]:
    """Names, a row for each pair of neighbouring full slices, and the soma of each row."""
    variables = slice_columns(cohort)
    full = min(map(len, variables.values()))
    slices = np.array([[cohort.column(c[i]) for c in variables.values()] for i in range(full)])
    rows = np.concatenate([slices[:-1], slices[1:]], axis=1).transpose(0, 2, 1)
    names = [*variables, *(name + NEXT for name in variables)]
    return names, rows.reshape(-1, len(names)), np.tile(np.arange(len(cohort.ids)), full - 1)


def learn_template(cohort: Cohort, parameters: NetworkParameters) -> list[Arc]:
    """Every arc that a bootstrap search found, strongest first. Those ``kept`` form no cycle."""
    names, rows, somas = stacked_pairs(cohort)
    groups = somas if parameters.resample == "somas" else np.arange(len(rows))
    rng, sources = np.random.default_rng(parameters.seed), len(names) // 2
    shares = np.zeros((len(names), len(names)))
    shares[:sources] = bootstrap_arcs(rows, groups, sources, parameters.bootstraps, rng)
    strengths = (shares + shares.T).round(9)
    pairs = sorted(map(tuple, np.argwhere(np.triu(strengths))), key=lambda pair: -strengths[pair])
    kept, arcs = np.zeros(shares.shape, bool), []
    for i, j in pairs:
        i, j = (i, j) if shares[i, j] >= shares[j, i] else (j, i)
        if strong := bool(strengths[i, j] > parameters.min_strength):
            i, j = (j, i) if descendants(kept)[j, i] else (i, j)
            kept[i, j] = True
        strength = float(strengths[i, j])
        arcs.append(Arc(names[i], names[j], strength, float(shares[i, j]) / strength, strong))
    return arcs


def unroll(template: Sequence[Arc], cohort: Cohort) -> Mask:
    """The kept arcs, repeated in every section, as a matrix over the cohort's columns."""
    variables, position = slice_columns(cohort), list(cohort.quantities).index
    full = min(map(len, variables.values()))
    arcs = np.zeros((len(cohort.quantities),) * 2, bool)
    for arc in (arc for arc in template if arc.kept):
        targets = variables[arc.target.removesuffix(NEXT)][arc.target.endswith(NEXT) :]
        for source, target in zip(variables[arc.source][:full], targets, strict=False):
            arcs[position(source), position(target)] = True
    return arcs
