"""What the runs in this copy of a dataset have seen and made. Any Dagster instance can copy it."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from neuromorph.dataset.layout import Dataset
from neuromorph.io.files import write_atomically


class Made(BaseModel):
    """An asset when it was last up to date: its ``version``, its ``recipe``, and its inputs'."""

    version: str
    recipe: str
    inputs: dict[str, str]


class Provenance(BaseModel):
    """A version is the hash of an asset's manifest."""

    made: dict[str, Made] = {}
    seen_raw: str = ""
    """The raw listing with which a run on all inputs last began. Another is an arrival."""
    seen_versions: dict[str, str] = {}
    """Each asset's version as a run last found or left it. Another is a checkout."""

    @classmethod
    def read(cls, dataset: Dataset) -> "Provenance":
        """An empty one, if no run has left any."""
        with suppress(OSError, ValueError):
            return cls.model_validate_json(_path(dataset).read_bytes())
        return cls()

    def write(self, dataset: Dataset) -> None:
        """The caller must hold the dataset's lock."""
        write_atomically(_path(dataset), self.model_dump_json())


def _path(dataset: Dataset) -> Path:
    return dataset.local / "provenance.json"
