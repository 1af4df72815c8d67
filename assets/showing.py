"""Keep what a Dagster instance shows equal to the manifests, whoever ran the stages."""

from collections.abc import Callable, Iterable, Mapping

import dagster as dg

from neuromorph.dataset.manifest import Manifest
from neuromorph.dataset.provenance import Made
from neuromorph.dataset.state import State

from .checks import CHECK, check_verdicts
from .metadata import asset_metadata

CODE_VERSION = "dagster/code_version"
DATA_VERSION = "dagster/data_version"


def input_tag(key: dg.AssetKey) -> str:
    """The tag in which Dagster keeps the version that an input had."""
    return f"dagster/input_data_version/{key.to_user_string()}"


def provenance_tags(made: Made) -> dict[str, str]:
    """The tags by which Dagster decides whether an asset is stale."""
    inputs = {input_tag(dg.AssetKey(name)): version for name, version in made.inputs.items()}
    return {CODE_VERSION: made.recipe, DATA_VERSION: made.version, **inputs}


def shown_tags(
    instance: dg.DagsterInstance, keys: Iterable[dg.AssetKey]
) -> dict[dg.AssetKey, Mapping[str, str]]:
    """The tags of each asset's last materialization, if it has one."""
    events = instance.get_latest_materialization_events(list(keys))
    return {
        key: event.asset_materialization.tags or {}
        for key, event in events.items()
        if event and event.asset_materialization
    }


def catch_up(
    instance: dg.DagsterInstance,
    state: State,
    made: Mapping[str, Made],
    read: Callable[[str], Manifest],
) -> None:
    """Report those of these assets, and their checks, that the instance does not show as made.

    They were made outside a step of its own, or their check was planned in a run that stopped.
    """
    shown = shown_tags(instance, map(dg.AssetKey, made))
    checks = [dg.AssetCheckKey(dg.AssetKey(name), CHECK) for name in made]
    executions = instance.event_log_storage.get_latest_asset_check_execution_by_key(checks)
    for check, (name, record) in zip(checks, made.items(), strict=True):
        tags = provenance_tags(record)
        # Without a pointer to some event of an input, Dagster takes it for a new dependency.
        pointers = {f"dagster/input_event_pointer/{earlier}": "NULL" for earlier in record.inputs}
        last = shown.get(check.asset_key, {})
        is_shown = tags.items() <= last.items() and pointers.keys() <= last.keys()
        if not is_shown:
            folder = state.dataset.folder(name)
            metadata = asset_metadata(state.stages[name], folder, read(name))
            event = dg.AssetMaterialization(name, metadata=metadata, tags=tags | pointers)
            instance.report_runless_asset_event(event)
        if not is_shown or check not in executions or executions[check].status.name == "PLANNED":
            evaluation = dg.AssetCheckEvaluation(**check_verdicts(name, read(name)))
            instance.report_runless_asset_event(evaluation)
