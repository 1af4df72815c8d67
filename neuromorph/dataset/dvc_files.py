"""What DVC needs from the stage list: ``dvc.yaml``, each stage's recipe, and the metrics."""

import io
import json
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML

from neuromorph.dataset.findings import headline
from neuromorph.dataset.layout import DERIVED, METRICS, PARAMS, RAW, RECIPES, Dataset
from neuromorph.dataset.manifest import MANIFEST, Manifest
from neuromorph.dataset.stage import Stage
from neuromorph.dataset.stages import STAGES
from neuromorph.io.files import write_atomically
from neuromorph.parameters import Parameters

_COMMAND = "neuromorph step "


def pipeline_text(existing: str = "") -> str:
    """``dvc.yaml`` with our stages. All else in an ``existing`` one is kept."""
    yaml = YAML()
    content = yaml.load(existing or "# `neuromorph init` rewrites its own stages.\nstages: {}\n")
    theirs = {
        name: stage
        for name, stage in content.get("stages", {}).items()
        if not str(stage.get("cmd")).startswith(_COMMAND)
    }
    content["stages"] = _our_stages() | theirs
    yaml.dump(content, text := io.StringIO())
    return text.getvalue()


def pipeline_is_current(dataset: Dataset) -> bool:
    """Whether the dataset's ``dvc.yaml`` has this version's stages."""
    path = dataset.root / "dvc.yaml"
    stages = (YAML(typ="safe").load(path) or {}).get("stages", {}) if path.is_file() else {}
    return all(stages.get(name) == stage for name, stage in _our_stages().items())


def write_recipes(dataset: Dataset, parameters: Parameters) -> None:
    """Tell DVC each stage's version and parameters. It cannot see an upgrade for itself."""
    dataset.raw.mkdir(parents=True, exist_ok=True)
    recipes = {
        name: f"version {stage.version}, parameters {stage.parameters_digest(parameters)[:12]}"
        for name, stage in STAGES.items()
    }
    _write_json(dataset, RECIPES, recipes)


def write_metrics(dataset: Dataset, manifests: Mapping[str, Manifest]) -> None:
    """Write the counts and headline results that ``dvc metrics diff`` compares."""
    metrics = {name: headline(manifest) for name, manifest in manifests.items()}
    _write_json(dataset, METRICS, {name: values for name, values in metrics.items() if values})


def _our_stages() -> dict[str, Any]:
    recipes = {
        "cmd": _COMMAND + "recipes",
        "always_changed": True,
        "params": [{PARAMS: None}],
        "outs": [{RECIPES: {"persist": True}}],
    }
    metrics = {
        "cmd": _COMMAND + "metrics",
        "deps": [f"{DERIVED}/{name}/{MANIFEST}" for name in STAGES],
        "metrics": [{METRICS: {"cache": False, "persist": True}}],
    }
    stages = {name: _dvc_stage(stage) for name, stage in STAGES.items()}
    return {"recipes": recipes, **stages, "metrics": metrics}


def _dvc_stage(stage: Stage) -> dict[str, Any]:
    return {
        "cmd": _COMMAND + stage.name,
        "deps": [RAW] * stage.reads_raw + [f"{DERIVED}/{name}" for name in stage.upstream],
        "params": [{RECIPES: [stage.name]}],
        # Without this, DVC would delete every item before the stage runs.
        "outs": [{f"{DERIVED}/{stage.name}": {"persist": True}}],
    }


def _write_json(dataset: Dataset, name: str, content: Any) -> None:
    dataset.scratch.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content, indent=1, sort_keys=True) + "\n"
    write_atomically(dataset.root / name, text, dataset.scratch)
