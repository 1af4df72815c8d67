"""Compare a dataset's items with those of a commit."""

import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from neuromorph.dataset.layout import DERIVED, RAW, Dataset
from neuromorph.errors import NeuromorphError
from neuromorph.io.descriptor_store import STORE, as_table
from neuromorph.io.listing import natural
from neuromorph.pipeline.cohort import ASSIGNMENTS
from neuromorph.pipeline.cohort_tables import quantities_of
from neuromorph.pipeline.raw import TABLES
from neuromorph.results import Results, open_dataset

_KINDS = ("soma", "spine")


@dataclass
class Changes:
    """Ids of somas and spines. Each that has ``changed`` has its old and new value by column."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    changed: dict[str, dict[str, list[Any]]] = field(default_factory=dict)


def diff_dataset(folder: str | Path = ".", revision: str = "HEAD") -> Changes:
    """The results in a dataset's folder, against those that a commit recorded."""
    dataset = Dataset.open(folder)
    commit = _commit(dataset, revision)
    now = open_dataset(folder)
    changes = Changes()
    with tempfile.TemporaryDirectory() as scratch:
        then = Dataset(Path(scratch))
        _fetch(dataset, commit, revision, then)
        for kind in _KINDS:
            _compare(_cells(Results(then), kind), _cells(now, kind), changes)
    return changes


def _commit(dataset: Dataset, revision: str) -> str:
    command = ["git", "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"]
    done = subprocess.run(command, cwd=dataset.root, capture_output=True, text=True)
    if done.returncode:
        raise NeuromorphError(
            f"{dataset.root} has no commit {revision}. See `git log`, or record a version first"
        )
    return done.stdout.strip()


def _fetch(dataset: Dataset, commit: str, revision: str, target: Dataset) -> None:
    """Copy out a commit's tables, from DVC's cache or else its remote."""
    from dvc.api import DVCFileSystem

    wanted = [f"/{DERIVED}/{kind}_descriptors/{STORE}" for kind in _KINDS]
    wanted += [f"/{DERIVED}/{kind}_clusters/{ASSIGNMENTS}" for kind in _KINDS]
    wanted.append(f"/{dataset.place(dataset.decisions)}")
    try:
        files = DVCFileSystem(str(dataset.root), rev=commit)
        if not files.exists("/dvc.lock") or not files.exists(f"/{RAW}"):
            raise NeuromorphError(
                f"{revision} records no version of the data. "
                "Record one with `dvc add data/raw`, `dvc repro` and a commit"
            )
        raw = files.ls(f"/{RAW}", detail=False)
        wanted += [
            path for path in raw if PurePosixPath(path.lower()).stem in TABLES and "." in path
        ]
        for path in (file for place in wanted for file in files.find(place)):
            (copy := target.root / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(files.cat_file(path))
    except NeuromorphError:
        raise
    except Exception as error:  # Each kind of remote has errors of its own.
        raise NeuromorphError(
            f"the data of {revision} cannot be read ({error}). Run `dvc fetch --all-commits`"
        ) from error


def _cells(results: Results, kind: str) -> pd.DataFrame:
    found = results.somas if kind == "soma" else results.spines
    table = as_table(found, quantities_of(kind, found.sizes.get("section", 0)))
    columns = table.text | table.numbers
    return pd.DataFrame(columns, index=pd.Index(table.ids, object)).astype({"cluster": "Int64"})


def _compare(old: pd.DataFrame, new: pd.DataFrame, changes: Changes) -> None:
    changes.added += sorted(new.index.difference(old.index), key=natural)
    changes.removed += sorted(old.index.difference(new.index), key=natural)
    kept = new.index.intersection(old.index, sort=False)
    columns = new.columns.union(old.columns, sort=False)
    old, new = (cells.reindex(index=kept, columns=columns) for cells in (old, new))
    for name in columns:
        for item, before, after in zip(kept, _plain(old[name]), _plain(new[name]), strict=True):
            if before != after:
                changes.changed.setdefault(item, {})[name] = [before, after]


def _plain(column: pd.Series) -> list[Any]:
    """JSON values, with None for an empty cell."""
    cells = column.astype(object)
    return cells.where(column.notna() & (cells != ""), None).tolist()
