"""The one factory of Dagster definitions, for the UI, the command line and the tests."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from neuromorph.dataset.layout import DEFINITIONS, PARAMS, Dataset
from neuromorph.dataset.params_file import read_parameters
from neuromorph.dataset.run import Run
from neuromorph.errors import NeuromorphError
from neuromorph.pipeline.stages import STAGES

from .checks import CHECK
from .partitions import BROWSING_ASSETS
from .resources import RESULTS_KEY, DatasetResource, ResultsIOManager
from .sensor import arrival_sensor
from .steps import JOB, stage_asset
from .user_assets import USER_JOB, OwnWork, load_user_definitions

_WARNINGS_ONLY = {"loggers": {"console": {"config": {"log_level": "WARNING"}}}}


def build_definitions(source: DatasetResource | Run) -> dg.Definitions:
    """Definitions for a dataset, with those of its ``definitions.py``.

    It is given as a resource, or as a run that is already open.
    """
    if isinstance(source, Run):
        dataset = source.dataset
        resource = dg.ResourceDefinition.hardcoded_resource(source)
    else:
        dataset = Dataset.open(source.folder)
        resource = source.get_resource_definition()
    parameters = read_parameters(dataset.root / PARAMS)
    theirs = load_user_definitions(dataset)
    checks = [dg.AssetCheckKey(dg.AssetKey(name), CHECK) for name in STAGES]
    description = "Bring each of neuromorph's assets up to date."
    jobs = [_job(JOB, [check.asset_key for check in checks], checks, description)]
    own = OwnWork.of(theirs)
    if own.assets or own.checks:
        jobs.append(_job(USER_JOB, own.assets, own.all_checks(own.assets), f"From {DEFINITIONS}."))
    ours = dg.Definitions(
        assets=[*(stage_asset(stage, parameters) for stage in STAGES.values()), *BROWSING_ASSETS],
        jobs=jobs,
        sensors=[arrival_sensor(dataset, jobs, own)],
        resources={"dataset": resource, RESULTS_KEY: ResultsIOManager(dataset)},
        executor=None if theirs.executor else dg.in_process_executor,
    )
    try:
        merged = dg.Definitions.merge(ours, theirs)
        if (dataset.root / DEFINITIONS).exists():
            dg.Definitions.validate_loadable(merged)
    except dg.DagsterError as error:
        raise NeuromorphError(f"{DEFINITIONS}: {error}") from error
    return merged


def _job(
    name: str, keys: Sequence[dg.AssetKey], checks: Sequence[dg.AssetCheckKey], description: str
) -> Any:
    # A process for each step would cost more than most updates, and start its own workers.
    selection = dg.AssetSelection.assets(*keys).without_checks() | dg.AssetSelection.checks(*checks)
    return dg.define_asset_job(
        name,
        selection,
        description=description,
        executor_def=dg.in_process_executor,
        # The UI has the whole log. A job with settings cannot be run in part, as the user's is.
        config=_WARNINGS_ONLY if name == JOB else None,
    )
