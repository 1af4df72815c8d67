"""The stage list. A stage that is added here is an asset, a DVC stage and a line of status."""

from collections.abc import Iterable

from neuromorph.dataset.stage import Stage
from neuromorph.dataset.stages import somas

STAGES: dict[str, Stage] = {
    stage.name: stage
    for stage in (
        somas.RAW_MESHES,
        somas.REPAIRED_MESHES,
        somas.SOMAS,
        somas.SOMA_DESCRIPTORS,
        somas.SOMA_VALIDATION,
        somas.SOMA_PREVIEWS,
    )
}
"""Each comes after all that it is made from."""


def with_ancestors(assets: Iterable[str]) -> list[Stage]:
    """These assets' stages and all that they are made from, in the order to run them."""
    wanted = set(assets)
    for stage in reversed(STAGES.values()):
        if stage.name in wanted:
            wanted.update(stage.upstream)
    return [stage for name, stage in STAGES.items() if name in wanted]
