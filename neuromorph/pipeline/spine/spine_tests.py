"""Test the spines' clusters against the metadata."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.io.factors import filled, read_factors
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cohort import assignments_of, each_clustering, for_each_k
from neuromorph.pipeline.cohort_tables import read_assigned
from neuromorph.pipeline.factor_tests import TEST_FILES, write_factor_tests
from neuromorph.pipeline.spine.raw_spines import RAW_SPINES
from neuromorph.pipeline.spine.spine_clusters import SPINE_CLUSTERS
from neuromorph.pipeline.spine.spine_descriptors import SPINE_COHORT
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task


def _plan(inputs: Inputs) -> Task:
    return inputs.task(
        _test,
        assignments=assignments_of(inputs, SPINE_CLUSTERS),
        table=SPINE_COHORT.table(inputs),
        metadata=inputs.file(RAW_SPINES, "metadata"),
        dendrite_metadata=inputs.file(RAW_SPINES, "dendrite_metadata"),
    )


def _test(
    out: Path,
    parameters: Parameters,
    *,
    assignments: Mapping[str, Path],
    table: Path,
    metadata: Path | None,
    dendrite_metadata: Path | None,
) -> Outcome:
    for folder, assigned in each_clustering(out, assignments):
        spines, clusters, _ = read_assigned(table, "spine", assigned)
        columns, notes = read_factors(spines.ids, metadata, dendrite_metadata)
        if np.isfinite(traced := spines.numbers.get("distance_to_soma", np.empty(0))).any():
            columns["distance_to_soma"] = filled(columns.get("distance_to_soma"), traced)
        outcome = write_factor_tests(
            folder, "spines", clusters, {**columns, "id": spines.ids}, parameters.tests
        )
    return replace(outcome, notes=[*notes, *outcome.notes])


SPINE_TESTS = Stage(
    name="spine_tests",
    group="spine_models",
    description="The spines' clusters against each factor, pooled and with respect for nesting.",
    version=5,
    plan=_plan,
    upstream=(*SPINE_COHORT.stages, SPINE_CLUSTERS),
    parameters=("tests",),
    files=for_each_k(*TEST_FILES),
)
