"""Commands on somas, outside any dataset."""

import json
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Annotated

from typer import Argument, Exit, Option, Typer, echo

from neuromorph.cli import options
from neuromorph.cli.groups import soma_groups
from neuromorph.cli.model_commands import add_model_commands
from neuromorph.cli.printing import (
    conclude,
    print_notes,
    print_reasons,
    print_selection,
    print_table,
    print_tests,
)

app = Typer(no_args_is_help=True, help="Cut, compare, model and simulate somas.")


@app.command()
def cut(
    meshes: Annotated[
        list[Path], Argument(metavar="MESH...", help="Meshes or volumes, or folders of them.")
    ],
    out: options.Out,
    scale: options.Scale = None,
    units: options.Units = None,
    label: options.Label = None,
    params: options.Params = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Repair neurons and cut out their somas."""
    from neuromorph.standalone.somas import cut_files

    parameters = options.parameters_from(params, execution={"workers": workers})
    parameters = options.with_file_options(parameters, "neuron_files", scale, units, label)
    done = cut_files(meshes, out, parameters, scheduler)
    print_notes(done.notes)
    somas = done.manifests["somas"]
    conclude(somas.flagged("somas"), len(somas.items), out / "somas.csv")


@app.command()
def compare(
    first: Annotated[Path, Argument(metavar="A")],
    second: Annotated[Path, Argument(metavar="B")],
    as_json: options.AsJson = False,
) -> None:
    """RMSE in µm and volume of A over B, for two files or two folders."""
    from neuromorph.standalone.compare import compare_paths

    agreements, failed, notes = compare_paths(first, second)
    if as_json:
        found = {item: asdict(agreement) for item, agreement in agreements.items()}
        echo(json.dumps({"compared": found, "failed": failed, "notes": notes}, indent=1))
    else:
        rows = [(item, found.rmse, found.volume_ratio) for item, found in agreements.items()]
        if len(rows) > 1:
            rows.append(("(mean)", fmean(row[1] for row in rows), fmean(row[2] for row in rows)))
        print_table(("id", "rmse", "volume_ratio"), rows)
        print_notes(notes)
        print_reasons("failed", failed)
    raise Exit(1 if failed else 0)


@app.command()
def model(
    table: options.Descriptors,
    out: options.Out,
    metadata: options.Metadata = None,
    k: options.Ks = None,
    keep: options.Keep = None,
    resample: Annotated[str | None, Option(help="somas, or rows as in the thesis.")] = None,
    covariance: Annotated[str | None, Option(help="template (the default), or network.")] = None,
    seed: options.Seed = None,
    params: options.Params = None,
) -> None:
    """Learn the somas' network, cluster them, and test the clusters."""
    from neuromorph.standalone.somas import model_somas

    parameters = options.parameters_from(
        params,
        soma_network={"resample": resample, "seed": seed},
        soma_clusters=options.k_range(k, keep) | {"covariance": covariance, "seed": seed},
        tests={"seed": seed},
    )
    done = model_somas(table, out, metadata, parameters)
    print_selection(out / "selection.csv")
    print_tests(out / "tests.csv")
    print_notes(done.notes)
    found = done.values
    again = "" if found["same_k_share"] is None else f" ({found['same_k_share']:.0%} of resamples)"
    echo(f"{found['modelled']:,} somas, {found['arcs']} arcs, K = {found['k']}{again}: {out}")


app.command("groups")(soma_groups)
add_model_commands(app, "soma")
