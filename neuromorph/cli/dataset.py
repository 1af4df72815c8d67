"""Commands on a whole dataset."""

import json
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer, echo

from neuromorph.cli.options import AsJson, DatasetFolder, Scheduler, Workers
from neuromorph.cli.printing import print_notes, print_reasons
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.verdict import STANDING_AFTER

if TYPE_CHECKING:
    from neuromorph.dataset.findings import Findings

app = Typer()


@app.command()
def init(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path()) -> None:
    """Make a dataset, with git and DVC set up."""
    from neuromorph.project import init_dataset

    dataset = init_dataset(folder)
    echo(f"{dataset.root} is a dataset. Fill the folders in data/raw, then `neuromorph run`.")


@app.command()
def run(
    folder: DatasetFolder = Path(),
    as_json: AsJson = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    prune: Annotated[
        bool, Option("--prune", help="Remove the results of a whole input that has vanished.")
    ] = False,
) -> None:
    """Bring every asset up to date."""
    from neuromorph.launcher import run_dataset

    report = run_dataset(folder, scheduler=scheduler, workers=workers, prune=prune)
    if as_json:
        keys = ("computed", "failed", "removed", "set_aside")
        echo(json.dumps({key: getattr(report, key) for key in keys}, indent=1))
    else:
        for asset, items in report.computed.items():
            echo(f"computed  {asset}: {some_of(items, 3) or 'no item'}")
        _print_losses(report.removed, report.set_aside)
        _print_findings(report)
        done = "Done" if report.computed or report.set_aside else "Everything is up to date"
        echo(f"{done}, but {len(report.failed):,} failed." if report.failed else f"{done}.")
    raise Exit(1 if report.failed else 0)


@app.command()
def status(folder: DatasetFolder = Path(), as_json: AsJson = False) -> None:
    """Say what is stale and why, and what failed or needs review."""
    from neuromorph.project import dataset_status

    found = dataset_status(folder)
    if as_json:
        echo(json.dumps(asdict(found), indent=1))
        return
    for asset, reasons in found.stale.items():
        for why, items in _by_reason(reasons).items():
            echo(f"stale  {asset}: {some_of(items, 3)}: {why}")
    _print_findings(found)
    if found.refusal:
        echo(f"`neuromorph run` would refuse: {found.refusal}.")
    elif found.stale:
        echo("`neuromorph run` updates what is stale.")
    else:
        echo("Everything is up to date.")


@app.command()
def diff(
    revision: Annotated[str, Argument(metavar="[REV]", help="A git commit.")] = "HEAD",
    folder: DatasetFolder = Path(),
    as_json: AsJson = False,
) -> None:
    """Name the somas and spines added, removed and changed since a commit."""
    from neuromorph.history import diff_dataset

    with warnings.catch_warnings(record=True) as caught:
        changes = diff_dataset(folder, revision)
    for warning in caught:
        if warning.category is UserWarning:
            echo(f"note  {warning.message}", err=True)
    if as_json:
        echo(json.dumps(asdict(changes), indent=1))
        return
    for label, items in (("added", changes.added), ("removed", changes.removed)):
        if items:
            echo(f"{label}  {some_of(items, 50)}")
    print_reasons("changed", {item: _old_and_new(cells) for item, cells in changes.changed.items()})
    counts = (f"{len(items):,} {label}" for label, items in vars(changes).items())
    echo(f"{', '.join(counts)} since {revision}.")


@app.command()
def freeze(
    what: Annotated[str, Argument(metavar="somas|spines")], folder: DatasetFolder = Path()
) -> None:
    """Keep today's clusters, and assign later items to them."""
    from neuromorph.freezing import freeze_model

    echo(f"Frozen in {freeze_model(folder, what)}. Commit that folder; delete it to fit anew.")


@app.command()
def ui(
    folder: DatasetFolder = Path(),
    port: Annotated[int, Option(min=1, max=65535, help="The port, on loopback.")] = 3000,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Browse the dataset in Dagster, and process files as they arrive."""
    from neuromorph.launcher import LOOPBACK, serve_ui

    echo(f"Starting Dagster on http://{LOOPBACK}:{port}. Ctrl-C stops it.")
    if serve_ui(folder, port, scheduler=scheduler, workers=workers) > 0:
        raise NeuromorphError("Dagster stopped, for the reason above")


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("demo"), workers: Workers = None
) -> None:
    """Make a synthetic dataset and run it."""
    from neuromorph.demo import make_demo
    from neuromorph.launcher import run_dataset

    dataset = make_demo(folder, workers)
    report = run_dataset(dataset.root, workers=workers)
    _print_findings(report)
    echo(dataset.folder("report") / "index.html")
    raise Exit(1 if report.failed else 0)


@app.command(hidden=True)
def step(name: str, folder: DatasetFolder = Path()) -> None:
    """Do one stage of dvc.yaml. A failed item does not fail it."""
    from neuromorph.project import run_step

    done = run_step(folder, name)
    if done.computed:
        echo(f"computed {json.dumps(done.computed)}")
    _print_losses(done.removed, done.keeper.set_aside)


def _old_and_new(cells: dict[str, list[object]]) -> str:
    def shown(value: object) -> str:
        return (
            f"{value:.6g}" if isinstance(value, float) else "none" if value is None else str(value)
        )

    return some_of((f"{name} {shown(old)} → {shown(new)}" for name, (old, new) in cells.items()), 4)


def _print_losses(removed: list[str], set_aside: dict[str, str]) -> None:
    if removed:
        echo(f"removed  the results of {some_of(removed, 50)}")
    if set_aside:
        echo(f"set aside  {some_of(set_aside, 3)}: look in set_aside/")


def _print_findings(findings: "Findings") -> None:
    for why, assets in _by_reason(findings.skipped).items():
        echo(f"skipped  {', '.join(assets)}: {why}")
    print_notes(findings.notes)
    for word, items in _by_reason(findings.decisions).items():
        echo(f"{STANDING_AFTER[word]}  {some_of(items, 3)}")
    print_reasons("review", findings.review)
    print_reasons("failed", findings.failed)
    print_reasons("lapsed", dict.fromkeys(findings.lapsed, "it was decided on another surface"))
    if waiting := {*findings.review, *findings.lapsed}:
        echo(f"{len(waiting):,} to look at, with `neuromorph review`.")


def _by_reason(reasons: dict[str, str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for item, why in reasons.items():
        grouped.setdefault(why, []).append(item)
    return grouped
