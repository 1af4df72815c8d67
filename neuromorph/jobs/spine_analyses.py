"""Explain the clusters of spines, and ask how distinct they are."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

import numpy as np

from neuromorph.io.factors import dendrites_of
from neuromorph.io.files import naming
from neuromorph.io.models import load_model
from neuromorph.io.tables import write_columns, write_csv
from neuromorph.jobs.cohorts import each_clustering, read_assigned
from neuromorph.parameters import Parameters
from neuromorph.report.figures.models import scaling_plot
from neuromorph.report.figures.style import save_figure
from neuromorph.spine.continuum import Separation, analyse_separation
from neuromorph.spine.explain import ScoredRule, explain_clusters, mean_f1
from neuromorph.stats.separation import MEMBERSHIP_LEVELS, Pair
from neuromorph.verdict import Outcome


def find_rules(
    out: Path,
    parameters: Parameters,
    table: Path,
    assignments: Mapping[str, Path],
    dendrites: Mapping[str, str],
) -> Outcome:
    """Write ``rules.csv`` for each clustering."""
    for folder, assigned in each_clustering(out, assignments):
        spines, clusters, _ = read_assigned(table, "spine", assigned)
        count, notes = len(set(clusters)), list(spines.notes)
        with naming(table):
            owners = dendrites_of(spines.ids, dendrites)
            rules = (
                explain_clusters(spines.numbers, clusters, owners, parameters.rules)
                if count > 1
                else []
            )
        write_csv(
            folder / "rules.csv", map(vars, rules), [field.name for field in fields(ScoredRule)]
        )
        if count > 1 and (silent := sorted(set(clusters) - {rule.cluster for rule in rules})):
            notes.append(f"no rule describes the spines of cluster {', '.join(silent)}")
    return Outcome(
        values={"rules": len(rules), "mean_f1": mean_f1(rules, count) if rules else None},
        notes=notes,
    )


def analyse(
    out: Path,
    parameters: Parameters,
    table: Path,
    assignments: Mapping[str, Path],
    dendrites: Mapping[str, str],
    model: Path | None,
) -> Outcome:
    """Write the tables on membership, overlap, scaling and stability, and the verdict."""
    fitted = load_model(model, "spine") if model else None
    for folder, assigned in each_clustering(out, assignments):
        spines, clusters, probabilities = read_assigned(table, "spine", assigned)
        with naming(table):
            owners = dendrites_of(spines.ids, dendrites)
            found = analyse_separation(
                spines.numbers,
                clusters,
                owners,
                parameters,
                model=fitted,
                probabilities=probabilities,
            )
        values = _write_separation(folder, found, spines.ids, clusters)
        save_figure(scaling_plot(found, clusters), folder / "scaling")
    return Outcome(values=values)


def _write_separation(
    out: Path, found: Separation, ids: list[str], clusters: list[str]
) -> dict[str, object]:
    def by_cluster(name: str, columns: Mapping[str, np.ndarray]) -> None:
        cells = {key: values.tolist() for key, values in columns.items()}
        write_columns(out / name, {"cluster": found.clusters, **cells})

    above = {
        f"above_{level}": counts
        for level, counts in zip(MEMBERSHIP_LEVELS, found.confident.T, strict=True)
    }
    by_cluster("membership.csv", {"spines": found.sizes, **above})
    by_cluster("stability.csv", {"spines": found.sizes, "jaccard": found.jaccard})
    by_cluster("scaling.csv", dict(zip("xyz", found.places.T, strict=True)))
    named = (
        {**vars(p), "first": found.clusters[p.first], "second": found.clusters[p.second]}
        for p in found.pairs
    )
    write_csv(out / "overlap.csv", named, [field.name for field in fields(Pair)])
    places = dict(zip("xyz", found.spine_places.T.tolist(), strict=True))
    write_columns(out / "spine_scaling.csv", {"id": ids, "cluster": clusters, **places})
    values = {"verdict": found.verdict, "clusters": len(found.clusters), "modes": found.modes}
    write_csv(out / "separation.csv", [values])
    return {**values, "least_jaccard": float(found.jaccard.min())}
