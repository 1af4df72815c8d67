"""Where spines meet their dendrite, by its surface or by its insertion points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import igl
import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.measures import signed_volume
from neuromorph.geometry.topology import face_pieces
from neuromorph.geometry.vectors import dot
from neuromorph.parameters import SpineRepairParameters
from neuromorph.units import Scale

KnownBase = tuple[Floats, str]
"""A point in µm, and where it came from."""

_ON_SURFACE = 0.03  # µm
_ROUNDING = 1e-3  # µm


@dataclass(frozen=True)
class _Contact:
    """For each face of a spine: its distance outside the dendrite, and the nearest point on it."""

    mesh: HalfEdgeMesh
    distances: Floats
    feet: Floats


def seek_bases(
    spines: Mapping[str, Trimesh], points: Mapping[str, Floats], dendrite: Trimesh | None
) -> dict[str, KnownBase]:
    """Each spine's base: its insertion point, else where it meets the dendrite. All are in µm.

    A spine that is left out has neither, and repair seeks its base on the spine alone.
    """
    bases = {name: (point, "insertion point") for name, point in points.items()}
    rest = [name for name in spines if name not in bases]
    if dendrite is not None and rest:
        found = zip(rest, bases_on_dendrite([spines[name] for name in rest], dendrite), strict=True)
        bases |= {name: (point, "dendrite surface") for name, point in found if point is not None}
    return bases


def in_micrometres(mesh: Trimesh, scale: Scale) -> Trimesh:
    """A copy of a mesh that has ``scale`` µm per unit."""
    return Trimesh(mesh.vertices * np.asarray(scale), mesh.faces, process=False)


def bases_on_dendrite(spines: Sequence[Trimesh], dendrite: Trimesh) -> list[Floats | None]:
    """Each spine's base point, or None where the surface does not tell.

    The surface is the bare shaft, or the whole dendrite with the spines still on it.
    """
    whole = HalfEdgeMesh.of(dendrite.vertices, dendrite.faces)
    outward = whole.vector_areas * np.sign(signed_volume(whole.vertices, whole.faces))
    tree = igl.AABB()
    tree.init(whole.vertices, whole.faces)
    contacts = []
    for spine in spines:
        mesh = HalfEdgeMesh.of(spine.vertices, spine.faces)
        squares, faces, feet = tree.squared_distance(whole.vertices, whole.faces, mesh.centroids)
        inside = dot(mesh.centroids - feet, outward[faces]) < 0
        contacts.append(_Contact(mesh, np.where(inside, -1, 1) * np.sqrt(squares), feet))
    shares = [
        c.mesh.areas @ (c.distances > _ON_SURFACE) / max(c.mesh.areas.sum(), 1e-300)
        for c in contacts
    ]
    holds_spines = bool(shares) and np.median(shares) < 0.25
    return [
        (_where_cut(contact) if share < 0.5 else None) if holds_spines else _where_touching(contact)
        for contact, share in zip(contacts, shares, strict=True)
    ]


def _where_cut(contact: _Contact) -> Floats | None:
    """The centre of the largest part of the spine that is not on the surface."""
    mesh, gaps = contact.mesh, np.abs(contact.distances)
    off = np.flatnonzero((gaps > max(_ROUNDING, 4 * float(np.median(gaps)))) & (mesh.areas > 0))
    if len(off) == 0:
        return None
    pieces = face_pieces(mesh.faces[off])
    largest = np.bincount(pieces, (mesh.areas * gaps)[off]).argmax()
    return mesh.centre_of(off[pieces == largest])


def _where_touching(contact: _Contact) -> Floats | None:
    """The point of the shaft under the part of the spine that is in it, on it or nearest it."""
    mesh = contact.mesh
    near = contact.distances <= max(contact.distances.min(), 0) + _ON_SURFACE
    if not mesh.areas[near].any():
        return None
    return np.average(contact.feet[near], axis=0, weights=mesh.areas[near])


def check_insertion_points(
    points: Floats, spines: Mapping[str, Trimesh | None], parameters: SpineRepairParameters
) -> None:
    """Refuse points that do not go with the spines one by one, in order.

    None is an unread spine.
    """
    if len(points) != len(spines):
        raise NeuromorphError(
            f"it has {len(points)} insertion points for {len(spines)} spines. "
            "Give one for each spine, in the spines' order"
        )
    gaps = np.full((len(spines), len(points)), np.nan)
    for row, spine in zip(gaps, spines.values(), strict=True):
        if spine is not None:
            arrays = np.asarray(spine.vertices), np.asarray(spine.faces)
            row[:] = np.sqrt(igl.point_mesh_squared_distance(points, *arrays)[0])
    own, near = gaps.diagonal(), parameters.attached_within
    # A detached spine's point may touch a neighbour, but then no other point fits it better.
    swapped = (own > near) & (gaps <= near).any(axis=0) & (gaps < own[:, None] / 2).any(axis=1)
    if wrong := [
        name for name, bad in zip(spines, swapped | (own > parameters.max_gap), strict=True) if bad
    ]:
        raise NeuromorphError(
            f"the insertion points do not match their spines in place, for {some_of(wrong)}. "
            "Give them in the spines' order, frame and unit"
        )
