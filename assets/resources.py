"""The dataset, as a Dagster resource."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
from pydantic import Field

from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.run import open_run
from neuromorph.pipeline.stages import STAGES


class DatasetResource(dg.ConfigurableResource[Any]):
    """Holds the dataset's lock and its workers for the length of a run."""

    folder: str = Field(description="The dataset's folder.")
    scheduler: str | None = Field(
        None, description="A Dask scheduler's address; else work locally."
    )
    workers: int | None = Field(None, description="Local processes, in place of params.yaml's.")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Any]:
        """The open run."""
        dataset = Dataset.open(self.folder)
        with open_run(dataset, STAGES, scheduler=self.scheduler, workers=self.workers) as run:
            yield run
