"""The one factory of Dagster definitions, for the UI, the command line and the tests."""

import dagster as dg

from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.run import Run

from .partitions import BROWSING_ASSETS
from .pipeline import update_dataset
from .resources import DatasetResource
from .sensor import arrival_sensor

JOB = "update"


def build_definitions(source: DatasetResource | Run) -> dg.Definitions:
    """Definitions for a dataset: given as a resource, or as a run that is already open."""
    if isinstance(source, Run):
        dataset, resource = source.dataset, dg.ResourceDefinition.hardcoded_resource(source)
    else:
        dataset, resource = Dataset.open(source.folder), source.get_resource_definition()
    job = dg.define_asset_job(JOB, [update_dataset], description="Bring every asset up to date.")
    return dg.Definitions(
        assets=[update_dataset, *BROWSING_ASSETS],
        jobs=[job],
        sensors=[arrival_sensor(dataset, JOB)],
        resources={"dataset": resource},
        executor=dg.in_process_executor,
    )
