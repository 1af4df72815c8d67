"""Make a spine one closed surface that stands on a known base."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import igl
import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.measures import signed_volume
from neuromorph.geometry.topology import close_holes, compact, is_closed, weld_seams, without_fins
from neuromorph.geometry.validity import check_surface, extent
from neuromorph.geometry.vectors import norms
from neuromorph.parameters import SpineRepairParameters
from neuromorph.spine.base import UNCLEAR_ENDS, Base, base_at, find_base
from neuromorph.spine.bridges import MAX_PIECES, join_pieces
from neuromorph.spine.columns import BY_HAND, CLOSED_HOLES, GREW_A_NECK, JOINED
from neuromorph.units import Scale, check_size
from neuromorph.verdict import Verdict

PLAUSIBLE_SPINE_SIZE = (0.03, 20.0)
MAX_SPINE_FACES = 500_000
_SPECK = 1e-3  # Of the spine's volume.
_WHOLE = 0.9  # A spine is only partly fragmented if one piece holds this share of it.


@dataclass(frozen=True)
class RepairedSpine:
    """One closed, outward-facing ``mesh`` in µm, its ``base``, and what was done to get them."""

    mesh: HalfEdgeMesh
    base: Base
    repair: str = ""
    fragmentation: str = "whole"
    made_up_share: float = 0.0
    doubt: str = ""
    place: Mapping[str, float] = field(default_factory=dict)
    """Where it is along its dendrite, by column, if it was found there."""
    is_sharp: bool = False
    """Whether its dendrite's shaft shows that there is no blur."""
    made_up: Mask | None = None
    """The faces that close holes or span gaps, if any do."""

    @property
    def surface(self) -> Trimesh:
        """The mesh, as trimesh's."""
        return Trimesh(self.mesh.vertices, self.mesh.faces, process=False)


def repair_spine(
    spine: Trimesh,
    point: Floats | None,
    source: str,
    parameters: SpineRepairParameters,
    scale: Scale = 1.0,
) -> RepairedSpine:
    """Close holes, join pieces, and grow a neck to the ``point`` in µm. A sound spine is untouched.

    ``source`` says where the point came from; ``scale`` is µm per unit of the mesh.
    """
    mesh, lids = _closed(spine, scale)
    pieces, dropped = _solid_pieces(mesh, lids)
    meshes = [piece for piece, _ in pieces]
    gap = 0.0 if point is None else _gap(meshes, point)
    if gap > parameters.max_gap:
        raise NeuromorphError(
            f"it lies {gap:.3g} µm from its {source}, too far to be its own. "
            "Check that they match, and are in the same unit"
        )
    detached = gap > parameters.attached_within
    done = ["dropped specks or inner surfaces"] if dropped else []
    mesh, lids = pieces[0]
    base = None
    is_bridge = np.zeros(len(mesh.faces), bool)
    if detached or len(pieces) > 1:
        joined = join_pieces(meshes, point if detached else None, parameters.max_gap)
        mesh = joined.mesh
        lids = np.full(len(mesh.faces), -1)
        is_bridge = joined.made_up
        if len(pieces) > 1:
            done.append(f"{JOINED} {len(pieces)} pieces")
        if point is not None and detached:
            base = Base(point, joined.base_faces, source)
            done.append(f"{GREW_A_NECK} of {gap:.2f} µm")
    if base is None:
        base = (
            find_base(mesh, lids, parameters)
            if point is None
            else base_at(mesh, lids, point, source, parameters)
        )

    holes = (lids >= 0) if base.faces is None else (lids >= 0) & ~base.faces
    hole_share = float(mesh.areas[holes].sum() / mesh.areas.sum())
    made_up = float(mesh.areas[is_bridge].sum() / mesh.areas.sum())
    if (lids >= 0).any():
        done.append(CLOSED_HOLES)
    doubts = []
    if hole_share > parameters.max_hole_share:
        doubts.append(f"it is open: holes take {hole_share:.0%} of its surface")
    if made_up > parameters.max_made_up_share:
        doubts.append(f"{made_up:.0%} of its surface is made up")
    return RepairedSpine(
        mesh,
        replace(base, doubt=""),
        ", ".join(done),
        _fragmentation(meshes),
        made_up + hole_share,
        Verdict.from_doubts([*doubts, base.doubt]).reason,
        made_up=is_bridge | (lids >= 0) if done else None,
    )


