"""Do a whole run in this process, on the dataset's own Dagster instance."""

import logging
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import replace

import dagster as dg

from neuromorph.dataset.layout import DEFINITIONS
from neuromorph.dataset.manifest import COHORT
from neuromorph.dataset.run import Run
from neuromorph.errors import NeuromorphError

from .definitions import build_definitions
from .instance import held_open, open_instance
from .runs import process_tag
from .steps import JOB
from .user_assets import USER_JOB, OwnWork, user_modules

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def execute(run: Run) -> tuple[dict[str, str], list[str]]:
    """Update our assets, and then the user's that are due.

    Returns why any of theirs failed, and the files of the dataset's that they imported.
    """
    logging.getLogger("sqlalchemy.pool").setLevel(logging.CRITICAL)  # Its tracebacks at Ctrl-C.
    try:
        with _as_user_code(run):
            definitions = build_definitions(run)
        with open_instance(run.dataset) as instance, held_open(run.dataset):
            job = definitions.resolve_job_def(JOB)
            job.execute_in_process(_QUIET, instance=instance, tags=process_tag())
            with _as_user_code(run):
                failed = _execute_user_assets(run, definitions, instance)
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    return failed, user_modules(run.dataset)


@contextmanager
def _as_user_code(run: Run) -> Iterator[None]:
    """In the dataset's folder, and with what it prints kept out of our JSON."""
    with chdir(run.dataset.root), redirect_stdout(sys.stderr):
        yield


def _execute_user_assets(
    run: Run, definitions: dg.Definitions, instance: dg.DagsterInstance
) -> dict[str, str]:
    if not definitions.get_repository_def().has_job(USER_JOB):
        return {}
    own = OwnWork.of(definitions)
    own = replace(
        own, assets=[key for key in own.assets if key.to_user_string() not in run.state.stages]
    )
    due = own.due(instance, definitions.resolve_asset_graph())
    if not due and not own.checks:
        return {}
    job = definitions.resolve_job_def(USER_JOB).get_subset(
        asset_selection=set(due), asset_check_selection=set(own.all_checks(due))
    )
    try:
        result = job.execute_in_process(_QUIET, instance, raise_on_error=False, tags=process_tag())
    except dg.DagsterInvalidConfigError as error:
        raise NeuromorphError(f"{DEFINITIONS}: {error}") from error
    for event in result.get_asset_materialization_events():
        run.computed[event.materialization.asset_key.to_user_string()] = [COHORT]
    failed = {}
    for event in result.all_events:
        if event.is_step_failure or event.is_resource_init_failure:
            cause = getattr(event.event_specific_data, "error", None)
            message = (cause.cause or cause).message.strip() if cause else event.message
            failed[str(event.step_key)] = f"in {DEFINITIONS}: {message}"
    for check in result.get_asset_check_evaluations():
        name = f"{check.asset_key.to_user_string()}:{check.check_name}"
        if not check.passed and check.severity == dg.AssetCheckSeverity.ERROR:
            failed[name] = f"this check of {DEFINITIONS} did not pass. {check.description or ''}"
        elif not check.passed:
            run.notes.append(f"the check {name} of {DEFINITIONS} warns. {check.description or ''}")
    return failed or ({} if result.success else {USER_JOB: "it was interrupted"})
