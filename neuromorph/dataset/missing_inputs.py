"""An input that has gone missing is not an empty one: a run must not erase its results."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from neuromorph.dataset.layout import RAW, Dataset
from neuromorph.dataset.manifest import MANIFEST, manifest_path
from neuromorph.dataset.provenance import Provenance
from neuromorph.dataset.raw_tree import RawTree
from neuromorph.dataset.stage import Stages
from neuromorph.dataset.state import State
from neuromorph.errors import MissingInputError, some_of
from neuromorph.io.files import write_atomically

_PRUNE = "If it is gone for good, `neuromorph run --prune` removes its results"


class _Accepted(BaseModel):
    broken_links: list[str] = []
    lock: str = ""
    recorded: dict[str, str] = {}


def check_pulled(dataset: Dataset, stages: Stages) -> None:
    """Refuse a clone whose data are still at the remote: what a run writes would block the pull."""
    has_run = any(manifest_path(dataset, name).exists() for name in stages)
    if not has_run and _is_unpulled(dataset, RawTree.of(dataset)):
        raise MissingInputError(
            f"{RAW} is versioned, but its files are not here. {_undo_advice(dataset)}Run `dvc pull`"
        )


def check_inputs(state: State, tree: RawTree) -> None:
    """Refuse a dataset that has lost a whole input, or what a link led to."""
    if broken := sorted(set(tree.broken_links) - set(_accepted(state.dataset).broken_links)):
        raise MissingInputError(
            f"{some_of(broken, 3)} links to something that is not there. Mount it. {_PRUNE}"
        )
    if not tree.files and any(state.stored(name).outputs for name in state.stages):
        raise MissingInputError(
            f"{RAW} is missing or empty, but there are results. Mount it, or `dvc pull`. "
            f"{_undo_advice(state.dataset)}{_PRUNE}"
        )
    if _git_moved_alone(state):
        raise MissingInputError(
            "git is at another version than the data. Run `dvc pull`, or `dvc checkout`. "
            "To go on with the files that are here, use `neuromorph run --prune`"
        )
    for name, manifest in state.forecast(only_inputs=True).manifests.items():
        stored = state.stored(name)
        before, now = (set(m.summary.values.get("inputs", ())) for m in (stored, manifest))
        gone = sorted(before - now)
        if stored.items and not manifest.items:
            gone.insert(0, f"{state.stages[name].unit}s")
        if gone:
            raise MissingInputError(
                f"{RAW} no longer has its {' or its '.join(gone)}. Mount or restore that. {_PRUNE}"
            )


def remember_accepted(state: State, tree: RawTree) -> None:
    """Note the broken links and the ``dvc.lock`` that a run goes on with, as accepted."""
    accepted = _Accepted(
        broken_links=tree.broken_links, lock=state.digests.of(_lock(state.dataset))
    )
    before = _accepted(state.dataset)
    same = accepted.lock == before.lock
    accepted.recorded = before.recorded if same else _recorded_manifests(state.dataset)
    write_atomically(state.dataset.local / "accepted.json", accepted.model_dump_json())


def _accepted(dataset: Dataset) -> _Accepted:
    with suppress(OSError, ValueError):
        return _Accepted.model_validate_json((dataset.local / "accepted.json").read_bytes())
    return _Accepted()


def _lock(dataset: Dataset) -> Path:
    return dataset.root / "dvc.lock"


def _git_moved_alone(state: State) -> bool:
    """Whether ``dvc.lock`` now records other results, while ours lie as the last run left them."""
    dataset, accepted = state.dataset, _accepted(state.dataset)
    if accepted.lock in ("", state.digests.of(_lock(dataset))):
        return False
    recorded = _recorded_manifests(dataset)
    left = Provenance.read(dataset).seen_versions
    if recorded == accepted.recorded or any(state.version(name) != left[name] for name in left):
        return False
    paths = {dataset.root / place: md5 for place, md5 in recorded.items()}
    return any(not path.is_file() or _md5(path) != md5 for path, md5 in paths.items())


def _recorded_manifests(dataset: Dataset) -> dict[str, str]:
    """The MD5 of each manifest, as the last whole ``dvc repro`` left it."""
    entries = _entries(_lock(dataset), "deps")
    return {e["path"]: e.get("md5", "") for e in entries if e["path"].endswith(f"/{MANIFEST}")}


def _md5(path: Path) -> str:
    return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()


def _undo_advice(dataset: Dataset) -> str:
    """Asked for one stage, DVC may record the empty folder before we can stop it."""
    if any(entry.get("nfiles") == 0 for entry in _entries(dataset.root / f"{RAW}.dvc", "outs")):
        return f"{RAW}.dvc records no files: first undo that with `git checkout {RAW}.dvc`. "
    return ""


def _is_unpulled(dataset: Dataset, tree: RawTree) -> bool:
    """Whether DVC knows of more raw files than there are, and not because some were deleted."""
    tracked = _entries(dataset.root / f"{RAW}.dvc", "outs")
    if not tree.files:
        locked = (entry for entry in _entries(_lock(dataset), "deps") if entry["path"] == RAW)
        return any(entry.get("nfiles") for entry in (*tracked, *locked))
    fuller = [entry for entry in tracked if entry.get("nfiles", 0) > len(tree.files)]
    return any(not _is_cached(dataset, entry.get("md5", "")) for entry in fuller)


def _entries(path: Path, key: str) -> list[dict[str, Any]]:
    """The outputs or dependencies in one of DVC's files."""
    try:
        content = YAML(typ="safe").load(path.read_bytes())
        stages = content["stages"].values() if "stages" in content else [content]
        return [entry for stage in stages for entry in stage.get(key, ()) if entry["path"]]
    except (OSError, YAMLError, KeyError, TypeError, AttributeError):
        return []


def _is_cached(dataset: Dataset, md5: str) -> bool:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(dataset.root)) as repository:
            return bool(md5 and repository.cache.local.exists(md5))
    except DvcException:
        return False
