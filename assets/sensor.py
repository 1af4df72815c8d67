"""Start a run when the dataset has changed and then held still."""

import json
import time

import dagster as dg

from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.lock import is_running
from neuromorph.dataset.mirror import Mirror, results_version
from neuromorph.dataset.params_file import read_parameters
from neuromorph.dataset.raw_tree import raw_listing
from neuromorph.pipeline.stages import STAGES
from neuromorph.project import dataset_status

_RETRY_SECONDS = 600


def arrival_sensor(dataset: Dataset, job_name: str) -> dg.SensorDefinition:
    """The sensor for one dataset."""

    @dg.sensor(
        job_name=job_name, minimum_interval_seconds=3, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def arrivals(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Watches data/raw, and the results too, since `dvc checkout` changes them unseen."""
        state, now = [raw_listing(dataset), results_version(dataset, STAGES)], time.time()
        last_state, due = json.loads(context.cursor or "[null, 0]")
        if state != last_state:
            due = now + read_parameters(dataset.root / PARAMS).execution.settle_seconds
            context.update_cursor(json.dumps([state, due]))
        mirror = Mirror.read(dataset)
        if state == [mirror.raw, mirror.results]:
            return dg.SkipReason("Nothing has changed.")
        if now < due:
            return dg.SkipReason(
                "Waiting for the files to hold still, or to try a failed run again."
            )
        if is_running(dataset):
            return dg.SkipReason("A run is under way.")
        if refusal := dataset_status(dataset.root).refusal:
            return dg.SkipReason(refusal)
        context.update_cursor(json.dumps([state, now + _RETRY_SECONDS]))
        return dg.RunRequest()

    return arrivals
