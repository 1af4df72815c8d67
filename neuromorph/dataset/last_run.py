"""What the last whole run began from and left, so that the next can see that it has no work."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

import neuromorph
from neuromorph.dataset.dagster_home import dagster_home
from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import DEFINITIONS
from neuromorph.dataset.state import State
from neuromorph.io.files import write_atomically


class LastRun(BaseModel):
    """It lies in Dagster's home, and goes with it."""

    raw: str = ""
    """As ``raw_state`` was when it began."""
    shown: str = ""
    """A hash of the manifests, recipes and user's code that Dagster has seen."""
    modules: list[str] = []
    """The files of the dataset's that the user's code imported."""

    @classmethod
    def read(cls, state: State) -> "LastRun":
        """An empty one, if there was none."""
        with suppress(OSError, ValueError):
            return cls.model_validate_json(_path(state).read_bytes())
        return cls()

    @classmethod
    def write(cls, state: State, raw: str, modules: list[str]) -> None:
        """Note a whole run that has just ended."""
        record = cls(raw=raw, shown=_shown(state, modules), modules=modules)
        write_atomically(_path(state), record.model_dump_json())

    def is_shown(self, state: State) -> bool:
        """Whether the dataset's own Dagster instance has seen all there is."""
        return self.shown == _shown(state, self.modules)


def raw_state(state: State, listing: str) -> str:
    """The raw files by their content and by their times, and the release that reads them."""
    return digest_of([listing, state.digests.of(state.dataset.raw), neuromorph.__version__])


def _shown(state: State, modules: list[str]) -> str:
    assets = [(state.version(n), s.recipe(state.parameters)) for n, s in state.stages.items()]
    code = [state.digests.of(state.dataset.root / name) for name in (DEFINITIONS, *modules)]
    return digest_of([assets, code])


def _path(state: State) -> Path:
    return dagster_home(state.dataset) / "last_run.json"
