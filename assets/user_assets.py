"""The user's own assets, from the dataset's ``definitions.py``."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import dagster as dg
from dagster._record import replace

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import DEFINITIONS, Dataset
from neuromorph.errors import NeuromorphError

from .showing import CODE_VERSION, DATA_VERSION, input_tag, shown_tags

USER_JOB = "own_assets"
_MODULE = "neuromorph_user_definitions"


def load_user_definitions(dataset: Dataset) -> dg.Definitions:
    """Its ``defs``. The file can import the modules beside it."""
    path = dataset.root / DEFINITIONS
    if not path.exists():
        return dg.Definitions()
    if str(dataset.root) not in sys.path:
        sys.path.append(str(dataset.root))  # Last, so that nothing there hides a library.
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = str(path)
    linecache.checkcache()
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        defs = getattr(module, "defs", None)
        defs = defs() if callable(defs) else defs
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise NeuromorphError(
            f"{DEFINITIONS}{lines[-1] if lines else ''}: {type(error).__name__}: {error}"
        ) from error
    if not isinstance(defs, dg.Definitions):
        raise NeuromorphError(f"{DEFINITIONS} must set `defs = dagster.Definitions(assets=[...])`")
    return _versioned(defs)


def user_modules(dataset: Dataset) -> list[str]:
    """The Python files in the dataset that have been imported, less installed ones."""
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    inside = (Path(file) for file in files if file and file.startswith(str(dataset.root)))
    return sorted(dataset.place(path) for path in inside if "site-packages" not in path.parts)


def automatic_keys(defs: dg.Definitions) -> list[dg.AssetKey]:
    """The assets that run by themselves: those that have a function and no partitions."""
    return [key for a in _with_functions(defs) if not a.partitions_def for key in a.keys]


def due_keys(
    instance: dg.DagsterInstance, graph: Any, keys: Sequence[dg.AssetKey]
) -> list[dg.AssetKey]:
    """Those of these assets that are new, were edited, or have an input that changed or will."""
    shown = shown_tags(instance, graph.get_all_asset_keys())
    due: set[dg.AssetKey] = set()
    for key in (key for key in graph.toposorted_asset_keys if key in keys):
        node, tags = graph.get(key), shown.get(key)
        inputs = {
            input_tag(parent): shown[parent][DATA_VERSION]
            for parent in node.parent_keys
            if DATA_VERSION in shown.get(parent, ()) and not graph.get(parent).is_partitioned
        }
        code = {CODE_VERSION: node.code_version} if node.code_version else {}
        if tags is None or due & node.parent_keys or not (inputs | code).items() <= tags.items():
            due |= node.execution_set_asset_keys
    return sorted(due)


def _versioned(defs: dg.Definitions) -> dg.Definitions:
    """An asset with no code version gets the hash of its function, so that an edit counts."""
    versions: dict[dg.AssetKey, str] = {}
    for asset in _with_functions(defs):
        with suppress(AttributeError, OSError, TypeError):  # It is a graph, or has no source.
            source = inspect.getsource(asset.node_def.compute_fn.decorated_fn)  # type: ignore[attr-defined]
            versions |= dict.fromkeys(asset.keys, digest_of(source)[:12])

    def versioned(spec: dg.AssetSpec) -> dg.AssetSpec:
        return spec.replace_attributes(code_version=spec.code_version or versions.get(spec.key))

    if not versions:
        return defs
    assets = [
        asset.map_asset_specs(versioned) if isinstance(asset, dg.AssetsDefinition) else asset
        for asset in defs.assets or ()
    ]
    return replace(defs, assets=assets)


def _with_functions(defs: dg.Definitions) -> list[dg.AssetsDefinition]:
    assets = (asset for asset in defs.assets or () if isinstance(asset, dg.AssetsDefinition))
    return [asset for asset in assets if asset.keys and asset.is_materializable]
