"""Model, analyse and simulate from loose tables."""

from dataclasses import replace
from pathlib import Path

from neuromorph.io.metadata import decisions
from neuromorph.io.tables import EMPTY_TABLE, read_table
from neuromorph.loose.batch import open_batch
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task


def model_somas(
    table: Path, out: Path, metadata: Path | None, parameters: Parameters
) -> list[Outcome]:
    """The network, the clusters and the tests."""
    cohort = {
        "table": table,
        "decisions": decisions(read_table(metadata) if metadata else EMPTY_TABLE),
    }
    assigned = {"table": table, "assignments": {"": out / "assignments.csv"}, "metadata": metadata}
    with open_batch(out, parameters, [table, metadata]) as batch:
        return [
            batch.one(Task("soma_models:learn_network", cohort), "network"),
            batch.one(Task("soma_models:cluster", cohort | {"arcs": out / "arcs.csv"}), "clusters"),
            batch.one(Task("factor_tests:test_somas", assigned), "tests"),
        ]


def cluster_spines(
    table: Path, out: Path, metadata: Path | None, parameters: Parameters
) -> Outcome:
    """The mixture and the assignments."""
    chosen = decisions(read_table(metadata) if metadata else EMPTY_TABLE)
    with open_batch(out, parameters, [table, metadata]) as batch:
        task = Task("spine_models:cluster", {"table": table, "decisions": chosen, "plot": False})
        return batch.one(task, "clusters")


def analyse_spines(
    table: Path,
    assignments: Path,
    out: Path,
    metadata: Path | None,
    dendrites: Path | None,
    parameters: Parameters,
) -> list[Outcome]:
    """The tests, the rules and the tables on separation, side by side."""
    assigned = {"table": table, "assignments": {"": assignments}}
    nested = assigned | {
        "dendrites": (read_table(metadata) if metadata else EMPTY_TABLE).by_id("dendrite")
    }
    models = (folder / "model.npz" for folder in assignments.absolute().parents[:2])
    tasks = {
        "separation": Task(
            "spine_analyses:analyse", nested | {"model": next(filter(Path.is_file, models), None)}
        ),
        "tests": Task(
            "factor_tests:test_spines",
            assigned | {"metadata": metadata, "dendrite_metadata": dendrites},
        ),
        "rules": Task("spine_analyses:find_rules", nested),
    }
    with open_batch(out, parameters, [table, assignments, metadata, dendrites]) as batch:
        return batch.all(tasks, "analyses")


def simulate_shapes(
    kind: str,
    model: Path,
    out: Path,
    count: int,
    cluster: int | None,
    k: int | None,
    parameters: Parameters,
) -> Outcome:
    """One PLY for each shape, and ``simulated.csv``."""
    arguments = {"model": model, "kind": kind, "count": count, "cluster": cluster, "k": k}
    with open_batch(out, parameters, []) as batch:
        outcome = batch.one(Task("simulation:draw", arguments), "shapes")
    surplus = [
        path for path in out.glob(f"{kind}_{'[0-9]' * 5}.ply") if int(path.stem[-5:]) > count
    ]
    note = f"{out} also holds {len(surplus)} shapes from an earlier run, not in simulated.csv"
    return replace(outcome, notes=[*outcome.notes, note]) if surplus else outcome


def assign_shapes(kind: str, model: Path, table: Path, out: Path, k: int | None) -> Outcome:
    """``assignments.csv`` for a table's rows."""
    with open_batch(out, Parameters(), [table, model / "assignments.csv"]) as batch:
        return batch.one(
            Task("simulation:assign", {"model": model, "kind": kind, "table": table, "k": k}),
            "rows",
        )
