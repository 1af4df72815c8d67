"""Simulate shapes, and assign new ones, with a stored model."""

from dataclasses import replace
from pathlib import Path

from neuromorph.dataset.output_folder import OutputFolder
from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import naming
from neuromorph.io.models import MODEL, load_model
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cluster_tables import poor_fit_notes, poor_fits, write_assignments
from neuromorph.pipeline.cohort import ASSIGNMENTS
from neuromorph.pipeline.cohort_tables import read_included
from neuromorph.pipeline.simulation import draw_named
from neuromorph.pipeline.stages import STAGES
from neuromorph.standalone.command import Done, existing, files_of, run_command
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task


def simulate_shapes(
    kind: str,
    model: Path,
    out: Path,
    count: int,
    cluster: int | None,
    k: int | None,
    parameters: Parameters,
) -> Done:
    """One PLY for each shape, and ``simulated.csv``."""
    names = [f"{kind}_{number:05d}" for number in range(1, count + 1)]
    stored = _model_file(model, kind)

    def plan(inputs: Inputs) -> Task:
        return inputs.task(draw_named, model=stored, kind=kind, names=names, cluster=cluster, k=k)

    stage = replace(STAGES[f"simulated_{kind}s"], plan=plan, upstream=())
    files = files_of(stage, ids=names)
    return run_command(
        OutputFolder(out, f"{kind} simulate"), parameters, stages=[stage], inputs=[], files=files
    )


def assign_shapes(kind: str, model: Path, table: Path, out: Path, k: int | None) -> Done:
    """``assignments.csv`` for a table's rows."""
    stored = _model_file(model, kind)
    rows = existing(table)
    stage = Stage(
        name="assignments",
        group=f"{kind}_models",
        description="The clusters of a table's rows, without refitting.",
        version=1,
        plan=lambda inputs: inputs.task(_assign, model=stored, kind=kind, table=rows, k=k),
        files=(ASSIGNMENTS,),
    )
    return run_command(
        OutputFolder(out, f"{kind} assign"),
        Parameters(),
        stages=[stage],
        inputs=[table],
        files=files_of(stage),
    )


def _model_file(model: Path, kind: str) -> Path:
    load_model(model, kind)  # Refuse a wrong one before anything else.
    return (model if model.is_file() else model / MODEL).absolute()


def _assign(
    out: Path, _: Parameters, *, model: Path, kind: str, table: Path, k: int | None
) -> Outcome:
    fitted = load_model(model, kind)
    rows = read_included(table, kind, {})
    with naming(table):
        if not rows.ids:
            raise NeuromorphError("it has no row that is ok. Give a table of measured shapes")
        clusters, probabilities = fitted.assign(rows.numbers, k, rows.ids)
    poor = poor_fits(fitted, rows)
    write_assignments(out / ASSIGNMENTS, rows.ids, clusters, probabilities, poor)
    notes = [*rows.notes, *poor_fit_notes(kind, rows.ids, poor)]
    return Outcome(values={"assigned": len(rows.ids)}, notes=notes)
