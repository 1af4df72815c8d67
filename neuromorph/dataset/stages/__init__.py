"""The stage list. A stage that is added here is an asset, a DVC stage and a line of status."""

from collections.abc import Iterable

from neuromorph.dataset.stage import Stage
from neuromorph.dataset.stages import models, somas, spines
from neuromorph.dataset.stages.report import report_on

_RESULTS = (
    somas.RAW_MESHES,
    somas.REPAIRED_MESHES,
    somas.SOMAS,
    somas.SOMA_DESCRIPTORS,
    somas.SOMA_VALIDATION,
    somas.SOMA_PREVIEWS,
    models.SOMA_NETWORK,
    models.SOMA_CLUSTERS,
    models.SOMA_TESTS,
    models.SIMULATED_SOMAS,
    spines.RAW_SPINES,
    spines.REPAIRED_SPINES,
    spines.SPINE_DESCRIPTORS,
    spines.SPINE_PREVIEWS,
    models.SPINE_CLUSTERS,
    models.SPINE_RULES,
    models.SPINE_ANALYSES,
    models.SPINE_TESTS,
    models.SIMULATED_SPINES,
)
STAGES: dict[str, Stage] = {stage.name: stage for stage in (*_RESULTS, report_on(_RESULTS))}
"""Each comes after all that it is made from."""


def with_ancestors(assets: Iterable[str]) -> list[Stage]:
    """These assets' stages and all that they are made from, in the order to run them."""
    wanted = set(assets)
    for stage in reversed(STAGES.values()):
        if stage.name in wanted:
            wanted.update(stage.upstream)
    return [stage for name, stage in STAGES.items() if name in wanted]
