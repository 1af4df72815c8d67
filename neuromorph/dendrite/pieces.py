"""Pieces of a mesh that are not joined to the dendrite: inner shells, and heads come loose."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.dendrite.cuts import Cut
from neuromorph.dendrite.impostors import Stalk, plane_area
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.rays import RayCaster, spread_directions
from neuromorph.geometry.topology import faces_by_label
from neuromorph.geometry.vectors import norms
from neuromorph.parameters import SpineSearchParameters

_CRUMB = 0.25  # Of a spine's area. A smaller piece beside it is part of it, and no head.
_CLIPPED = 0.12  # Of a piece's area, in one plane.
_TOUCHING = 0.1  # µm between vertices.
_PASSING = 1.5  # µm. A longer piece that is nearest at its middle only passes by.


@dataclass(frozen=True)
class Piece:
    """Its ``mesh``, and its faces in the whole surface."""

    mesh: HalfEdgeMesh
    source_faces: Ints


def split_pieces(vertices: Floats, faces: Ints, labels: Ints, chosen: Mask) -> Iterator[Piece]:
    """The ``chosen`` faces, by their ``labels``."""
    for sources, used, own in faces_by_label(faces, labels, chosen):
        yield Piece(HalfEdgeMesh.of(vertices[used], own), sources)


def are_enclosed(vertices: Floats, faces: Ints, labels: Ints, caster: RayCaster) -> Mask:
    """The faces of pieces that see other surface every way, as a mitochondrion's shell does."""
    counts = np.bincount(labels)
    small = np.flatnonzero(labels != counts.argmax())
    small = small[np.argsort(labels[small], kind="stable")]
    points, owners = vertices[faces[small, 0]], labels[small]
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    is_enclosed = np.zeros(len(counts), bool)
    is_enclosed[owners] = True
    for direction in spread_directions(14) if len(small) else ():
        outermost = points[np.lexsort([-points @ direction, owners])[starts]]
        hits = caster.hits(outermost + 10 * caster.clearance * direction, direction)
        is_enclosed[owners[starts]] &= hits.faces >= 0
    return is_enclosed[labels]


def place_heads(
    pieces: Sequence[Piece], spines: list[Cut], shaft: Floats, rules: SpineSearchParameters
) -> list[Cut]:
    """Give each piece within reach to the stump that it is nearest, or else a spine of its own.

    ``shaft`` has the vertices of no spine. Returns the new spines.
    """
    pieces = [piece for piece in pieces if _is_head_sized(piece.mesh, rules)]
    if not pieces:
        return []
    points = np.vstack([shaft, *(spine.mesh.vertices for spine in spines)])
    owners = np.repeat(np.arange(-1, len(spines)), [len(shaft), *(len(s.heights) for s in spines)])
    on_any, on_shaft = KDTree(points), KDTree(shaft)
    contacts = [_contact(on_any, piece.mesh) for piece in pieces]
    centres = KDTree([piece.mesh.centre_of() for piece in pieces])
    homes: dict[int, Cut] = {}
    new = []
    for number in np.argsort([gap for gap, _, _ in contacts], kind="stable"):
        piece, (gap, _, nearest) = pieces[number], contacts[number]
        home = spines[owners[nearest]] if owners[nearest] >= 0 else None
        for other in centres.query_ball_point(centres.data[number], 2 * rules.reach):
            if other in homes:
                between = _contact(KDTree(pieces[other].mesh.vertices), piece.mesh)[0]
                if between < gap / 2:
                    gap, home = between, homes[other]
        if gap > rules.reach:
            continue
        if home and (home.heads or _belongs_to(piece.mesh, home)):
            home.heads.append(piece.mesh)
            home.source_faces = np.append(home.source_faces, piece.source_faces)
            homes[number] = home
        elif spine := _own_spine(piece, on_shaft, rules):
            new.append(spine)
            homes[number] = spine
    return new


def _is_head_sized(mesh: HalfEdgeMesh, rules: SpineSearchParameters) -> bool:
    if mesh.areas.sum() < np.pi * (rules.min_length / 2) ** 2:
        return False
    return bool(norms(np.ptp(mesh.vertices @ mesh.principal_axes, axis=0)) < rules.max_length)


def _contact(index: KDTree, mesh: HalfEdgeMesh) -> tuple[float, int, int]:
    """The gap, and the vertex and the indexed point to either side of it."""
    step = 1 + len(mesh.vertices) // 200
    gaps, nearest = index.query(mesh.vertices[::step])
    vertex = int(gaps.argmin())
    return float(gaps[vertex]), vertex * step, int(nearest[vertex])


def _belongs_to(mesh: HalfEdgeMesh, spine: Cut) -> bool:
    return not Stalk(spine).has_head or mesh.areas.sum() < _CRUMB * spine.mesh.areas.sum()


def _own_spine(piece: Piece, shaft: KDTree, rules: SpineSearchParameters) -> Cut | None:
    mesh = piece.mesh
    gap, vertex, foot = _contact(shaft, mesh)
    along = (mesh.vertices - mesh.centre_of()) @ mesh.principal_axes[:, 2]
    passes_by = np.ptp(along) > _PASSING and abs(along[vertex]) < np.ptp(along) / 4
    # One that is cut flat has come back into the image, from a root that may be anywhere.
    is_clipped = plane_area(mesh) > _CLIPPED * mesh.areas.sum()
    if gap > rules.reach or passes_by or is_clipped:
        return None
    base = shaft.data[foot]
    cut = Cut(mesh, norms(mesh.vertices - base), np.empty((0, 2), int), base, piece.source_faces)
    if gap > _TOUCHING:
        cut.doubts.append(f"it lay loose, {gap:.2f} µm off the shaft, so its neck is made up")
    return cut
