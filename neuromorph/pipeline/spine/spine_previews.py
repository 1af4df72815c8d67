"""Draw each dendrite's spines."""

from itertools import islice
from pathlib import Path

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Stage, Work
from neuromorph.parameters import Parameters
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES, stored_spines
from neuromorph.verdict import Outcome

_MOST_SPINES = 24


def _plan(inputs: Inputs) -> Plan:
    def plan_dendrite(name: str, record: Record) -> Work | None:
        index, meshes = stored_spines(inputs, name, record)
        return inputs.task(_draw, dendrite=name, index=index, meshes=meshes) if meshes else None

    planned = inputs.each(REPAIRED_SPINES, plan_dendrite)
    return Plan({name: work for name, work in planned.items() if not isinstance(work, Outcome)})


def _draw(out: Path, _: Parameters, *, dendrite: str, index: Path, meshes: Path) -> Outcome:
    """Its first spines in order, orange where repair left a doubt."""
    from neuromorph.io.spine_store import read_spines
    from neuromorph.report.gallery import Tile, gallery
    from neuromorph.report.palette import ORANGE, SKY

    spines = (spine for _item, spine in read_spines(index, meshes) if not isinstance(spine, str))
    tiles: list[Tile | None] = [
        (spine.surface, spine.base.point, ORANGE if spine.doubt else SKY)
        for spine in islice(spines, _MOST_SPINES)
    ]
    gallery(tiles, across=6, pixels=80).save(out / f"{dendrite}.png", compress_level=3)
    return Outcome()


SPINE_PREVIEWS = Stage(
    name="spine_previews",
    group="spines",
    description="A picture of each dendrite's spines, each standing on the base that was found.",
    version=1,
    plan=_plan,
    upstream=(REPAIRED_SPINES,),
    unit="dendrite",
    files=("{id}.png",),
)
