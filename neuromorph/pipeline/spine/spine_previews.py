"""Draw each dendrite's spines."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Plan, Stage, Work
from neuromorph.io.dendrites import by_dendrite
from neuromorph.parameters import Parameters
from neuromorph.pipeline.decisions import bases_of, spine_words
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES, searched_files
from neuromorph.pipeline.spine.repaired_spines import (
    REPAIRED_SPINES,
    SPINE_INPUTS,
    decisions_on_spines,
    stored_spines,
)
from neuromorph.pipeline.spine.spine_descriptors import SPINE_DESCRIPTORS
from neuromorph.verdict import Outcome, Status, Verdict

PICTURES = "{id}.webp.json"


def _plan(inputs: Inputs) -> Plan:
    repairs, measured = (
        inputs.upstream[s.name].items for s in (REPAIRED_SPINES, SPINE_DESCRIPTORS)
    )
    on_spines, on_dendrites = decisions_on_spines(inputs, repairs)
    words = by_dendrite(spine_words(on_spines, on_dendrites, repairs, measured))
    edited = by_dendrite(on_spines.held)
    bases = bases_of(on_spines.held)

    def plan_dendrite(name: str, record: Record) -> Work | None:
        index, meshes = stored_spines(inputs, name, repairs[name])
        is_found = "found" in repairs[name].outcome.values
        if not (meshes or is_found):
            return None
        flagged = by_dendrite(record.outcome.flagged)[name]
        return inputs.task(
            _draw,
            dendrite=name,
            index=index,
            meshes=meshes,
            searched=searched_files(inputs.dataset.folder(FOUND_SPINES.name), name)
            if is_found
            else None,
            standings={
                spine: flagged.get(spine, Verdict()).after(words[name].get(spine)).status
                for spine in {*flagged, *words[name], *edited[name]} - {""}
            },
            bases=bases[name],
        )

    planned = inputs.each(SPINE_DESCRIPTORS, plan_dendrite)
    return Plan({name: work for name, work in planned.items() if not isinstance(work, Outcome)})


def _draw(
    out: Path,
    _: Parameters,
    *,
    dendrite: str,
    index: Path,
    meshes: Path | None,
    searched: tuple[Path, Path] | None,
    standings: Mapping[str, Status],
    bases: Mapping[str, Sequence[float]],
) -> Outcome:
    """``standings`` has the spines that are flagged or decided; ``bases``, those placed by hand."""
    from neuromorph.io.found_store import read_searched
    from neuromorph.io.spine_store import StoredSpines
    from neuromorph.report.spine_preview import SpinePreview

    spines = {item.partition("/")[2]: s for item, s in StoredSpines(index, meshes).items()}
    preview = SpinePreview(spines, standings, bases)
    picture = preview.on(read_searched(*searched)) if searched else preview.side_by_side()
    picture.save(out / f"{dendrite}.png", compress_level=3)
    (out / PICTURES.format(id=dendrite)).write_text(json.dumps(preview.for_the_report(picture)))
    return Outcome()


SPINE_PREVIEWS = Stage(
    name="spine_previews",
    group="spines",
    description="A picture of each dendrite's spines, in the colours of their verdicts.",
    version=2,
    plan=_plan,
    upstream=(*SPINE_INPUTS, REPAIRED_SPINES, SPINE_DESCRIPTORS),
    reads_curated=True,
    unit="dendrite",
    files=("{id}.png", PICTURES),
)