def with_base_at(
    spine: RepairedSpine, point: Floats, rules: SpineRepairParameters
) -> RepairedSpine:
    """The spine on a base that a person has placed. That settles any doubt on its ends."""
    mesh = spine.mesh
    if (gap := _gap([mesh], point)) > rules.attached_within:
        raise NeuromorphError(f"the base lies {gap:.2g} µm off the spine. Give a point on it")
    lids = np.full(len(mesh.faces), -1)
    if spine.base.faces is not None:
        lids[spine.base.faces] = 0
    doubt = Verdict.from_doubts(spine.doubt.replace(UNCLEAR_ENDS, "").split("; ")).reason
    return replace(spine, base=base_at(mesh, lids, point, BY_HAND, rules), doubt=doubt)


def is_flat(volume: float, area: float) -> bool:
    """Whether a closed surface holds next to nothing."""
    return bool(volume <= 1e-4 * area**1.5)


def _closed(spine: Trimesh, scale: Scale) -> tuple[HalfEdgeMesh, Ints]:
    """The surface with a lid on each hole, and for each face the lid that it is part of, or −1."""
    vertices, faces = np.asarray(spine.vertices) * scale, np.asarray(spine.faces)
    check_surface(vertices, faces)
    if len(faces) > MAX_SPINE_FACES:
        raise NeuromorphError(
            f"it has {len(faces):,} faces, past the limit of "
            f"{MAX_SPINE_FACES:,} for a spine. Decimate it"
        )
    faces = without_fins(vertices, faces)
    mesh = HalfEdgeMesh.of(vertices, faces)
    if not (len(faces) and mesh.areas.any()):
        raise NeuromorphError("it is degenerate: its faces have no area, or enclose no volume")
    check_size("the spine's extent", extent(vertices[faces[:, 0]]), PLAUSIBLE_SPINE_SIZE, scale)
    if mesh.twins.min() >= 0:
        return mesh, np.full(len(faces), -1)
    vertices, faces = weld_seams(vertices, faces)
    if is_closed(faces):
        return HalfEdgeMesh.of(vertices, faces), np.full(len(faces), -1)
    mesh = HalfEdgeMesh.of(*close_holes(vertices, igl.bfs_orient(faces)[0]))
    return mesh, np.maximum(mesh.faces[:, 2] - len(vertices), -1)


def _solid_pieces(mesh: HalfEdgeMesh, lids: Ints) -> tuple[list[tuple[HalfEdgeMesh, Ints]], bool]:
    """Each piece facing outward, largest first, with its lids; and whether any was dropped."""
    labels = mesh.pieces()
    found = []
    for faces in np.split(
        order := np.argsort(labels, kind="stable"), np.flatnonzero(np.diff(labels[order])) + 1
    ):
        volume = signed_volume(mesh.vertices, mesh.faces[faces]) if labels.any() else mesh.volume
        found.append((abs(volume), faces, volume < 0))
    found.sort(key=lambda piece: -piece[0])
    if is_flat(found[0][0], mesh.areas[found[0][1]].sum()):
        raise NeuromorphError("it is degenerate: flat, with no volume")
    large = [piece for piece in found if piece[0] >= _SPECK * found[0][0]]
    if len(large) > MAX_PIECES:
        raise NeuromorphError(
            f"it is in {len(large)} pieces, past the limit of {MAX_PIECES}. Segment it again"
        )
    kept: list[tuple[HalfEdgeMesh, Ints]] = []
    for _, faces, inverted in large:
        used, own = compact(mesh.faces[faces], len(mesh.vertices))
        untouched = used.all() and len(found) == 1 and not inverted
        piece = (
            mesh
            if untouched
            else HalfEdgeMesh.of(mesh.vertices[used], own[:, ::-1] if inverted else own)
        )
        if not any(
            _encloses(larger, piece.vertices[:: 1 + len(piece.vertices) // 30])
            for larger, _ in kept
        ):
            kept.append((piece, lids[faces]))
    return kept, len(kept) < len(found)


def _gap(pieces: list[HalfEdgeMesh], point: Floats) -> float:
    if any(_encloses(piece, point[None]) for piece in pieces):
        return 0.0
    return float(min(norms(piece.nearest(point)[1] - point) for piece in pieces))


def _encloses(mesh: HalfEdgeMesh, points: Floats) -> bool:
    return all(igl.winding_number(mesh.vertices, mesh.faces, point) > 0.5 for point in points)


def _fragmentation(pieces: list[HalfEdgeMesh]) -> str:
    if len(pieces) == 1:
        return "whole"
    share = pieces[0].volume / sum(piece.volume for piece in pieces)
    return "partly fragmented" if share >= _WHOLE else "fragmented"
