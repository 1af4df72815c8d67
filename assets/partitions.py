"""Each neuron and each dendrite as a dynamic partition, to browse.

Computing is not partitioned: a Dagster run for each item would cost more than the item.
"""

import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import dagster as dg
from dagster._core.events import AssetMaterializationPlannedData

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import BY_ITEM, Record, read_manifest
from neuromorph.errors import some_of
from neuromorph.pipeline.dendrite.dendrite_descriptors import DENDRITE_DESCRIPTORS
from neuromorph.pipeline.stages import STAGES
from neuromorph.verdict import STANDINGS, Outcome, Verdict

from .checks import verdict_table
from .display import markdown_picture, rounded, table_metadata
from .glossary import PICTURE_KEYS, meaning_of, with_unit

_UNITS = {
    unit: [stage for stage in STAGES.values() if stage.unit == unit]
    for unit in dict.fromkeys(str(stage.unit) for stage in STAGES.values() if stage.unit)
}
BROWSING_ASSETS = [
    dg.AssetSpec(
        f"by_{unit}",
        deps=[s.name for s in stages if not any(s in other.upstream for other in stages)],
        description=f"One partition for each {unit}: its verdict, its measures and its picture.",
        group_name=stages[0].group,
        partitions_def=dg.DynamicPartitionsDefinition(name=unit),
    )
    for unit, stages in _UNITS.items()
]
_HEADLINE_MEASURES = {
    "neuron": ("volume", "area", "feret_diameter", "sphericity", "removed_share", "made_up_share"),
    "dendrite": ("length", "density", "spines", "spines_ok", "median_length", "median_volume"),
}


def show_partitions(
    instance: dg.DagsterInstance, dataset: Dataset, stop: Callable[[], bool]
) -> bool:
    """Make the partitions match the manifests. Returns whether it ended before told to ``stop``."""
    return all(_show(instance, dataset, unit, stop) for unit in _UNITS)


def _show(
    instance: dg.DagsterInstance, dataset: Dataset, unit: str, stop: Callable[[], bool]
) -> bool:
    items: dict[str, dict[str, Record]] = {}
    for stage in _UNITS[unit]:
        manifest = read_manifest(dataset, stage.name)
        for item, record in manifest.items.items():
            standing = replace(record, outcome=manifest.standings[item])
            items.setdefault(item, {})[stage.name] = standing
    if unit == "dendrite":  # Its count and density, less the spines that were struck out.
        counts = read_manifest(dataset, DENDRITE_DESCRIPTORS.name).summary.values.get(BY_ITEM, {})
        for item in counts.keys() & items.keys():
            items[item][DENDRITE_DESCRIPTORS.name] = Record(None, Outcome(values=counts[item]))
    existing = set(instance.get_dynamic_partitions(unit))
    for item in existing - items.keys():
        instance.delete_dynamic_partition(unit, item)
    instance.add_dynamic_partitions(unit, sorted(items.keys() - existing))

    # What it was last told is kept in the instance, since there can be several.
    key, storage = f"neuromorph/{unit}", instance.daemon_cursor_storage
    told = json.loads(storage.get_cursor_values({key}).get(key, "{}"))
    told = {item: version for item, version in told.items() if item in existing and item in items}
    failed = {}
    try:
        for item, records in items.items():
            version = digest_of({asset: record.to_json() for asset, record in records.items()})
            if told.get(item) == version:
                continue
            if stop():
                return False
            verdict, metadata = _describe(dataset, unit, item, records)
            event = dg.AssetMaterialization(f"by_{unit}", partition=item, metadata=metadata)
            instance.report_runless_asset_event(event)
            if verdict.status == "failed":
                failed[item] = verdict.reason
            told[item] = version
    finally:
        _mark_failed(instance, unit, failed)
        storage.set_cursor_values({key: json.dumps(told)})
    return True


def _describe(
    dataset: Dataset, unit: str, item: str, records: Mapping[str, Record]
) -> tuple[Verdict, dict[str, Any]]:
    outcomes = [record.outcome for record in records.values()]
    flagged = {part: verdict for outcome in outcomes for part, verdict in outcome.flagged.items()}
    # A reference cut is flagged beside its neuron, but is no part of it.
    own = {part: verdict for part, verdict in flagged.items() if unit == "dendrite"}
    worst = min((o.verdict for o in reversed(outcomes)), key=lambda v: STANDINGS.index(v.status))
    verdict = Outcome(worst, flagged=own).overall("spines")
    metadata: dict[str, Any] = {"verdict": verdict.status, "reason": verdict.reason or "none"}
    for asset in records.keys() & PICTURE_KEYS.keys():
        if (picture := dataset.folder(asset) / f"{item}.png").is_file():
            metadata["picture"] = markdown_picture(picture, PICTURE_KEYS[asset])
    values = {name: value for outcome in outcomes for name, value in outcome.values.items()}
    kind, rows = "dendrite" if unit == "dendrite" else "soma", []
    for name, value in values.items():
        if isinstance(value, int | float) and (meaning := meaning_of(name, kind)):
            rows.append((with_unit(name, kind), value, meaning.long_name))
            if name in _HEADLINE_MEASURES[unit]:
                metadata[rows[-1][0]] = rounded(value) if isinstance(value, float) else value
    if rows:
        metadata["measures"] = table_metadata(("measure", "value", "meaning"), rows)
    if flagged:
        metadata["flagged"] = verdict_table(flagged.items())
    return verdict, metadata


def _mark_failed(instance: dg.DagsterInstance, unit: str, reasons: Mapping[str, str]) -> None:
    """Dagster shows a partition as failed only if a failed run had planned it, so file one."""
    if not reasons:
        return
    run = instance.add_run(
        dg.DagsterRun(f"failed_{unit}s", str(uuid.uuid4()), status=dg.DagsterRunStatus.FAILURE)
    )
    for item, reason in reasons.items():
        planned = dg.DagsterEvent(
            dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED.value,
            run.job_name,
            message=f"{item}: {reason}",
            event_specific_data=AssetMaterializationPlannedData(dg.AssetKey(f"by_{unit}"), item),
        )
        instance.report_dagster_event(planned, run.run_id)
    instance.report_run_failed(run, f"These {unit}s failed, whole or in part: {some_of(reasons)}")
