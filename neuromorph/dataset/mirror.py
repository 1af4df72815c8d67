"""What Dagster was last told about a dataset. It lies in Dagster's home, and goes with it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from neuromorph.dataset.layout import Dataset
from neuromorph.io.files import write_atomically


@dataclass
class Mirror:
    """Hashes of the ``raw`` listing, of all ``results``, and of each of the ``partitions``."""

    raw: str = ""
    results: str = ""
    partitions: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def read(cls, dataset: Dataset) -> "Mirror":
        """The stored state; an empty one if Dagster has been told nothing."""
        try:
            return cls(**json.loads(_path(dataset).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return cls()

    def write(self, dataset: Dataset) -> None:
        """Store the state."""
        write_atomically(_path(dataset), json.dumps(asdict(self)))


def dagster_home(dataset: Dataset) -> Path:
    """Where Dagster keeps this dataset's history."""
    return dataset.local / "dagster"


def _path(dataset: Dataset) -> Path:
    return dagster_home(dataset) / "mirror.json"
