"""Commands on spines, outside any dataset."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, echo

from neuromorph.cli import options
from neuromorph.cli.groups import spine_groups
from neuromorph.cli.model_commands import add_model_commands
from neuromorph.cli.printing import (
    conclude,
    print_dendrites,
    print_notes,
    print_reasons,
    print_selection,
    print_tests,
)

app = Typer(no_args_is_help=True, help="Find, measure, cluster, analyse and simulate spines.")


@app.command()
def find(
    paths: Annotated[
        list[Path],
        Argument(metavar="PATH...", help="Meshes or volumes of dendrites or cells, or folders."),
    ],
    out: options.Out,
    scale: options.Scale = None,
    units: options.Units = None,
    label: options.Label = None,
    params: options.Params = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find the spines on dendrites, and measure both."""
    from neuromorph.dataset.findings import gather_findings
    from neuromorph.standalone.dendrites import find_in_files

    parameters = options.parameters_from(params, execution={"workers": workers})
    parameters = options.with_file_options(parameters, "dendrite_files", scale, units, label)
    done = find_in_files(paths, out, parameters, scheduler)
    print_notes(done.notes)
    findings = gather_findings(done.manifests)
    print_reasons("failed", findings.failed)
    print_reasons("review", findings.review)
    print_dendrites(out / "dendrites.csv")
    found = done.values
    echo(f"{found['spines_ok']:,} spines ok, {found['spines_review']:,} for review: {out}")
    raise Exit(1 if findings.failed else 0)


@app.command()
def measure(
    paths: Annotated[
        list[Path],
        Argument(metavar="PATH...", help="Dendrites' folders or files, or single spines."),
    ],
    out: options.Out,
    bases: Annotated[
        Path | None, Option(metavar="FILE", help="Insertion points: a table in µm, or VRML.")
    ] = None,
    surfaces: Annotated[
        Path | None, Option(metavar="DIR", help="A surface named after each dendrite.")
    ] = None,
    scale: options.Scale = None,
    units: options.Units = None,
    params: options.Params = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Repair and measure spines."""
    from neuromorph.standalone.spines import measure_files

    parameters = options.parameters_from(params, execution={"workers": workers})
    parameters = options.with_file_options(parameters, "spine_files", scale, units)
    done = measure_files(paths, out, parameters, bases, surfaces, scheduler)
    print_notes(done.notes)
    flagged = done.manifests["spine_descriptors"].flagged("spines")
    conclude(flagged, done.values["spines"], out / "spines.csv")


@app.command()
def cluster(
    table: options.Descriptors,
    out: options.Out,
    k: options.Ks = None,
    keep: options.Keep = None,
    covariance: Annotated[
        str | None, Option(help="spherical, diagonal, tied, full, network, or (the default) best.")
    ] = None,
    restarts: Annotated[int | None, Option(help="Starts for each K.")] = None,
    linear: Annotated[
        bool, Option("--linear", help="Transform no column, as in the paper.")
    ] = False,
    metadata: options.Metadata = None,
    seed: options.Seed = None,
    params: options.Params = None,
) -> None:
    """Cluster spines with a mixture of Gaussians, or of Bayesian networks."""
    from neuromorph.standalone.spines import cluster_spines

    chosen = {
        "covariance": covariance,
        "restarts": restarts,
        "linear": linear or None,
        "seed": seed,
    }
    parameters = options.parameters_from(params, spine_clusters=options.k_range(k, keep) | chosen)
    done = cluster_spines(table, out, metadata, parameters)
    print_selection(out / "selection.csv")
    print_notes(done.notes)
    found = done.values
    echo(f"{found['modelled']:,} spines, K = {found['k']}, {found['covariance']} covariance: {out}")


@app.command()
def analyse(
    table: options.Descriptors,
    assignments: Annotated[Path, Option(metavar="FILE", help="A table of id and cluster.")],
    out: options.Out,
    metadata: options.Metadata = None,
    dendrites: Annotated[Path | None, Option(metavar="FILE", help="Factors by dendrite.")] = None,
    seed: options.Seed = None,
    params: options.Params = None,
) -> None:
    """Test and explain clusters, and ask if they are separate."""
    from neuromorph.standalone.spines import analyse_spines

    seeds = {section: {"seed": seed} for section in ("tests", "rules", "spine_clusters")}
    parameters = options.parameters_from(params, **seeds)
    done = analyse_spines(table, assignments, out, metadata, dendrites, parameters)
    print_tests(out / "tests.csv")
    print_notes(done.notes)
    found = done.values
    if found["rules"]:
        echo(f"{found['rules']} rules, with a mean F1 of {found['mean_f1']:.2f} on unseen spines")
    modes = f"at least {found['modes']}" if found["verdict"] == "undetermined" else found["modes"]
    echo(f"{found['verdict']}: {found['clusters']} clusters in {modes} mode(s): {out}")


app.command("groups")(spine_groups)
add_model_commands(app, "spine")
