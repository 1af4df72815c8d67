"""Ask how distinct the clusters of spines are."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.errors import some_of
from neuromorph.io.factors import dendrites_of
from neuromorph.io.files import naming
from neuromorph.io.tables import write_columns, write_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cluster_tables import unstable_notes
from neuromorph.pipeline.cohort import assignments_of, each_clustering, for_each_k
from neuromorph.pipeline.cohort_tables import read_assigned
from neuromorph.pipeline.frozen import unless_frozen
from neuromorph.pipeline.spine.spine_clusters import SPINE_CLUSTERS
from neuromorph.pipeline.spine.spine_descriptors import SPINE_COHORT
from neuromorph.quantity import LEAST_JACCARD, MEMBERSHIP_LEVELS
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

if TYPE_CHECKING:
    from neuromorph.spine.continuum import Separation

_TABLES = ("membership", "stability", "overlap", "separation", "scaling", "spine_scaling")


def _plan(inputs: Inputs) -> Task:
    return inputs.task(
        _analyse,
        assignments=assignments_of(inputs, SPINE_CLUSTERS),
        table=SPINE_COHORT.table(inputs),
        dendrites=SPINE_COHORT.dendrites(inputs),
        model=inputs.file(SPINE_CLUSTERS, "model.npz"),
    )


def _analyse(
    out: Path,
    parameters: Parameters,
    *,
    assignments: Mapping[str, Path],
    table: Path,
    dendrites: Mapping[str, str],
    model: Path | None,
) -> Outcome:
    from neuromorph.io.models import load_model
    from neuromorph.report.figures.models import scaling_plot
    from neuromorph.report.figures.style import save_figure
    from neuromorph.spine.continuum import analyse_separation

    fitted = load_model(model, "spine") if model else None
    for folder, assigned in each_clustering(out, assignments):
        spines, clusters, given = read_assigned(table, "spine", assigned)
        with naming(table):
            owners = dendrites_of(spines.ids, dendrites)
            found = analyse_separation(
                spines.numbers, clusters, owners, parameters, model=fitted, probabilities=given
            )
        values = _write(folder, found, spines.ids, clusters)
        save_figure(scaling_plot(found, clusters), folder / "scaling")
    untested = some_of(
        f"{found.clusters[pair.first]} and {found.clusters[pair.second]}"
        for pair in found.pairs
        if pair.separate is None
    )
    note = f"too few spines to test for a gap between clusters {untested}"
    unstable = unstable_notes("spine", found.clusters, found.jaccard)
    return Outcome(values=values, notes=[note, *unstable] if untested else unstable)


def _write(out: Path, found: "Separation", ids: list[str], labels: list[str]) -> dict[str, object]:
    from neuromorph.stats.separation import Pair

    def by_cluster(name: str, columns: Mapping[str, np.ndarray]) -> None:
        cells = {key: values.tolist() for key, values in columns.items()}
        write_columns(out / name, {"cluster": found.clusters, **cells})

    levels = (f"above_{level}" for level in MEMBERSHIP_LEVELS)
    above = dict(zip(levels, found.confident.T, strict=True))
    by_cluster("membership.csv", {"spines": found.sizes, **above})
    by_cluster("stability.csv", {"spines": found.sizes, "jaccard": found.jaccard})
    by_cluster("scaling.csv", dict(zip("xyz", found.places.T, strict=True)))
    named = (
        {**vars(p), "first": found.clusters[p.first], "second": found.clusters[p.second]}
        for p in found.pairs
    )
    write_csv(out / "overlap.csv", named, [field.name for field in fields(Pair)])
    places = dict(zip("xyz", found.spine_places.T.tolist(), strict=True))
    write_columns(out / "spine_scaling.csv", {"id": ids, "cluster": labels, **places})
    values = {"verdict": found.verdict, "clusters": len(found.clusters), "modes": found.modes}
    write_csv(out / "separation.csv", [values])
    unstable = int((found.jaccard < LEAST_JACCARD).sum())
    return {**values, "least_jaccard": float(found.jaccard.min()), "unstable_clusters": unstable}


SPINE_ANALYSES = Stage(
    name="spine_analyses",
    group="spine_models",
    description="Membership, overlap, scaling and stability: separate clusters, or a continuum?",
    version=4,
    plan=unless_frozen("spine", "spine_analyses", _plan),
    upstream=(*SPINE_COHORT.stages, SPINE_CLUSTERS),
    parameters=("spine_clusters", "tests"),
    reads_curated=True,
    files=for_each_k(*(f"{name}.csv" for name in _TABLES), "scaling.svg", "scaling.png"),
)
