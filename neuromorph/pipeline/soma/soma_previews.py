"""Draw each cut."""

import json
from pathlib import Path

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Stage, Work
from neuromorph.parameters import Parameters
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.verdict import Outcome


def _plan(inputs: Inputs) -> Plan:
    def plan_soma(item: str, _: Record) -> Work:
        neuron = inputs.path(REPAIRED_MESHES, f"{item}.ply")
        return inputs.task(_draw, item=item, neuron=neuron, soma=inputs.path(SOMAS, f"{item}.ply"))

    planned = inputs.each(SOMAS, plan_soma)
    return Plan({item: work for item, work in planned.items() if not isinstance(work, Outcome)})


def _draw(out: Path, _: Parameters, *, item: str, neuron: Path, soma: Path) -> Outcome:
    from neuromorph.io.ply import read_labelled_ply
    from neuromorph.report.cut_preview import CutPreview

    mesh, labels = read_labelled_ply(soma)
    preview = CutPreview(read_labelled_ply(neuron)[0], mesh, labels["made_up"] > 0)
    (out / item).parent.mkdir(parents=True, exist_ok=True)
    preview.picture().save(out / f"{item}.png", compress_level=3)
    (out / f"{item}.model.json").write_text(json.dumps(preview.model()))
    return Outcome()


SOMA_PREVIEWS = Stage(
    name="soma_previews",
    group="neurons",
    description="A picture of each soma over its neuron, and a small 3D model for the report.",
    version=2,
    plan=_plan,
    upstream=(REPAIRED_MESHES, SOMAS),
    unit="neuron",
    files=("{id}.png", "{id}.model.json"),
)
