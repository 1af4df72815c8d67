"""Test the somas' clusters, likeness classes and descriptors against the metadata."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.io.factors import read_factors
from neuromorph.io.tables import write_csv, write_records
from neuromorph.parameters import Parameters, StatisticsParameters
from neuromorph.pipeline.cohort import assignments_of, each_clustering, for_each_k
from neuromorph.pipeline.cohort_tables import Included, read_assigned
from neuromorph.pipeline.factor_tests import TEST_FILES, write_factor_tests
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES
from neuromorph.pipeline.soma.soma_clusters import SOMA_CLUSTERS
from neuromorph.pipeline.soma.soma_descriptors import SOMA_COHORT
from neuromorph.soma.columns import GLOBAL_DESCRIPTORS
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

if TYPE_CHECKING:
    from neuromorph.stats.factors import Column

_DESCRIPTIVE = "descriptive only: these descriptors defined the clusters"


def _plan(inputs: Inputs) -> Task:
    return inputs.task(
        _test,
        assignments=assignments_of(inputs, SOMA_CLUSTERS),
        table=SOMA_COHORT.table(inputs),
        metadata=inputs.file(RAW_MESHES, "metadata"),
    )


def _test(
    out: Path,
    parameters: Parameters,
    *,
    assignments: Mapping[str, Path],
    table: Path,
    metadata: Path | None,
) -> Outcome:
    from neuromorph.stats.association import FactorTest
    from neuromorph.stats.cluster_tests import compare_clusters

    for folder, assigned in each_clustering(out, assignments):
        somas, clusters, _ = read_assigned(table, "soma", assigned)
        columns, notes = read_factors(somas.ids, metadata, folders_are="individual")
        outcome = write_factor_tests(
            folder, "somas", clusters, {**columns, "id": somas.ids}, parameters.tests
        )
        if likeness := somas.text.get("likeness_class"):
            tests = compare_clusters(likeness, {"cluster": clusters, **columns}, parameters.tests)
            write_records(folder / "likeness_tests.csv", FactorTest, tests.factors)
        _write_descriptor_tests(folder, somas, clusters, columns, parameters.tests)
    return replace(outcome, notes=[*notes, *outcome.notes])


def _write_descriptor_tests(
    out: Path,
    somas: Included,
    labels: list[str],
    columns: "Mapping[str, Column]",
    parameters: StatisticsParameters,
) -> None:
    from neuromorph.soma.network import soma_cohort
    from neuromorph.stats.differences import Difference, compare_ranks, summarise
    from neuromorph.stats.factors import Factor, find_factors, find_nesting

    ray_graph = dict(soma_cohort(somas.numbers, somas.ids, 0).quantities)
    whole = {name: kind for name, kind in GLOBAL_DESCRIPTORS.items() if name in somas.numbers}
    whole.pop("vertex_count", None)
    clusters = Factor.of("cluster", labels)
    nesting = find_nesting(columns)[0]
    differences = []
    for factor in [clusters, *find_factors(columns, parameters)[0]]:
        for family in (ray_graph, whole):
            values = {name: somas.numbers[name] for name in family}
            found = compare_ranks(values, family, factor, nesting, parameters)
            if factor is clusters and family is ray_graph:
                found = [replace(difference, verdict=_DESCRIPTIVE) for difference in found]
            differences += found
    write_records(out / "descriptor_tests.csv", Difference, differences)

    groups = {level: clusters.codes == code for code, level in enumerate(clusters.levels)}
    rows = (
        {"cluster": cluster, "descriptor": name, "units": kind.units}
        | summarise(somas.numbers[name][members], kind.domain)
        for cluster, members in {"all": clusters.codes >= 0, **groups}.items()
        for name, kind in (ray_graph | whole).items()
    )
    write_csv(out / "summary.csv", rows)


SOMA_TESTS = Stage(
    name="soma_tests",
    group="soma_models",
    description="The somas' clusters and descriptors against each column of the metadata.",
    version=5,
    plan=_plan,
    upstream=(*SOMA_COHORT.stages, SOMA_CLUSTERS),
    parameters=("tests",),
    files=for_each_k(*TEST_FILES, "likeness_tests.csv", "descriptor_tests.csv", "summary.csv"),
)
