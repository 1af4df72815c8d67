"""From spine files to measured spines. The item is the dendrite."""

from neuromorph.dataset.manifest import Record
from neuromorph.dataset.stage import Inputs, Need, Records, Stage, Work, for_each
from neuromorph.errors import some_of
from neuromorph.io.metadata import unmatched
from neuromorph.verdict import Outcome, Verdict
from neuromorph.workers.task import Task

SPINES = Need(
    lambda raw: raw.dendrites.found or raw.dendrites.clashes or raw.dendrites.unknown,
    "there are no spines in data/raw/spines",
)


def _arguments(inputs: Inputs) -> dict[str, dict[str, object]]:
    raw, scale = inputs.raw, inputs.parameters.spine_files.micrometres
    return raw.dendrites.arguments(raw.spine_metadata, raw.dendrite_metadata, scale)


def _list_dendrites(inputs: Inputs) -> dict[str, Work]:
    clashes = inputs.raw.dendrites.clashes
    failed: dict[str, Work] = {
        name: Outcome(Verdict("failed", why)) for name, why in clashes.items()
    }
    return failed | {
        name: Outcome(values={"hash": inputs.digests.of_arguments(arguments)})
        for name, arguments in _arguments(inputs).items()
    }


def _note_strays(inputs: Inputs, records: Records) -> Work:
    raw, found = inputs.raw, inputs.raw.dendrites.found
    unknown = list(map(raw.place, raw.dendrites.unknown))
    notes = [f"not used, being no dendrite's: {some_of(unknown, 50)}"] if unknown else []
    # A VRML file's spines are not known until it is read.
    rows = [
        i
        for i in raw.spine_metadata.ids
        if not getattr(found.get(i.partition("/")[0]), "vrml", None)
    ]
    spines = [f"{name}/{spine}" for name, dendrite in found.items() for spine in dendrite.spines]
    if raw.dendrite_metadata.by_id("decision"):
        notes.append("dendrites: a decision has no effect here. Give it for each spine")
    if not raw.table("spine_descriptors"):
        notes += unmatched(rows, spines, "spines", "mesh")
        notes += unmatched(raw.dendrite_metadata.ids, records, "dendrites", "spines")
    return Outcome(notes=notes)


RAW_SPINES = Stage(
    name="raw_spines",
    group="spines",
    description="The dendrites in data/raw/spines, each with a hash of its spines and their bases.",
    version=1,
    needs=SPINES,
    parameters=("spine_files",),
    reads_raw=True,
    unit="dendrite",
    plan_items=_list_dendrites,
    plan_cohort=_note_strays,
)


def _repair(inputs: Inputs) -> dict[str, Work]:
    arguments = _arguments(inputs)
    return for_each(
        inputs.upstream["raw_spines"].items,
        lambda name, _: Task("spine_repair:repair", arguments[name]),
    )


REPAIRED_SPINES = Stage(
    name="repaired_spines",
    group="spines",
    description="Each dendrite's spines, closed and in one piece, with the base of each.",
    version=1,
    needs=SPINES,
    upstream=("raw_spines",),
    parameters=("spine_files", "spine_repair"),
    reads_raw=True,
    unit="dendrite",
    plan_items=_repair,
)


def _describe(inputs: Inputs) -> dict[str, Work]:
    folder = inputs.dataset.folder("repaired_spines")

    def plan(name: str, record: Record) -> Work:
        meshes = folder / f"{name}.ply" if f"{name}.ply" in record.outputs else None
        arguments = {"dendrite": name, "index": folder / f"{name}.spines.json", "meshes": meshes}
        return Task("spine_descriptors:describe", arguments)

    return for_each(inputs.upstream["repaired_spines"].items, plan)


def _tabulate(inputs: Inputs, records: Records) -> Work:
    if not records:
        return Outcome(skipped=SPINES.reason)
    folder = inputs.dataset.folder("spine_descriptors")
    parts = [folder / name for record in records.values() for name in record.outputs]
    failed = {
        name: record.outcome.verdict.reason
        for name, record in records.items()
        if not record.outputs
    }
    return Task("spine_descriptors:tabulate", {"parts": parts, "failed": failed})


SPINE_DESCRIPTORS = Stage(
    name="spine_descriptors",
    group="spines",
    description="Each spine's 54 ring descriptors, head, neck and class, as Zarr and as CSV.",
    version=1,
    needs=SPINES,
    upstream=("repaired_spines",),
    parameters=("spine_shape",),
    unit="dendrite",
    table="descriptors.csv",
    plan_items=_describe,
    plan_cohort=_tabulate,
)


def _draw(inputs: Inputs) -> dict[str, Work]:
    drawable = {
        name: work
        for name, work in _describe(inputs).items()
        if isinstance(work, Task) and work.arguments["meshes"]
    }
    return {name: Task("previews:draw_spines", work.arguments) for name, work in drawable.items()}


SPINE_PREVIEWS = Stage(
    name="spine_previews",
    group="spines",
    description="A picture of each dendrite's spines, each standing on the base that was found.",
    version=1,
    needs=SPINES,
    upstream=("repaired_spines",),
    unit="dendrite",
    plan_items=_draw,
)
