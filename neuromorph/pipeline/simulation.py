"""Draw new somas or spines from their model."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.errors import NotEnoughDataError
from neuromorph.io.tables import write_csv
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

if TYPE_CHECKING:
    from neuromorph.simulation.shapes import SimulatedShape


def simulation_of(kind: str, clusters: Stage) -> Stage:
    """The stage that draws the same number of shapes from each cluster."""

    def plan(inputs: Inputs) -> Task:
        return inputs.task(_draw_each_cluster, model=inputs.require(clusters, "model.npz"))

    return Stage(
        name=f"simulated_{kind}s",
        group=clusters.group,
        description=f"New {kind}s drawn from each cluster, closed and free of self-intersection.",
        version=4,
        plan=plan,
        upstream=(clusters,),
        parameters=("simulation",),
        files=("simulated.csv", "{id}.ply"),
    )


def draw_named(
    out: Path,
    parameters: Parameters,
    *,
    model: Path,
    kind: str,
    names: list[str],
    cluster: int | None,
    k: int | None,
) -> Outcome:
    """A shape for each name, from one cluster or from all in their shares."""
    from neuromorph.io.models import load_model
    from neuromorph.simulation.shapes import simulate

    fitted = load_model(model, kind)
    shapes = simulate(fitted, len(names), cluster=cluster, seed=parameters.simulation.seed, k=k)
    return _write(out, zip(names, shapes, strict=True))


def _draw_each_cluster(out: Path, parameters: Parameters, *, model: Path) -> Outcome:
    from neuromorph.io.models import load_model
    from neuromorph.simulation.shapes import simulate

    fitted = load_model(model)
    count, seed = parameters.simulation.per_cluster, parameters.simulation.seed
    refusals: dict[int, str] = {}

    def named() -> "Iterator[tuple[str, SimulatedShape]]":
        for cluster in range(1, fitted.k + 1):
            try:
                shapes = list(simulate(fitted, count, cluster=cluster, seed=seed))
            except NotEnoughDataError as error:
                refusals[cluster] = str(error)
            else:
                yield from ((f"cluster_{cluster}_{n:04d}", s) for n, s in enumerate(shapes, 1))
        if len(refusals) == fitted.k:
            raise NotEnoughDataError(
                "every cluster was refused. In the first, " + refusals[1].partition(": ")[2]
            )

    values = _write(out, named()).values
    return Outcome(
        values={**values, "refused_clusters": list(refusals)}, notes=[*refusals.values()]
    )


def _write(out: Path, shapes: "Iterable[tuple[str, SimulatedShape]]") -> Outcome:
    from neuromorph.geometry.measures import signed_volume
    from neuromorph.io.ply import write_ply

    rows: list[dict[str, Any]] = []
    for name, shape in shapes:
        mesh = shape.mesh
        write_ply(out / f"{name}.ply", mesh.vertices, mesh.faces)
        drawn = {"id": name, "cluster": shape.cluster, "rejected_draws": shape.rejected}
        rows.append(drawn | {"volume": signed_volume(mesh.vertices, mesh.faces), "area": mesh.area})
    write_csv(out / "simulated.csv", rows)
    rejected = sum(row["rejected_draws"] for row in rows)
    share = rejected / (rejected + len(rows))
    return Outcome(values={"shapes": len(rows), "rejected_share": share})
