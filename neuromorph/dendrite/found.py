"""A spine as it comes off its dendrite, and its repair."""

from dataclasses import dataclass, replace

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.dendrite.centreline import Centreline
from neuromorph.dendrite.cuts import Cut, centre_of_rim
from neuromorph.dendrite.stretch import Stretch
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.parameters import SpineRepairParameters
from neuromorph.spine.base import Base
from neuromorph.spine.repair import RepairedSpine, is_flat, repair_spine
from neuromorph.verdict import Verdict

SOURCE = "found on the dendrite"


@dataclass(frozen=True)
class FoundSpine:
    """In µm. The last ``lid`` faces of its ``mesh`` close the cut, and it may have loose heads."""

    mesh: HalfEdgeMesh
    lid: int
    base: Floats
    doubt: str
    branch: int
    position: float
    distance_to_soma: float
    """NaN, unless its branch is joined to a soma."""
    is_sharp: bool


def as_found(
    cut: Cut, stretch: Stretch, centreline: Centreline, station: int, is_sharp: bool
) -> FoundSpine:
    """Close the cut, put the blur back, and place the spine along the dendrite."""
    vertices, faces = [cut.mesh.vertices], [cut.mesh.faces]
    for head in cut.heads:
        faces.append(head.faces + sum(map(len, vertices)))
        vertices.append(head.vertices)
    for rim in (cut.rim[cut.loops == loop] for loop in np.unique(cut.loops)):
        faces.append(np.column_stack([rim[:, ::-1], np.full(len(rim), sum(map(len, vertices)))]))
        vertices.append(centre_of_rim(cut.mesh.vertices, rim)[None])
    position = float(centreline.positions[station])
    return FoundSpine(
        HalfEdgeMesh.of(stretch.redone(np.vstack(vertices)), np.vstack(faces)),
        len(cut.rim),
        stretch.redone(cut.base[None])[0],
        Verdict.from_doubts(cut.doubts).reason,
        int(centreline.branches[station]),
        position,
        position if centreline.from_soma[station] else np.nan,
        is_sharp,
    )


def repair_found(spine: FoundSpine, parameters: SpineRepairParameters) -> RepairedSpine:
    """One that is whole and closed by its lid needs nothing."""
    mesh = spine.mesh
    if (
        spine.lid
        and mesh.twins.min() >= 0
        and not mesh.pieces().any()
        and not is_flat(abs(mesh.volume), mesh.areas.sum())
    ):
        if mesh.volume < 0:
            mesh = HalfEdgeMesh.of(mesh.vertices, mesh.faces[:, ::-1])
        is_lid = np.arange(len(mesh.faces)) >= len(mesh.faces) - spine.lid
        repaired = RepairedSpine(mesh, Base(spine.base, is_lid, SOURCE), made_up=is_lid)
    else:
        surface = Trimesh(mesh.vertices, mesh.faces, process=False)
        repaired = repair_spine(surface, spine.base, SOURCE, parameters)
    place = {"branch_number": spine.branch, "position_along": spine.position}
    if np.isfinite(spine.distance_to_soma):
        place["distance_to_soma"] = spine.distance_to_soma
    doubt = Verdict.from_doubts([spine.doubt, repaired.doubt]).reason
    return replace(repaired, doubt=doubt, place=place, is_sharp=spine.is_sharp)
