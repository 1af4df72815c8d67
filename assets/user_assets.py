"""The user's own assets, from the dataset's ``definitions.py``."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import dagster as dg
from dagster._record import replace

from neuromorph.dataset.digests import digest_of, digest_of_bytes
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
    return _versioned(
        defs, [digest_of_bytes((dataset.root / m).read_bytes()) for m in user_modules(dataset)]
    )


def user_modules(dataset: Dataset) -> list[str]:
    """The user's Python files in the dataset that have been imported."""
    theirs = (m for name, m in list(sys.modules.items()) if not name.startswith("neuromorph"))
    files = (
        Path(file) for module in theirs if (file := getattr(module, "__dict__", {}).get("__file__"))
    )
    inside = (path for path in files if path.is_relative_to(dataset.root) and path.is_file())
    return sorted(dataset.place(path) for path in inside if "site-packages" not in path.parts)


@dataclass(frozen=True)
class OwnWork:
    """What runs by itself: the user's ``assets`` and ``checks`` that have no partitions."""

    assets: list[dg.AssetKey]
    checks: list[dg.AssetCheckKey]
    """Those with a function of their own."""
    built_in_checks: list[dg.AssetCheckKey]

    @classmethod
    def of(cls, defs: dg.Definitions) -> "OwnWork":
        """Of the user's definitions."""
        given = [*(defs.assets or ()), *(defs.asset_checks or ())]
        plain = [a for a in given if isinstance(a, dg.AssetsDefinition) and not a.partitions_def]
        return cls(
            [key for a in plain if a.keys and a.is_materializable for key in a.keys],
            [key for a in plain if not a.keys for key in a.check_keys],
            [key for a in plain if a.keys for key in a.check_keys],
        )

    def all_checks(self, assets: Sequence[dg.AssetKey]) -> list[dg.AssetCheckKey]:
        """The checks to run together with these assets."""
        return self.checks + [key for key in self.built_in_checks if key.asset_key in assets]

    def due(self, instance: dg.DagsterInstance, graph: Any) -> list[dg.AssetKey]:
        """The assets that are new, were edited, or have an input that changed or will."""
        shown = shown_tags(instance, graph.get_all_asset_keys())
        due: set[dg.AssetKey] = set()
        for key in (key for key in graph.toposorted_asset_keys if key in self.assets):
            node = graph.get(key)
            wanted = {
                input_tag(parent): shown[parent][DATA_VERSION]
                for parent in node.parent_keys
                if DATA_VERSION in shown.get(parent, ()) and not graph.get(parent).is_partitioned
            }
            wanted |= {CODE_VERSION: node.code_version} if node.code_version else {}
            is_current = key in shown and wanted.items() <= shown[key].items()
            if not is_current or due & node.parent_keys:
                due |= node.execution_set_asset_keys
        return sorted(due)


def _versioned(defs: dg.Definitions, modules: list[str]) -> dg.Definitions:
    """An asset with no code version gets a hash of its function and of the user's ``modules``."""
    versions: dict[dg.AssetKey, str] = {}
    for asset in _with_functions(defs):
        with suppress(AttributeError, OSError, TypeError):  # It is a graph, or has no source.
            source = inspect.getsource(asset.node_def.compute_fn.decorated_fn)  # type: ignore[attr-defined]
            versions |= dict.fromkeys(asset.keys, digest_of([source, modules])[:12])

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
