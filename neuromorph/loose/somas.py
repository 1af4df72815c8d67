"""Cut the somas out of loose files."""

from collections.abc import Sequence
from pathlib import Path

from neuromorph.errors import NeuromorphError
from neuromorph.io.listing import index_by_id, list_meshes, mesh_id
from neuromorph.loose.batch import open_batch
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome, Verdict, as_rows
from neuromorph.workers.task import Task


def cut_files(
    paths: Sequence[Path], out: Path, parameters: Parameters, scale: float, scheduler: str | None
) -> tuple[dict[str, Verdict], list[str]]:
    """Write ``<id>.ply`` and ``somas.csv``.

    Returns the verdicts, and notes on what was not used.
    """
    folders = [list_meshes(path) for path in paths if path.is_dir()]
    files = [path for path in paths if not path.is_dir()]
    files += [path for folder in folders for path in folder.files.values()]
    listing = index_by_id(
        (mesh_id(path), path) for path in dict.fromkeys(map(Path.absolute, files))
    )
    clashes = {item: why for each in (listing, *folders) for item, why in each.clashes.items()}
    if not clashes and not any(map(Path.is_file, files)):
        raise NeuromorphError(f"there is no mesh at {', '.join(map(str, paths))}. Check the path")
    tasks = {
        item: Task("somas:repair_and_cut", {"item": item, "file": path, "scale": scale})
        for item, path in listing.files.items()
        if item not in clashes
    }
    with open_batch(out, parameters, files, scheduler) as batch:
        batch.protect(f"{item}.ply" for item in listing.files)
        outcomes = {item: Outcome(Verdict("failed", why)) for item, why in clashes.items()}
        outcomes = dict(sorted((outcomes | batch.each(tasks, "somas")).items()))
        for item in tasks:
            if outcomes[item].verdict.status == "failed":  # An earlier run's soma would mislead.
                (out / f"{item}.ply").unlink(missing_ok=True)
        batch.one(Task("somas:tabulate", {"rows": as_rows(outcomes)}), "table")
    notes = [f"not a mesh, so not used: {path}" for folder in folders for path in folder.unknown]
    notes += [note for outcome in outcomes.values() for note in outcome.notes]
    return {item: outcome.verdict for item, outcome in outcomes.items()}, notes
