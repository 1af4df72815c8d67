"""A neuron's or a dendrite's file, as an input stage lists it and as a job reads it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from neuromorph.dataset.stage import Inputs, Records
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.copies import find_copies
from neuromorph.io.files import naming
from neuromorph.io.limits import check_id_length
from neuromorph.io.listing import Listing, volume_suffix
from neuromorph.io.metadata import given_scales
from neuromorph.io.tables import Table
from neuromorph.parameters import SurfaceFiles
from neuromorph.units import Scale
from neuromorph.verdict import Outcome, Verdict

if TYPE_CHECKING:
    from trimesh import Trimesh


class SurfaceFile(TypedDict):
    """A volume has ``labels``, and no ``scale`` if its own is to be used."""

    file: Path
    scale: Scale | None
    labels: NotRequired[Sequence[int]]


def list_surfaces(
    inputs: Inputs, listing: Listing, metadata: Table, defaults: SurfaceFiles
) -> dict[str, Outcome]:
    """Each item's file, its hash and its scale; or why it cannot be used."""
    scales, labels = given_scales(metadata), metadata.by_id("volume_label")
    items = {item: Outcome(Verdict("failed", why)) for item, why in listing.unusable.items()}
    for item, path in listing.files.items():
        try:
            check_id_length(item)
            scale = scales.get(
                item, defaults.scale if volume_suffix(path) else defaults.micrometres
            )
            if isinstance(scale, str):
                raise NeuromorphError(scale)
            values = {"file": inputs.place(path), "hash": inputs.digests.of(path), "scale": scale}
            if volume_suffix(path):
                values["labels"] = labels_of(labels[item]) if item in labels else defaults.labels
            items[item] = Outcome(values=values)
        except NeuromorphError as error:
            items[item] = Outcome(Verdict("failed", str(error)))
    return items


def labels_of(text: str) -> list[int]:
    """One label or several, as typed."""
    if not re.fullmatch(r"\s*\d+(\.0)?(\s*[,;+ ]\s*\d+)*\s*", text):
        raise NeuromorphError(f"the label is {text!r}. Give a whole number, or several as 1+2")
    return [int(label) for label in re.findall(r"\d+", text.replace(".0", ""))]


def surface_file(inputs: Inputs, listed: Mapping[str, Any]) -> SurfaceFile:
    """From what an input stage lists of an item."""
    found = SurfaceFile(file=inputs.dataset.raw / listed["file"], scale=listed["scale"])
    if "labels" in listed:
        found["labels"] = listed["labels"]
    return found


def read_surface(given: SurfaceFile) -> "tuple[Trimesh, Scale, str, list[str]]":
    """The surface, its µm per unit, the reason to review what comes of it if any, and notes."""
    if "labels" not in given:
        from neuromorph.io.meshes import read_with_doubts

        mesh, doubt, notes = read_with_doubts(given["file"])
        return mesh, given["scale"] or 1.0, doubt, notes
    from neuromorph.io.volumes import read_with_notes

    with naming(given["file"]):
        mesh, notes = read_with_notes(given["file"], given["scale"], given["labels"])
    return mesh, 1.0, "", notes


def copies_among(records: Records) -> dict[str, str]:
    """The original of each copy, among the items of a stage that records their signatures."""
    return find_copies({i: r.outcome.values["signature"] for i, r in records.items() if r.outputs})
