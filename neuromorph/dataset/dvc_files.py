"""What DVC needs from the stage list: ``dvc.yaml``, each stage's recipe, and the metrics."""

import io
import json
import re
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from neuromorph.dataset.digests import Digests, digest_of_bytes
from neuromorph.dataset.findings import headline
from neuromorph.dataset.layout import CURATED, DERIVED, METRICS, PARAMS, RAW, RECIPES, Dataset
from neuromorph.dataset.manifest import MANIFEST, Manifest
from neuromorph.dataset.ownership import Keeper
from neuromorph.dataset.stage import Stage, Stages
from neuromorph.dataset.state import State
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import naming, write_atomically
from neuromorph.io.yaml_files import load_yaml

_COMMAND = "neuromorph step "
_RECIPES_TEXT = re.compile(
    rb'\{(\n "\w+": "version \d+, parameters [0-9a-f]{12}(, retry [0-9a-f]+)?",?)+\n\}\n'
)


def write_pipeline(dataset: Dataset, stages: Stages) -> None:
    """Put our stages in ``dvc.yaml``. All else in it is kept, and so is a copy of it as it was."""
    path, ours = dataset.root / "dvc.yaml", _our_stages(stages)
    yaml = YAML()
    content = _read_pipeline(path, yaml)
    listed = content.get("stages") or {}
    theirs = {name: stage for name, stage in listed.items() if not _is_ours(stage)}
    if taken := sorted(theirs.keys() & ours.keys()):
        raise NeuromorphError(f"dvc.yaml: neuromorph needs the name of stage {taken[0]}. Rename it")
    if listed != ours | theirs:
        content["stages"] = ours | theirs
        yaml.dump(content, text := io.StringIO())
        if path.exists():
            Keeper(dataset, Digests(dataset)).move_aside(path, keep=True)
        write_atomically(path, text.getvalue())


def pipeline_is_current(dataset: Dataset, stages: Stages) -> bool:
    """Whether the dataset's ``dvc.yaml`` runs each of these stages, and no other of ours."""
    listed = _read_pipeline(dataset.root / "dvc.yaml", YAML(typ="safe")).get("stages") or {}
    return {name for name, stage in listed.items() if _is_ours(stage)} == set(_our_stages(stages))


def write_recipes(state: State, keeper: Keeper, retry: bool = False) -> None:
    """Tell DVC each stage's version and parameters. It cannot see an upgrade for itself.

    To ``retry``, a stage that met a transient error gets a recipe that DVC has never seen.
    """
    recipes = {}
    for name, stage in state.stages.items():
        recipes[name] = stage.recipe(state.parameters)
        if retry and state.stored(name).has_transient_error:
            recipes[name] += f", retry {uuid.uuid4().hex[:8]}"
    path = state.dataset.root / RECIPES
    is_ours = path.is_file() and _RECIPES_TEXT.fullmatch(path.read_bytes())
    keeper.write(path, _json_text(recipes), [state.digests.of(path)] if is_ours else [])


def write_metrics(state: State, keeper: Keeper, manifests: Mapping[str, Manifest]) -> None:
    """Write the counts and headline results that ``dvc metrics diff`` compares."""
    text = _metrics_text(manifests)
    keeper.write(state.dataset.root / METRICS, text, _known_metrics(state.dataset, text))


def adopt_metrics(state: State) -> None:
    """Metrics that came with a checkout are ours if they are those of its manifests."""
    path = state.dataset.root / METRICS
    if path.exists() and state.digests.of(path) not in _known_metrics(state.dataset):
        stored = {name: state.stored(name) for name in state.stages}
        _known_metrics(state.dataset, _metrics_text(stored))


def _known_metrics(dataset: Dataset, text: str | None = None) -> list[str]:
    """The hashes of all the metrics that we have written here, now with this ``text`` too."""
    path, known = dataset.local / "metrics_written.txt", []
    with suppress(FileNotFoundError):
        known = path.read_text("latin-1").split()
    if text and (digest := digest_of_bytes(text.encode())) not in known:
        known.append(digest)
        write_atomically(path, "\n".join(known))
    return known


def _metrics_text(manifests: Mapping[str, Manifest]) -> str:
    metrics = {name: headline(manifest) for name, manifest in manifests.items()}
    return _json_text({name: values for name, values in metrics.items() if values})


def _json_text(content: Any) -> str:
    return json.dumps(content, indent=1, sort_keys=True) + "\n"


def _read_pipeline(path: Path, yaml: YAML) -> Any:
    with naming(path):
        content = load_yaml(path, yaml) if path.exists() else None
        content = content or yaml.load("# `neuromorph init` rewrites its own stages.\nstages: {}\n")
        if not isinstance(content, dict) or not isinstance(content.get("stages") or {}, dict):
            raise NeuromorphError("it must list `stages` by name. Correct it, or delete it")
        return content


def _is_ours(stage: object) -> bool:
    return isinstance(stage, dict) and str(stage.get("cmd")).startswith(_COMMAND)


def _our_stages(stages: Stages) -> dict[str, Any]:
    recipes = {
        "cmd": _COMMAND + "recipes",
        "always_changed": True,
        "params": [{PARAMS: None}],
        "outs": [{RECIPES: {"persist": True}}],
    }
    metrics = {
        "cmd": _COMMAND + "metrics",
        "deps": [f"{DERIVED}/{name}/{MANIFEST}" for name in stages],
        "metrics": [{METRICS: {"cache": False, "persist": True}}],
    }
    assets = {name: _dvc_stage(stage) for name, stage in stages.items()}
    return {"recipes": recipes, **assets, "metrics": metrics}


def _dvc_stage(stage: Stage) -> dict[str, Any]:
    upstream = [f"{DERIVED}/{earlier.name}" for earlier in stage.upstream]
    return {
        "cmd": _COMMAND + stage.name,
        "deps": [RAW] * stage.reads_raw + [CURATED] * stage.reads_curated + upstream,
        "params": [{RECIPES: [stage.name]}],
        # Without this, DVC would delete every item before the stage runs.
        "outs": [{f"{DERIVED}/{stage.name}": {"persist": True}}],
    }
