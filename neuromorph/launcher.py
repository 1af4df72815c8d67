"""Start Dagster on a dataset: for one run, or as the UI."""

from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from neuromorph.dataset.findings import Findings, gather_findings
from neuromorph.dataset.last_run import LastRun, raw_state
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.run import Run
from neuromorph.pipeline.stages import STAGES
from neuromorph.project import open_pipeline

LOOPBACK = "127.0.0.1"


@dataclass
class RunReport(Findings):
    """The findings, and what the run did."""

    computed: dict[str, list[str]] = field(default_factory=dict)
    """The ids computed by each asset that did work."""
    removed: list[str] = field(default_factory=list)
    """The items whose raw files are gone, and now their results too."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """The user's files that were in a result's way: where each was, and where it is now."""


def run_dataset(
    folder: str | Path = ".",
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    prune: bool = False,
) -> RunReport:
    """Bring every asset up to date, through Dagster, on local workers or a Dask ``scheduler``.

    The results of a whole input that has vanished are removed only with ``prune``.
    """
    dataset = Dataset.open(folder)
    with open_pipeline(dataset, scheduler=scheduler, workers=workers, prune=prune) as run:
        failed = _update(run)
    findings = gather_findings({name: run.manifests[name] for name in STAGES})
    findings.notes += run.notes
    findings.failed |= failed
    return RunReport(
        **vars(findings),
        computed={name: run.computed[name] for name in STAGES if name in run.computed}
        | run.computed,
        removed=run.removed,
        set_aside=run.keeper.set_aside,
    )


def _update(run: Run) -> dict[str, str]:
    """Returns why any of the user's assets failed."""
    run.acknowledge()
    state = run.state
    last, raw = LastRun.read(state), raw_state(state, run.raw_listing)
    is_shown = last.is_shown(state)
    failed: dict[str, str] = {}
    modules = last.modules
    if is_shown and raw == last.raw and state.is_intact():  # No stage need even plan.
        run.manifests.update({name: state.stored(name) for name in STAGES})
    elif not is_shown or state.forecast().stale:
        # Only now: importing Dagster takes longer than a run with nothing to do.
        failed, modules = import_module("neuromorph.assets.launch").execute(run)
    run.finish()
    if not failed:
        LastRun.write(state, raw, modules)
    return failed


def serve_ui(
    folder: str | Path, port: int, *, scheduler: str | None = None, workers: int | None = None
) -> int:
    """Run Dagster's web server and daemon until interrupted. Returns their exit code."""
    dataset = Dataset.open(folder)
    serve = import_module("neuromorph.assets.server").serve
    return int(serve(dataset, LOOPBACK, port, scheduler, workers))
