"""Write what comes of a clustering, whether it was fitted now or is frozen."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.dataset.stage import Inputs
from neuromorph.errors import NotEnoughDataError, some_of
from neuromorph.io.files import naming
from neuromorph.io.tables import write_columns, write_csv, write_records
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cluster_measures import ClusterMeasure, describe_clusters
from neuromorph.pipeline.cohort import ASSIGNMENTS, CLUSTERS, LEARNED_ARCS, Cohort
from neuromorph.pipeline.cohort_tables import Included, read_included
from neuromorph.pipeline.frozen import frozen_result, thaw
from neuromorph.quantity import LEAST_JACCARD
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

if TYPE_CHECKING:
    from neuromorph.models.cluster_model import ClusterModel
    from neuromorph.models.clustering import Clustering


def write_clustering(
    out: Path, clustering: "Clustering", rows: Included, keep: Collection[int]
) -> dict[str, Any]:
    """Write the model, ``selection.csv`` and the clusters. Returns the headline values."""
    from neuromorph.io.models import save_model

    model = clustering.model
    save_model(model, out)
    write_csv(out / "selection.csv", clustering.selection)
    arcs = np.argwhere(model.arcs[model.k]).tolist() if model.arcs else []
    named = ({"from": model.columns[i], "to": model.columns[j]} for i, j in arcs)
    write_csv(out / LEARNED_ARCS, named, ("from", "to"))
    kept = [k for k in keep if k in model.mixtures]
    _write_clusters(out, model, rows, kept)
    [chosen] = [row for row in clustering.selection if row["chosen"]]
    return {
        "modelled": len(rows.ids),
        "k": model.k,
        "bic": chosen["bic"],
        "bic_k": clustering.choice.bic_k,
        "k_refits": len(clustering.choice.refit_ks),
        "k_caveat": clustering.caveat,
        "kept_k": kept,
    }


def assigning_if_frozen(cohort: Cohort, plan: Callable[[Inputs], Task]) -> Callable[[Inputs], Task]:
    """The plan of a clustering stage, which fits nothing while its model is frozen."""

    def planned(inputs: Inputs) -> Task:
        if not (frozen := frozen_result(inputs, cohort.kind, f"{cohort.kind}_clusters")):
            return plan(inputs)
        return inputs.task(
            _assign_to_frozen,
            frozen=frozen,
            kind=cohort.kind,
            table=cohort.table(inputs),
            decisions=cohort.decisions(inputs),
        )

    return planned


def _assign_to_frozen(
    out: Path, _: Parameters, *, frozen: Path, kind: str, table: Path, decisions: Mapping[str, str]
) -> Outcome:
    from neuromorph.io.models import load_model

    outcome = thaw(frozen, out)
    model, rows = load_model(frozen, kind), read_included(table, kind, decisions)
    if not rows.ids:
        raise NotEnoughDataError(f"no {kind} is ok, so there is none to assign")
    with naming(table):
        poor = poor_fits(model, rows)
        _write_clusters(out, model, rows, outcome.values.get("kept_k", ()), poor)
    fitted_on = outcome.values["modelled"]
    values = {"modelled": len(rows.ids), "frozen_on": fitted_on, "poor_fits": poor.count(True)}
    told = f"{kind}s: assigned to a model frozen on {fitted_on:,}. Its parameters have no effect"
    notes = [told, *outcome.notes, *rows.notes, *poor_fit_notes(kind, rows.ids, poor)]
    return replace(outcome, values={**outcome.values, **values}, notes=notes)


def poor_fits(model: "ClusterModel", rows: Included) -> list[bool | None]:
    """None for each row, if the model is from before there was a threshold."""
    if np.isinf(model.poor_fit):
        return [None] * len(rows.ids)
    return list(model.fits_poorly(rows.numbers, rows.ids).tolist())


def poor_fit_notes(kind: str, ids: Sequence[str], poor: Sequence[bool | None]) -> list[str]:
    """A note that names those rows, if there are any."""
    from neuromorph.models.poor_fit import FLAGGED_SHARE

    named = some_of(item for item, is_poor in zip(ids, poor, strict=True) if is_poor)
    counts = f"{poor.count(True):,} of {len(ids):,} {kind}s"
    chance = f"of like ones, about {FLAGGED_SHARE:.0%} would"
    return [f"{counts} fit the model poorly ({chance}): {named}"] if named else []


def unstable_notes(kind: str, clusters: Sequence[object], jaccard: Floats) -> list[str]:
    """A note that names the clusters that resampling dissolves, if there are any."""
    weak = [str(c) for c, index in zip(clusters, jaccard, strict=True) if index < LEAST_JACCARD]
    told = f"{kind}s: resampling does not bring back cluster {', '.join(weak)}"
    return [f"{told} (Jaccard under {LEAST_JACCARD})"] if weak else []


def write_assignments(
    path: Path,
    ids: Sequence[str],
    clusters: Ints,
    probabilities: Floats,
    poor: Sequence[bool | None] | None = None,
) -> None:
    """Write ``id, cluster, probability``, and ``poor_fit`` for rows that were not fitted."""
    columns = {"id": ids, "cluster": clusters.tolist(), "probability": probabilities.tolist()}
    write_columns(path, columns if poor is None else {**columns, "poor_fit": poor})


def _write_clusters(
    out: Path,
    model: "ClusterModel",
    rows: Included,
    keep: Collection[int],
    poor: Sequence[bool | None] | None = None,
) -> None:
    for k in [None, *keep]:
        folder = out / f"k{k}" if k else out
        folder.mkdir(exist_ok=True)
        clusters, probabilities = model.assign(rows.numbers, k, rows.ids)
        write_assignments(folder / ASSIGNMENTS, rows.ids, clusters, probabilities, poor)
        write_records(
            folder / CLUSTERS, ClusterMeasure, describe_clusters(model.kind, rows.numbers, clusters)
        )
