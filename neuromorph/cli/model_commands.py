"""The commands that use a stored model, which are the same for somas and spines."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

from neuromorph.cli import options
from neuromorph.cli.printing import print_notes

Model = Annotated[Path, Argument(metavar="MODEL_DIR", help="The folder that holds model.npz.")]
K = Annotated[int | None, Option("--k", min=1, help="Use the fit with this K, not the best.")]


def add_model_commands(app: Typer, kind: str) -> None:
    """Add ``simulate`` and ``assign``."""

    @app.command(help=f"Draw new {kind}s from a model.")
    def simulate(
        model: Model,
        out: options.Out,
        count: Annotated[int, Option("-n", "--count", min=1, max=99_999, help="How many.")] = 10,
        cluster: Annotated[int | None, Option(help="Draw from this cluster only.")] = None,
        k: K = None,
        seed: options.Seed = None,
    ) -> None:
        from neuromorph.standalone.stored_models import simulate_shapes

        parameters = options.parameters_from(None, simulation={"seed": seed})
        done = simulate_shapes(kind, model, out, count, cluster, k, parameters)
        print_notes(done.notes)
        found = done.values
        echo(f"{found['shapes']:,} {kind}s; {found['rejected_share']:.1%} of draws rejected: {out}")

    @app.command(help=f"Give new {kind}s their cluster, without refitting.")
    def assign(model: Model, table: options.Descriptors, out: options.Out, k: K = None) -> None:
        from neuromorph.standalone.stored_models import assign_shapes

        done = assign_shapes(kind, model, table, out, k)
        print_notes(done.notes)
        echo(f"{done.values['assigned']:,} {kind}s: {out / 'assignments.csv'}")
