"""From neuron files to measured somas."""

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Need, Records, Stage, Work, for_each, rows_of
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.metadata import FileScales, unmatched
from neuromorph.verdict import Outcome, Verdict
from neuromorph.workers.task import Task

NEURONS = Need(
    lambda raw: raw.neurons.files or raw.neurons.clashes, "there are no meshes in data/raw/neurons"
)


def _list_neurons(inputs: Inputs) -> dict[str, Work]:
    raw, scales = inputs.raw, FileScales(inputs.raw.neuron_metadata)
    items: dict[str, Work] = {
        item: Outcome(Verdict("failed", clash)) for item, clash in raw.neurons.clashes.items()
    }
    for item, path in raw.neurons.files.items():
        try:
            scale = scales.of(item, inputs.parameters.neuron_files.micrometres)
            values = {"file": raw.place(path), "hash": inputs.digests.of(path), "scale": scale}
            items[item] = Outcome(values=values)
        except NeuromorphError as error:
            items[item] = Outcome(Verdict("failed", str(error)))
    return items


def _note_strays(inputs: Inputs, records: Records) -> Work:
    raw = inputs.raw
    unknown = [*raw.unknown_entries(), *raw.neurons.unknown]
    notes = (
        [f"not used, of unknown kind: {some_of(map(raw.place, unknown), 50)}"] if unknown else []
    )
    if not records:
        return Outcome(notes=notes, skipped=NEURONS.reason)
    rows = [] if raw.table("soma_descriptors") else raw.neuron_metadata.ids
    return Outcome(notes=notes + unmatched(rows, records, "neurons", "mesh"))


RAW_MESHES = Stage(
    name="raw_meshes",
    group="neurons",
    description="The neuron files in data/raw/neurons, each with its content hash and its scale.",
    version=1,
    needs=Need(lambda _: True, ""),
    parameters=("neuron_files",),
    reads_raw=True,
    unit="neuron",
    plan_items=_list_neurons,
    plan_cohort=_note_strays,
)


def _repair(inputs: Inputs) -> dict[str, Work]:
    def plan(item: str, record: Record) -> Work:
        file, scale = (record.outcome.values[key] for key in ("file", "scale"))
        return Task("somas:repair", {"item": item, "file": inputs.raw.root / file, "scale": scale})

    return for_each(inputs.upstream["raw_meshes"].items, plan)


REPAIRED_MESHES = Stage(
    name="repaired_meshes",
    group="neurons",
    description="Each neuron as a closed surface in µm, without its cavities and inner shells.",
    version=1,
    needs=NEURONS,
    upstream=("raw_meshes",),
    parameters=("soma_search", "repair"),
    unit="neuron",
    plan_items=_repair,
)


def _cut(inputs: Inputs) -> dict[str, Work]:
    def plan(item: str, record: Record) -> Work:
        file = inputs.dataset.folder("repaired_meshes") / f"{item}.ply"
        values = {key: record.outcome.values[key] for key in ("removed_share", "scale")}
        return Task(
            "somas:cut",
            {"item": item, "file": file, "doubt": record.outcome.verdict.reason, **values},
        )

    return for_each(inputs.upstream["repaired_meshes"].items, plan)


SOMAS = Stage(
    name="somas",
    group="neurons",
    description="Each neuron's closed soma, with a verdict on the cut and the evidence for it.",
    version=1,
    needs=NEURONS,
    upstream=("repaired_meshes",),
    parameters=("soma_search", "soma_cut"),
    unit="neuron",
    table="somas.csv",
    plan_items=_cut,
    plan_cohort=lambda _, records: Task("somas:tabulate", {"rows": rows_of(records)}),
)


def _describe(inputs: Inputs) -> dict[str, Work]:
    def plan(item: str, record: Record) -> Work:
        arguments = {
            "file": inputs.dataset.folder("somas") / f"{item}.ply",
            "doubt": record.outcome.verdict.reason,
            "apical": [record.outcome.values[f"apical_{axis}"] for axis in "xyz"],
        }
        return Task("soma_descriptors:describe", arguments)

    return for_each(inputs.upstream["somas"].items, plan)


SOMA_DESCRIPTORS = Stage(
    name="soma_descriptors",
    group="neurons",
    description="Each soma's global and ray-graph descriptors, as Zarr and as CSV.",
    version=1,
    needs=NEURONS,
    upstream=("somas",),
    parameters=("ray_graph",),
    unit="neuron",
    table="descriptors.csv",
    plan_items=_describe,
    plan_cohort=lambda _, records: Task("soma_descriptors:tabulate", {"rows": rows_of(records)}),
)


def _compare(inputs: Inputs) -> dict[str, Work]:
    raters = inputs.raw.reference_somas

    def plan(item: str, _: Record) -> Work:
        if clashes := [cuts.clashes[item] for cuts in raters.values() if item in cuts.clashes]:
            return Outcome(Verdict("failed", f"reference cuts: {clashes[0]}"))
        references = {name: cuts.files[item] for name, cuts in raters.items() if item in cuts.files}
        file = inputs.dataset.folder("somas") / f"{item}.ply"
        return Task("validation:compare", {"file": file, "references": references})

    rated = {item for cuts in raters.values() for item in (*cuts.files, *cuts.clashes)}
    somas = inputs.upstream["somas"].items
    return for_each({item: record for item, record in somas.items() if item in rated}, plan)


def _summarise_agreement(inputs: Inputs, records: Records) -> Work:
    raters = inputs.raw.reference_somas.values()
    unused = [path for cuts in raters for path in cuts.unknown]
    unused += [path for cuts in raters for item, path in cuts.files.items() if item not in records]
    pairs = {item: record.outcome.values.get("pairs", []) for item, record in records.items()}
    return Task(
        "validation:summarise", {"pairs": pairs, "unused": list(map(inputs.raw.place, unused))}
    )


SOMA_VALIDATION = Stage(
    name="soma_validation",
    group="neurons",
    description="How far each cut lies from the reference cuts, and those from one another.",
    version=1,
    needs=Need(
        lambda raw: raw.reference_somas and NEURONS.is_met(raw),
        "there are no cuts in data/raw/reference_somas to compare ours with",
    ),
    upstream=("somas",),
    reads_raw=True,
    unit="neuron",
    table="agreement.csv",
    plan_items=_compare,
    plan_cohort=_summarise_agreement,
)


def _draw(inputs: Inputs) -> dict[str, Work]:
    def plan(item: str, _: Record) -> Work:
        neuron, soma = (inputs.dataset.folder(a) / f"{item}.ply" for a in SOMA_PREVIEWS.upstream)
        return Task("previews:draw_cut", {"item": item, "neuron": neuron, "soma": soma})

    return for_each(inputs.upstream["somas"].items, plan)


SOMA_PREVIEWS = Stage(
    name="soma_previews",
    group="neurons",
    description="A picture of each soma over its neuron, and a small 3D model for the report.",
    version=1,
    needs=NEURONS,
    upstream=("repaired_meshes", "somas"),
    unit="neuron",
    plan_items=_draw,
)
