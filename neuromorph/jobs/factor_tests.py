"""Test clusters, and somas' descriptors, against the metadata."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from neuromorph.io.factors import read_factors
from neuromorph.io.tables import write_csv
from neuromorph.jobs.cohorts import Included, each_clustering, read_assigned
from neuromorph.parameters import Parameters, StatisticsParameters
from neuromorph.report.figures.distributions import shares_by_factor
from neuromorph.report.figures.style import save_figure
from neuromorph.soma.descriptors import GLOBAL_DESCRIPTORS
from neuromorph.soma.network import soma_cohort
from neuromorph.stats.association import Associations, ClusterTest, FactorTest
from neuromorph.stats.cluster_tests import compare_clusters
from neuromorph.stats.differences import Difference, compare_groups, summarise
from neuromorph.stats.factors import Column, Factor, find_factors, find_nesting
from neuromorph.verdict import Outcome

_DESCRIPTIVE = "descriptive only: these descriptors defined the clusters"


def test_spines(
    out: Path,
    parameters: Parameters,
    table: Path,
    assignments: Mapping[str, Path],
    metadata: Path | None,
    dendrite_metadata: Path | None = None,
) -> Outcome:
    """Write the tests of the clusters against each factor."""
    for folder, assigned in each_clustering(out, assignments):
        spines, clusters, _ = read_assigned(table, "spine", assigned)
        columns, notes = read_factors(spines.ids, metadata, dendrite_metadata)
        found = compare_clusters(clusters, columns, parameters.tests)
        values = _write_associations(folder, found, "spines")
    return Outcome(values=values, notes=notes + found.notes)


def test_somas(
    out: Path,
    parameters: Parameters,
    table: Path,
    assignments: Mapping[str, Path],
    metadata: Path | None,
) -> Outcome:
    """The same for somas, with their likeness classes and each of their descriptors."""
    for folder, assigned in each_clustering(out, assignments):
        somas, clusters, _ = read_assigned(table, "soma", assigned)
        columns, notes = read_factors(somas.ids, metadata)
        found = compare_clusters(clusters, columns, parameters.tests)
        values = _write_associations(folder, found, "somas")
        if likeness := somas.text.get("likeness_class"):
            tests = compare_clusters(likeness, {"cluster": clusters, **columns}, parameters.tests)
            _write(folder / "likeness_tests.csv", FactorTest, tests.factors)
        _write_descriptor_tests(
            folder, somas, Factor.of("cluster", clusters), columns, parameters.tests
        )
    return Outcome(values=values, notes=notes + found.notes)


def _write_associations(out: Path, found: Associations, what: str) -> dict[str, float]:
    _write(out / "tests.csv", FactorTest, found.factors)
    _write(out / "cluster_tests.csv", ClusterTest, found.clusters)
    write_csv(out / "counts.csv", found.counts, ("factor", "level", "cluster", "count"))
    if found.counts:
        save_figure(shares_by_factor(found, what), out / "shares")
    return {
        f"p_{test.factor}": test.p_nested for test in found.factors if np.isfinite(test.p_nested)
    }


def _write_descriptor_tests(
    out: Path,
    somas: Included,
    clusters: Factor,
    columns: Mapping[str, Column],
    parameters: StatisticsParameters,
) -> None:
    ray_graph = dict(soma_cohort(somas.numbers, somas.ids, 0).quantities)
    whole = {
        n: q for n, q in GLOBAL_DESCRIPTORS.items() if n in somas.numbers and n != "vertex_count"
    }
    nesting, differences = find_nesting(columns)[0], []
    for factor in [clusters, *find_factors(columns, parameters)[0]]:
        for family in (ray_graph, whole):
            found = compare_groups(
                {n: somas.numbers[n] for n in family}, family, factor, nesting, parameters
            )
            if factor is clusters and family is ray_graph:
                found = [replace(difference, verdict=_DESCRIPTIVE) for difference in found]
            differences += found
    _write(out / "descriptor_tests.csv", Difference, differences)
    groups = {"all": clusters.codes >= 0} | {
        n: clusters.codes == i for i, n in enumerate(clusters.levels)
    }
    rows = (
        {
            "cluster": cluster,
            "descriptor": name,
            "units": kind.units,
            **summarise(somas.numbers[name][members], kind.domain),
        }
        for cluster, members in groups.items()
        for name, kind in (ray_graph | whole).items()
    )
    write_csv(out / "summary.csv", rows)


def _write(path: Path, kind: type, results: Iterable[Any]) -> None:
    write_csv(path, map(vars, results), [field.name for field in fields(kind)])
