"""The dataset as a Dagster resource, and its results as the inputs of other assets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
from pydantic import Field

from neuromorph.dataset.layout import Dataset
from neuromorph.io.descriptor_store import STORE, as_dataset, open_store, table_of
from neuromorph.pipeline.cohort_tables import quantities_of
from neuromorph.pipeline.stages import STAGES
from neuromorph.project import open_pipeline

from .runs import claimed

RESULTS_KEY = "neuromorph_results"


class DatasetResource(dg.ConfigurableResource[Any]):
    """Holds the dataset's lock and its workers for the length of a run."""

    folder: str = Field(description="The dataset's folder.")
    scheduler: str | None = Field(
        default=None, description="A Dask scheduler's address; else work locally."
    )
    workers: int | None = Field(
        default=None, description="Local processes, in place of params.yaml's."
    )

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Any]:
        """The open run."""
        dataset = Dataset.open(self.folder)
        with (
            claimed(context.instance, context.run.run_id if context.run else None),
            open_pipeline(dataset, scheduler=self.scheduler, workers=self.workers) as run,
        ):
            yield run


class ResultsIOManager(dg.IOManager):
    """An asset of descriptors loads as an ``xarray.Dataset``, and any other as its folder."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def handle_output(self, context: dg.OutputContext, obj: None) -> None:
        """The stage has written its own files."""

    def load_input(self, context: dg.InputContext) -> Any:
        """With nothing measured, the table has no rows."""
        stage = STAGES[context.asset_key.to_user_string()]
        folder = self._dataset.folder(stage.name)
        if STORE not in stage.files:
            return folder
        if (folder / STORE).exists():
            return open_store(folder / STORE)
        quantities = quantities_of(stage.name.removesuffix("_descriptors"))
        return as_dataset(table_of([], quantities), quantities)
