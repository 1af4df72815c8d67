"""A dataset with this pipeline: make one, ask its status, or do one of DVC's steps."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neuromorph.dataset.dvc_files import pipeline_is_current, write_metrics, write_recipes
from neuromorph.dataset.findings import Findings, gather_findings
from neuromorph.dataset.layout import CURATED, PARAMS, SET_ASIDE, Dataset
from neuromorph.dataset.missing_inputs import check_inputs, check_pulled
from neuromorph.dataset.params_file import read_parameters
from neuromorph.dataset.raw_tree import RawTree
from neuromorph.dataset.run import Run, open_run
from neuromorph.dataset.scaffold import set_up_dataset
from neuromorph.dataset.state import State
from neuromorph.errors import MissingInputError, NeuromorphError
from neuromorph.parameters import Parameters
from neuromorph.pipeline.raw import raw_folder
from neuromorph.pipeline.reviewed import Reviewed
from neuromorph.pipeline.stages import STAGES

_NOT_CURRENT = "dvc.yaml does not have this version's stages. Run `neuromorph init` here"


@dataclass
class DatasetStatus(Findings):
    """The last run's findings, and for each ``stale`` asset the reason by id."""

    stale: dict[str, dict[str, str]] = field(default_factory=dict)
    refusal: str = ""
    """Why a run would refuse to start, if it would."""


def init_dataset(
    folder: str | Path, parameters: Parameters | None = None, *, versioned: bool = True
) -> Dataset:
    """Set a folder up as a dataset, with git and DVC if ``versioned``. Nothing in it is lost."""
    dataset = Dataset(Path(folder).resolve())
    set_up_dataset(dataset, STAGES, parameters or Parameters(), versioned)
    for path in (raw_folder(dataset.raw, name) for name in ("neurons", "dendrites", "spines")):
        if not path.is_symlink():
            path.mkdir(parents=True, exist_ok=True)
    return dataset


def dataset_status(folder: str | Path = ".") -> DatasetStatus:
    """Look at a dataset, changing nothing."""
    dataset = Dataset.open(folder)
    state = State(dataset, STAGES, read_parameters(dataset.root / PARAMS))
    stored = {name: state.stored(name) for name in STAGES}
    findings = gather_findings(stored | Reviewed(dataset, state.stored).manifests())
    status = DatasetStatus(**vars(findings), stale=state.forecast().stale)
    tree = RawTree.of(dataset)
    status.notes += tree.notes
    if any((dataset.root / SET_ASIDE).glob("*")):
        status.notes.append(f"{SET_ASIDE}/ holds files of yours that were in a result's way")
    status.refusal = refusal_of(state, tree)
    return status


def refusal_of(state: State, tree: RawTree) -> str:
    """Why a run would refuse to start, if it would."""
    try:
        check_pulled(state.dataset, state.stages)
        check_inputs(state, tree)
    except MissingInputError as error:
        return str(error)
    return ""


@contextmanager
def open_pipeline(dataset: Dataset, **options: Any) -> Iterator[Run]:
    """A run of this pipeline, with the options of ``open_run``.

    A typed decision is bound to the surface that was there to be seen, or else to the run's.
    """
    with open_run(dataset, STAGES, **options) as run:
        if Reviewed(dataset, run.state.stored).bind_typed():
            run.raw_listing = RawTree.of(dataset).listing(dataset)
        yield run
        Reviewed(dataset, lambda n: run.manifests.get(n) or run.state.stored(n)).bind_typed()


def run_step(folder: Path, name: str) -> Run:
    """Do a stage of ``dvc.yaml``, and return the finished run."""
    dataset = Dataset.open(folder)
    is_first = name == "recipes"  # DVC runs it before our other stages, and every time.
    if not (pipeline_is_current(dataset, STAGES) if is_first else name in (*STAGES, "metrics")):
        raise NeuromorphError(_NOT_CURRENT)
    scheduler = os.environ.get("NEUROMORPH_SCHEDULER")
    # Each stage has a step of its own, in which alone its transient errors are tried again.
    with open_pipeline(dataset, scheduler=scheduler, retry=[name]) as run:
        if is_first:
            RawTree.of(dataset).check_recordable()
            for needed in (dataset.raw, dataset.root / CURATED):
                needed.mkdir(parents=True, exist_ok=True)
            write_recipes(run.state, run.keeper, retry=True)
        elif name == "metrics":
            run.update()
            write_metrics(run.state, run.keeper, run.manifests)
        else:
            run.update(name)
    return run
