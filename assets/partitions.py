"""Each neuron and each dendrite as a dynamic partition, to browse.

Computing is not partitioned: a Dagster run for each item would cost more than the item.
"""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import Record, read_manifest
from neuromorph.dataset.mirror import Mirror
from neuromorph.pipeline.stages import STAGES

from .markdown import markdown_picture, markdown_table

_UNITS = {
    unit: [stage for stage in STAGES.values() if stage.unit == unit]
    for unit in dict.fromkeys(stage.unit for stage in STAGES.values() if stage.unit)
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


def mirror_partitions(instance: dg.DagsterInstance, dataset: Dataset, mirror: Mirror) -> None:
    """Make the partitions match the manifests, reporting only those that changed."""
    for unit, stages in _UNITS.items():
        items: dict[str, dict[str, Record]] = {}
        for stage in stages:
            for item, record in read_manifest(dataset, stage.name).items.items():
                items.setdefault(item, {})[stage.name] = record
        existing = set(instance.get_dynamic_partitions(unit))
        for item in existing - items.keys():
            instance.delete_dynamic_partition(unit, item)
        instance.add_dynamic_partitions(unit, sorted(items.keys() - existing))
        versions = {item: _version(records) for item, records in items.items()}
        for item, records in items.items():
            if item not in existing or mirror.partitions.get(unit, {}).get(item) != versions[item]:
                metadata = _item_metadata(dataset, records)
                event = dg.AssetMaterialization(f"by_{unit}", partition=item, metadata=metadata)
                instance.report_runless_asset_event(event)
        mirror.partitions[unit] = versions


def _version(records: Mapping[str, Record]) -> str:
    return digest_of({asset: record.to_json() for asset, record in records.items()})


def _item_metadata(dataset: Dataset, records: Mapping[str, Record]) -> dict[str, Any]:
    outcomes = [record.outcome for record in records.values()]
    verdicts = [outcome.verdict for outcome in reversed(outcomes)]
    worst = next((v for s in ("failed", "review") for v in verdicts if v.status == s), verdicts[0])
    metadata: dict[str, Any] = {"verdict": worst.status, "reason": worst.reason or "none"}
    for asset, record in records.items():
        pictures = [dataset.folder(asset) / n for n in record.outputs if n.endswith(".png")]
        if pictures and pictures[0].is_file():
            metadata["picture"] = markdown_picture(pictures[0])
    values = {name: value for outcome in outcomes for name, value in outcome.values.items()}
    measures = [(name, value) for name, value in values.items() if isinstance(value, int | float)]
    metadata |= {name: value for name, value in measures if name in _HEADLINE_MEASURES}
    if measures:
        metadata["measures"] = markdown_table(("measure", "value"), measures)
    if flagged := [(i, v.status, v.reason) for o in outcomes for i, v in o.flagged.items()]:
        metadata["flagged"] = markdown_table(("id", "status", "reason"), dict.fromkeys(flagged))
    return metadata


_HEADLINE_MEASURES = {
    *("volume", "area", "feret_diameter", "sphericity", "removed_share", "made_up_share"),
    *("spines", "spines_ok", "median_length", "median_volume"),
}
