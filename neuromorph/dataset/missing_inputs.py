"""An input that has gone missing is not an empty one: a run must not erase its results."""

import json
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from neuromorph.dataset.layout import RAW, Dataset
from neuromorph.dataset.manifest import manifest_path
from neuromorph.dataset.raw_tree import RawTree
from neuromorph.dataset.stage import Stages
from neuromorph.dataset.state import State
from neuromorph.errors import MissingInputError, some_of
from neuromorph.io.files import write_atomically

_PRUNE = "If it is gone for good, `neuromorph run --prune` removes its results"


def check_pulled(dataset: Dataset, stages: Stages) -> None:
    """Refuse a clone whose data are still at the remote: what a run writes would block the pull."""
    has_run = any(manifest_path(dataset, name).exists() for name in stages)
    if not has_run and _is_unpulled(dataset, RawTree.of(dataset)):
        raise MissingInputError(f"{RAW} is versioned, but its files are not here. Run `dvc pull`")


def check_inputs(state: State, tree: RawTree) -> None:
    """Refuse a dataset that has lost a whole input, or what a link led to."""
    if broken := sorted(set(tree.broken_links) - _pruned_links(state.dataset)):
        raise MissingInputError(
            f"{some_of(broken, 3)} links to something that is not there. Mount it. {_PRUNE}"
        )
    if not tree.files and any(state.stored(name).outputs for name in state.stages):
        raise MissingInputError(
            f"{RAW} is missing or empty, but there are results. Mount it, or `dvc pull`. {_PRUNE}"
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


def remember_pruned_links(dataset: Dataset, tree: RawTree) -> None:
    """These broken links have no results to lose any more. One that works again is forgotten."""
    if tree.broken_links or _links_path(dataset).exists():
        write_atomically(_links_path(dataset), json.dumps(sorted(tree.broken_links)))


def _pruned_links(dataset: Dataset) -> set[str]:
    try:
        return set(json.loads(_links_path(dataset).read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()


def _links_path(dataset: Dataset) -> Path:
    return dataset.local / "pruned_links.json"


def _is_unpulled(dataset: Dataset, tree: RawTree) -> bool:
    """Whether DVC knows of more raw files than there are, and not because some were deleted."""
    tracked = _entries(dataset.root / f"{RAW}.dvc", "outs")
    if not tree.files:
        locked = _entries(dataset.root / "dvc.lock", "deps")
        return any(entry.get("nfiles") for entry in (*tracked, *locked))
    fuller = [entry for entry in tracked if entry.get("nfiles", 0) > len(tree.files)]
    return any(not _is_cached(dataset, entry.get("md5", "")) for entry in fuller)


def _entries(path: Path, key: str) -> list[dict[str, Any]]:
    """The outputs or dependencies in one of DVC's files."""
    try:
        content = YAML(typ="safe").load(path.read_bytes())
        stages = content["stages"].values() if "stages" in content else [content]
        entries = [entry for stage in stages for entry in stage.get(key, ())]
        return [entry for entry in entries if entry["path"] in (RAW, "raw")]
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
