"""What Dagster was last told about a dataset. It lies in Dagster's home, and goes with it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from neuromorph.dataset.dagster_home import dagster_home
from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import data_version
from neuromorph.dataset.stage import Stages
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
            mirror = cls(**json.loads(_path(dataset).read_bytes()))
            mirror.partitions = {unit: dict(items) for unit, items in mirror.partitions.items()}
            return mirror
        except (FileNotFoundError, ValueError, TypeError, AttributeError):
            return cls()

    def write(self, dataset: Dataset) -> None:
        """Store the state."""
        write_atomically(_path(dataset), json.dumps(asdict(self)))


def results_version(dataset: Dataset, stages: Stages) -> str:
    """A hash of all the manifests."""
    return digest_of([data_version(dataset, name) for name in stages])


def _path(dataset: Dataset) -> Path:
    return dagster_home(dataset) / "mirror.json"
