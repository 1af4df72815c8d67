"""A frozen model: the results of the stages that fit it, kept as an input in ``data/curated``."""

import shutil
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from neuromorph.dataset.layout import CURATED, Dataset
from neuromorph.dataset.stage import Inputs
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import is_clutter
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome
from neuromorph.workers.task import Task

RECORD = "frozen.json"


class FrozenResult(BaseModel):
    """What a stage had to say when it was frozen, and the ``files`` that lie beside this."""

    values: dict[str, Any]
    notes: list[str]
    files: list[str]


def frozen_folder(dataset: Dataset, kind: str) -> Path:
    """It holds a folder for each frozen stage."""
    return dataset.root / CURATED / f"frozen_{kind}s"


def frozen_result(inputs: Inputs, kind: str, asset: str) -> Path | None:
    """The folder of a stage's frozen result, if its model is frozen."""
    folder = frozen_folder(inputs.dataset, kind)
    return folder / asset if not inputs.standalone and folder.exists() else None


def unless_frozen(
    kind: str, asset: str, plan: Callable[[Inputs], Task]
) -> Callable[[Inputs], Task]:
    """The plan of a stage that describes the model alone, and so stands still with it."""

    def planned(inputs: Inputs) -> Task:
        frozen = frozen_result(inputs, kind, asset)
        return inputs.task(_thaw, frozen=frozen) if frozen else plan(inputs)

    return planned


def thaw(frozen: Path, out: Path) -> Outcome:
    """Copy a frozen result's files, and give its outcome."""
    try:
        result = FrozenResult.model_validate_json((frozen / RECORD).read_bytes())
        present = _files_in(frozen)
        for name in result.files:
            (out / present[name]).parent.mkdir(exist_ok=True)
            shutil.copyfile(frozen / name, out / name)
    except (FileNotFoundError, KeyError, ValidationError) as error:
        raise NeuromorphError(
            f"{CURATED}/{frozen.parent.name} is incomplete. Restore it from git, "
            "or delete it to fit the model anew"
        ) from error
    return Outcome(values=result.values, notes=result.notes)


def keep_frozen(
    folder: Path, frozen: Path, outcome: Outcome, leave_out: Collection[str] = ()
) -> None:
    """The inverse of ``thaw``, from an asset's ``folder``."""
    files = sorted(name for name, path in _files_in(folder).items() if path.name not in leave_out)
    for name in files:
        (frozen / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / name, frozen / name)
    result = FrozenResult(values=dict(outcome.values), notes=list(outcome.notes), files=files)
    (frozen / RECORD).write_text(result.model_dump_json(indent=1) + "\n", "utf-8", newline="\n")


def _thaw(out: Path, _: Parameters, *, frozen: Path) -> Outcome:
    return thaw(frozen, out)


def _files_in(folder: Path) -> Mapping[str, Path]:
    paths = (path for path in folder.rglob("*") if path.is_file() and not is_clutter(path.name))
    return {(place := path.relative_to(folder)).as_posix(): place for path in paths}
