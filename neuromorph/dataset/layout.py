"""Where things are in a dataset's folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from neuromorph.errors import NeuromorphError
from neuromorph.io.files import place_in

RAW = "data/raw"
CURATED = "data/curated"
DERIVED = "data/derived"
RECIPES = f"{DERIVED}/recipes.json"
METRICS = "metrics.json"
PARAMS = "params.yaml"
DEFINITIONS = "definitions.py"
SET_ASIDE = "set_aside"
LOCAL_STATE = ".neuromorph"


@dataclass(frozen=True)
class Dataset:
    """A folder with ``params.yaml`` and ``data/``."""

    root: Path

    @classmethod
    def open(cls, folder: str | Path) -> "Dataset":
        """The dataset in this folder."""
        root = Path(folder).resolve()
        if not (root / PARAMS).is_file():
            raise NeuromorphError(
                f"{root} is not a dataset: it has no {PARAMS}. "
                "Make one with `neuromorph init DIR`, or name one with -C DIR"
            )
        return cls(root)

    @cached_property
    def raw(self) -> Path:
        """The user's files, which are only ever read."""
        return self.root / RAW

    @cached_property
    def derived(self) -> Path:
        """The assets' folders."""
        return self.root / DERIVED

    @property
    def decisions(self) -> Path:
        """What people have decided about its items."""
        return self.root / CURATED / "decisions.csv"

    @property
    def cuts(self) -> Path:
        """The somas that were cut by hand."""
        return self.root / CURATED / "cuts"

    @property
    def scratch(self) -> Path:
        """Unfinished work. Beside the results, so that a rename can put it in place."""
        return self.derived / ".scratch"

    @property
    def local(self) -> Path:
        """State that is not versioned, and can be deleted without losing any result."""
        return self.root / LOCAL_STATE

    def folder(self, asset: str) -> Path:
        """The folder that an asset owns."""
        return self.derived / asset

    def place(self, path: Path) -> str:
        """A path as from the dataset's folder, or whole if it lies outside."""
        return place_in(self.root, path)
