"""Compare two cuts, or two folders of them."""

from pathlib import Path

from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.listing import list_meshes, mesh_id
from neuromorph.io.meshes import read_mesh
from neuromorph.progress import with_progress
from neuromorph.soma.agreement import Agreement, compare_somas


def compare_paths(
    first: Path, second: Path
) -> tuple[dict[str, Agreement], dict[str, str], list[str]]:
    """Two files, or two folders by id. Returns agreements, reasons for failures, and notes."""
    agreements, failed, notes = {}, {}, []
    if not first.is_dir() and not second.is_dir():
        agreements[mesh_id(first)] = compare_somas(read_mesh(first), read_mesh(second))
    else:
        ours, theirs = list_meshes(first, deep=True), list_meshes(second, deep=True)
        failed = ours.unusable | theirs.unusable
        if not (shared := sorted(ours.files.keys() & theirs.files.keys())):
            raise NeuromorphError(
                f"no id has a mesh in both {first} and {second}. Give two files, or two folders"
            )
        for item in with_progress(shared, len(shared), "pairs"):
            try:
                agreements[item] = compare_somas(
                    *(read_mesh(s.files[item]) for s in (ours, theirs))
                )
            except NeuromorphError as error:
                failed[item] = str(error)
        if alone := sorted(ours.files.keys() ^ theirs.files.keys()):
            notes.append(f"in one folder only: {some_of(alone)}")
    if torn := [item for item, agreement in agreements.items() if not agreement.both_closed]:
        notes.append(f"holes were given flat lids to find the volume of: {some_of(torn)}")
    return agreements, failed, notes
