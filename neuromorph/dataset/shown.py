"""Whether the dataset's own Dagster instance has seen all there is, without importing Dagster."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from neuromorph.dataset.dagster_home import dagster_home
from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import DEFINITIONS
from neuromorph.dataset.state import State
from neuromorph.io.files import write_atomically


def is_shown(state: State) -> bool:
    """Whether the results, the recipes and the user's code are as at the last whole run."""
    with suppress(OSError, ValueError, TypeError):
        modules, digest = json.loads(_path(state).read_bytes())
        return bool(digest == _digest(state, modules))
    return False


def mark_shown(state: State, modules: Iterable[str]) -> None:
    """Note a whole run, in which the user's code loaded these files of the dataset's."""
    modules = sorted(modules)
    write_atomically(_path(state), json.dumps([modules, _digest(state, modules)]))


def _digest(state: State, modules: Iterable[str]) -> str:
    assets = [(state.version(n), s.recipe(state.parameters)) for n, s in state.stages.items()]
    code = [state.digests.of(state.dataset.root / name) for name in (DEFINITIONS, *modules)]
    return digest_of([assets, code])


def _path(state: State) -> Path:
    return dagster_home(state.dataset) / "shown.json"
