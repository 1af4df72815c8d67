"""Measure the spines in loose files."""

from collections.abc import Sequence
from pathlib import Path

from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.dendrites import BASE_COLUMNS, Dendrites, find_dendrites
from neuromorph.io.files import write_atomically
from neuromorph.io.listing import VRML_SUFFIXES, entries, mesh_suffix
from neuromorph.io.metadata import unmatched
from neuromorph.io.tables import EMPTY_TABLE, Table, csv_lines, read_table
from neuromorph.loose.batch import open_batch
from neuromorph.parameters import Parameters
from neuromorph.spine.columns import SPINE_COLUMNS
from neuromorph.verdict import Outcome, Verdict, as_rows
from neuromorph.workers.task import Task


def measure_files(
    paths: Sequence[Path],
    out: Path,
    parameters: Parameters,
    scale: float,
    bases: Path | None,
    surfaces: Path | None,
    scheduler: str | None,
) -> tuple[dict[str, Verdict], list[str]]:
    """Write ``spines.csv`` and each dendrite's repaired spines. Returns the verdicts, and notes."""
    dendrites = find_dendrites(_expanded(paths), single_spines=True)
    if not dendrites.found and not dendrites.clashes:
        raise NeuromorphError(f"there are no spines in {some_of(map(str, paths))}. Check the path")
    table = _attach_bases(dendrites, bases and bases.absolute(), surfaces and surfaces.absolute())
    notes = [f"not used, being no dendrite's mesh: {some_of(map(str, dendrites.unknown))}"]
    notes = notes if dendrites.unknown else []
    arguments = dendrites.arguments(table, EMPTY_TABLE, scale)
    tasks = {
        name: Task("spine_descriptors:repair_and_describe", given)
        for name, given in arguments.items()
    }
    inputs = [p for d in dendrites.found.values() for p in (*d.spines.values(), d.surface)]
    with open_batch(out, parameters, [bases, *inputs], scheduler) as batch:
        batch.protect(["spines.csv", *(f"{name}.ply" for name in tasks)])
        outcomes = {
            name: Outcome(Verdict("failed", why)) for name, why in dendrites.clashes.items()
        }
        outcomes |= batch.each(tasks, "dendrites")
    failed = {name: outcome for name, outcome in outcomes.items() if not outcome.values}
    lines = [
        csv_lines(
            [dict(zip(SPINE_COLUMNS, SPINE_COLUMNS, strict=True)), *as_rows(failed)], SPINE_COLUMNS
        )
    ]
    for name in failed.keys() & tasks.keys():  # An earlier run's spines would mislead.
        for suffix in (".ply", ".spines.json"):
            (out / f"{name}{suffix}").unlink(missing_ok=True)
    verdicts = {name: outcome.verdict for name, outcome in failed.items()}
    for outcome in outcomes.values():
        lines.append(outcome.values.get("lines", ""))
        verdicts |= {
            item: outcome.flagged.get(item, Verdict()) for item in outcome.values.get("ids", ())
        }
        notes += outcome.notes
    write_atomically(out / "spines.csv", "".join(lines))
    if bases and table.ids:
        if not set(table.ids) & verdicts.keys():
            notes.append(
                f"none of the ids in {bases.name} is a spine's; write them as dendrite/spine"
            )
        notes += unmatched(table.ids, verdicts, bases.name, "mesh")
    return verdicts, notes


def _expanded(paths: Sequence[Path]) -> list[Path]:
    """A folder of dendrites' folders or VRML files stands for all that it holds."""
    found = []
    for path in (path.resolve() if path.is_dir() else path.absolute() for path in paths):
        if not path.exists():
            raise NeuromorphError(f"there is nothing at {path}. Check the path")
        inside = entries(path)
        has_spines = any(mesh_suffix(entry) not in (None, *VRML_SUFFIXES) for entry in inside)
        found += inside if inside and not has_spines else [path]
    return list(dict.fromkeys(found))


def _attach_bases(dendrites: Dendrites, bases: Path | None, surfaces: Path | None) -> Table:
    """``bases`` is a table, a folder of VRML files, or the one dendrite's VRML file."""
    if surfaces and not surfaces.is_dir():
        raise NeuromorphError(
            f"{surfaces} is not a folder. Give the folder of the dendrites' surfaces"
        )
    dendrites.attach(bases if bases and bases.is_dir() else None, surfaces)
    if bases is None or bases.is_dir():
        return EMPTY_TABLE
    if not mesh_suffix(bases):
        table = read_table(bases, [*BASE_COLUMNS, "scale"])
        if missing := [column for column in BASE_COLUMNS if column not in table.numbers]:
            raise NeuromorphError(f"{bases.name}: it has no column {missing[0]}. Add it, in µm")
        return table
    if len(dendrites.found) != 1:
        raise NeuromorphError(
            f"{bases.name} can hold the insertion points of one dendrite only. "
            "For several, give a folder with a file named after each"
        )
    next(iter(dendrites.found.values())).insertion_points = bases
    return EMPTY_TABLE
