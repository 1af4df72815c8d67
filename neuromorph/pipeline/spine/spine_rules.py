"""Describe each cluster of spines by a few rules."""

from collections.abc import Mapping
from pathlib import Path

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.io.factors import dendrites_of
from neuromorph.io.files import naming
from neuromorph.io.tables import write_records
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cohort import assignments_of, each_clustering, for_each_k
from neuromorph.pipeline.cohort_tables import read_assigned
from neuromorph.pipeline.frozen import unless_frozen
from neuromorph.pipeline.spine.spine_clusters import SPINE_CLUSTERS
from neuromorph.pipeline.spine.spine_descriptors import SPINE_COHORT
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task


def _plan(inputs: Inputs) -> Task:
    return inputs.task(
        _find_rules,
        assignments=assignments_of(inputs, SPINE_CLUSTERS),
        table=SPINE_COHORT.table(inputs),
        dendrites=SPINE_COHORT.dendrites(inputs),
    )


def _find_rules(
    out: Path,
    parameters: Parameters,
    *,
    assignments: Mapping[str, Path],
    table: Path,
    dendrites: Mapping[str, str],
) -> Outcome:
    from neuromorph.spine.explain import ScoredRule, explain_clusters, mean_f1

    for folder, assigned in each_clustering(out, assignments):
        spines, clusters, _ = read_assigned(table, "spine", assigned)
        notes = list(spines.notes)
        rules = []
        if len(set(clusters)) > 1:
            with naming(table):
                owners = dendrites_of(spines.ids, dendrites)
                rules = explain_clusters(spines.numbers, clusters, owners, parameters.rules)
            if silent := sorted(set(clusters) - {rule.cluster for rule in rules}):
                notes.append(f"no rule describes the spines of cluster {', '.join(silent)}")
        write_records(folder / "rules.csv", ScoredRule, rules)
    score = mean_f1(rules, len(set(clusters))) if rules else None
    return Outcome(values={"rules": len(rules), "mean_f1": score}, notes=notes)


SPINE_RULES = Stage(
    name="spine_rules",
    group="spine_models",
    description="A few rules that describe each cluster, scored on dendrites that they never saw.",
    version=3,
    plan=unless_frozen("spine", "spine_rules", _plan),
    upstream=(*SPINE_COHORT.stages, SPINE_CLUSTERS),
    parameters=("rules",),
    reads_curated=True,
    files=for_each_k("rules.csv"),
)
