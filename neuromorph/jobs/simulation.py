"""Simulate shapes, and assign new ones, with a stored model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from neuromorph.errors import NeuromorphError
from neuromorph.geometry.measures import signed_volume
from neuromorph.io.files import naming
from neuromorph.io.models import load_model
from neuromorph.io.ply import write_ply
from neuromorph.io.tables import write_csv
from neuromorph.jobs.cohorts import ASSIGNMENTS, read_included, write_assignments
from neuromorph.models.cohort import complete_columns
from neuromorph.parameters import Parameters
from neuromorph.simulation.shapes import SimulatedShape, simulate
from neuromorph.verdict import Outcome

_MOST_REJECTED = 0.98


def draw(
    out: Path,
    parameters: Parameters,
    model: Path,
    kind: str,
    count: int,
    cluster: int | None,
    k: int | None,
) -> Outcome:
    """Write ``count`` shapes, from one cluster or from all in their shares."""
    shapes = simulate(
        load_model(model, kind), count, cluster=cluster, seed=parameters.simulation.seed, k=k
    )
    return _write(out, ((f"{kind}_{number:05d}", shape) for number, shape in enumerate(shapes, 1)))


def draw_each_cluster(out: Path, parameters: Parameters, model: Path) -> Outcome:
    """Write the same number of shapes for each cluster."""
    fitted, (count, seed) = (
        load_model(model),
        (parameters.simulation.per_cluster, parameters.simulation.seed),
    )
    named = (
        (f"cluster_{cluster}_{number:04d}", shape)
        for cluster in range(1, fitted.k + 1)
        for number, shape in enumerate(simulate(fitted, count, cluster=cluster, seed=seed), 1)
    )
    return _write(out, named)


def assign(out: Path, _: Parameters, model: Path, kind: str, table: Path, k: int | None) -> Outcome:
    """Write the clusters of a table's rows, without refitting."""
    fitted, rows = load_model(model, kind), read_included(table, kind, {})
    with naming(table):
        if not rows.ids:
            raise NeuromorphError("it has no row that is ok. Give a table of measured shapes")
        _ids, values = complete_columns(rows.numbers, fitted.columns, rows.ids)
    write_assignments(out / ASSIGNMENTS, rows.ids, *fitted.assign_values(values, k))
    return Outcome(values={"assigned": len(rows.ids)}, notes=rows.notes)


def _write(out: Path, shapes: Iterable[tuple[str, SimulatedShape]]) -> Outcome:
    rows: list[dict[str, Any]] = []
    for name, shape in shapes:
        write_ply(out / f"{name}.ply", shape.mesh.vertices, shape.mesh.faces)
        measures = {
            "volume": signed_volume(shape.mesh.vertices, shape.mesh.faces),
            "area": float(shape.mesh.area),
        }
        rows.append(
            {"id": name, "cluster": shape.cluster, "rejected_draws": shape.rejected, **measures}
        )
    write_csv(out / "simulated.csv", rows)
    rejected = sum(row["rejected_draws"] for row in rows)
    share = rejected / (rejected + len(rows))
    doubt = (
        f"{share:.0%} of draws were rejected: rings describe these shapes too poorly to simulate"
    )
    notes = [doubt] if share > _MOST_REJECTED else []
    return Outcome(values={"shapes": len(rows), "rejected_share": share}, notes=notes)
