"""One asset, and one check, for each stage of the stage list."""

from collections.abc import Iterator

import dagster as dg

from neuromorph.dataset.manifest import data_version
from neuromorph.dataset.mirror import Mirror, results_version
from neuromorph.dataset.raw_tree import raw_listing
from neuromorph.dataset.run import Run
from neuromorph.dataset.stage import with_ancestors
from neuromorph.pipeline.stages import STAGES

from .checks import CHECK_SPECS, check_verdicts
from .metadata import asset_metadata
from .partitions import mirror_partitions

_SPECS = [
    dg.AssetSpec(
        stage.name,
        deps=[earlier.name for earlier in stage.upstream],
        description=stage.description,
        group_name=stage.group,
        code_version=str(stage.version),
        skippable=True,
    )
    for stage in STAGES.values()
]


# One step for all: they share a lock and warm workers, and a step costs more than most updates.
@dg.multi_asset(
    specs=_SPECS, check_specs=CHECK_SPECS, can_subset=True, required_resource_keys={"dataset"}
)
def update_dataset(
    context: dg.AssetExecutionContext,
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """Recomputes what is stale, and reports each asset that differs from what Dagster last saw."""
    run: Run = context.resources.dataset
    listing = raw_listing(run.dataset)
    selected = {key.to_user_string() for key in context.selected_asset_keys}
    checked = {key.asset_key.to_user_string() for key in context.selected_asset_check_keys}
    whole = len(selected) == len(STAGES)
    shown = _shown_versions(context.instance)
    for stage in with_ancestors(STAGES, selected | checked):
        name = stage.name
        run.update(name)
        manifest, version = run.manifests[name], data_version(run.dataset, name)
        news = (
            name in run.computed or shown.get(name) != version or (name in selected and not whole)
        )
        if manifest.summary.skipped:
            context.log.info(f"{name} is skipped: {manifest.summary.skipped}")
            if name not in shown:
                continue
        if news:
            metadata = {"manifest": version, **asset_metadata(run, name)}
            if name in selected:
                yield dg.MaterializeResult(
                    asset_key=name, metadata=metadata, data_version=dg.DataVersion(version)
                )
            else:
                context.log_event(dg.AssetMaterialization(name, metadata=metadata))
        if name in checked and (news or not whole):
            yield check_verdicts(name, manifest)

    mirror = Mirror.read(run.dataset)
    mirror_partitions(context.instance, run.dataset, mirror)
    if whole:
        run.finish()
        mirror.raw, mirror.results = listing, results_version(run.dataset, STAGES)
    mirror.write(run.dataset)


def _shown_versions(instance: dg.DagsterInstance) -> dict[str, object]:
    events = {name: instance.get_latest_materialization_event(dg.AssetKey(name)) for name in STAGES}
    return {
        name: getattr(event.asset_materialization.metadata.get("manifest"), "value", None)
        for name, event in events.items()
        if event and event.asset_materialization
    }
