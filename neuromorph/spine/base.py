"""Where a spine leaves its dendrite."""

from dataclasses import dataclass, replace

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.geodesic import geodesic_distances
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.levels import side_peaks
from neuromorph.geometry.measures import volume_moments
from neuromorph.geometry.vectors import norms, unit
from neuromorph.parameters import SpineRepairParameters
from neuromorph.spine.blur import drawn_out_along
from neuromorph.spine.cap import Cap, find_cap, lies_at_an_end
from neuromorph.spine.profile import trace_profile

UNCLEAR_ENDS = (
    "its two ends cannot be told apart; give its insertion point or its dendrite's surface"
)
_PLAUSIBLE_CAP = 2.5  # Points to either side of the sure score.
_MIN_RIM_SHARE = 0.002
_CLEAR_HEAD = 1.35
_ROUND_NECK = 0.5
_TERRACES = 0.05  # Of the area. Cubes have a third facing along each axis.
_SAME_END = 0.15
_THIRD_END = 0.03  # Of the length.


@dataclass(frozen=True)
class Base:
    """A ``point``, the ``faces`` that the base covers if it has an extent, and its ``source``."""

    point: Floats
    faces: Mask | None
    source: str
    doubt: str = ""


def base_at(
    mesh: HalfEdgeMesh, lids: Ints, point: Floats, source: str, parameters: SpineRepairParameters
) -> Base:
    """The base at a known point, with the extent of the hole or the cap that lies there.

    ``lids`` gives each face the number of the hole that it closes, or −1.
    """

    def lies_there(faces: Mask, share: float = 1.0) -> bool:
        centre = mesh.centre_of(faces)
        reach = norms(mesh.corners[:, faces] - centre).max()
        gap = HalfEdgeMesh(mesh.vertices, mesh.faces[faces]).nearest(point)[1] - point
        return bool(
            norms(gap) <= parameters.attached_within
            and norms(centre - point) <= share * reach + parameters.attached_within
        )

    for lid in _largest_first(mesh, lids):
        if lies_there(lid):
            return Base(point, lid, source)
    cap = find_cap(mesh, near=point)
    is_cap = (
        cap
        and cap.score >= parameters.min_cap_score - _PLAUSIBLE_CAP
        and lies_at_an_end(mesh, cap.faces)
        and lies_there(cap.faces, share=0.5)  # Else it may be a strip that runs up the side.
    )
    return Base(point, cap.faces if cap and is_cap else None, source)


def find_base(mesh: HalfEdgeMesh, lids: Ints, parameters: SpineRepairParameters) -> Base:
    """From the spine alone: an open rim, else the cap on a cut, else the thin end."""
    cap, holes = find_cap(mesh), _largest_first(mesh, lids)
    if holes:
        areas = [mesh.areas[hole].sum() for hole in holes[:2]]
        base = Base(mesh.centre_of(holes[0]), holes[0], "rim")
        two_rims = len(holes) > 1 and areas[1] > areas[0] / 4
        # A torn tip leaves a rim too, so a cap at the other end, or a head under it, casts doubt.
        rival = _closed_cap_elsewhere(mesh, cap, holes[0], parameters)
        return replace(base, doubt=UNCLEAR_ENDS if two_rims or rival else "")
    least = parameters.min_cap_score
    if not (cap and cap.score >= least - _PLAUSIBLE_CAP and lies_at_an_end(mesh, cap.faces)):
        return _thin_end(mesh)
    base = Base(mesh.centre_of(cap.faces), cap.faces, "cap")
    leads = cap.lead >= parameters.min_cap_lead
    is_sure = cap.score >= least and cap.rival < least + _PLAUSIBLE_CAP and not _is_stepped(mesh)
    half_leads = cap.lead >= parameters.min_cap_lead / 2
    is_sure = is_sure and (leads or (half_leads and _has_its_bulk_beyond(mesh, base.point)))
    if is_sure and not cap.is_plane:
        return base
    thin_end = _thin_end(mesh)
    if thin_end.doubt:
        return base if is_sure else replace(base, doubt=UNCLEAR_ENDS)
    if norms(base.point - thin_end.point) < _SAME_END * norms(mesh.vertices - base.point).max():
        return base
    # A cap that barely beats one at the other end, as a voxel's step does, says nothing.
    return replace(thin_end, doubt=UNCLEAR_ENDS) if leads or is_sure else thin_end


def _is_stepped(mesh: HalfEdgeMesh) -> bool:
    """Whether many facets are parallel, as those of voxels are. Any of them looks like a cap."""
    largest = mesh.facets == np.bincount(mesh.facets, mesh.areas).argmax()
    normal = unit(mesh.vector_areas[largest].sum(axis=0))
    is_parallel = mesh.faces_towards(normal) | mesh.faces_towards(-normal)
    return bool(mesh.areas[is_parallel & ~largest].sum() > _TERRACES * mesh.areas.sum())


def _has_its_bulk_beyond(mesh: HalfEdgeMesh, base: Floats) -> bool:
    """Whether a blurred spine is heavier in the far half of its outline, as one with a head is."""
    axis = drawn_out_along(mesh.vector_areas)
    if axis is None:
        return False
    bulk = volume_moments(mesh.vertices, mesh.faces)[0] - base
    bulk -= (bulk @ axis) * axis
    return bool(bulk @ bulk > ((mesh.vertices - base) @ bulk).max() / 2)


def _closed_cap_elsewhere(
    mesh: HalfEdgeMesh, cap: Cap | None, rim: Mask, parameters: SpineRepairParameters
) -> bool:
    if cap is None or cap.score < parameters.min_cap_score:
        return False
    on_rim = mesh.areas[cap.faces & rim].sum() > 0.25 * mesh.areas[cap.faces].sum()
    return not on_rim or (
        cap.lead < parameters.min_cap_lead and cap.score - cap.lead >= parameters.min_cap_score
    )


def _largest_first(mesh: HalfEdgeMesh, lids: Ints) -> list[Mask]:
    areas = np.bincount(lids + 1, mesh.areas)[1:]
    large = np.flatnonzero(areas > _MIN_RIM_SHARE * mesh.areas.sum())
    return [lids == lid for lid in large[np.argsort(-areas[large])]]


def _thin_end(mesh: HalfEdgeMesh) -> Base:
    """Of the two ends of the longest path, the one on the thinner half: sure only under a
    clear head.
    """
    ends = [mesh.vertices[norms(mesh.vertices - mesh.centre_of()).argmax()]]
    for _ in range(2):
        ends.append(mesh.vertices[geodesic_distances(mesh, None, ends[-1]).argmax()])
    try:
        profile = trace_profile(mesh, ends[2], None)
    except NeuromorphError:
        return Base(ends[2], None, "shape", UNCLEAR_ENDS)
    part = len(profile.widths) * 2 // 5
    near, far = profile.widths[:part].max(), profile.widths[-part:].max()
    start = ends[2] if near < far else ends[1]
    # Blur makes long, tapering ends too, but with a flat neck or a head that faces sideways.
    shares = profile.distances[profile.mesh.faces[:, 0]] / profile.distances.max()
    head = profile.mesh.vector_areas[np.abs(shares - (near < far)) < 0.5]
    majors, minors = profile.rings.semi_axes[slice(part) if near < far else slice(-part, None)].T
    is_round = np.median(minors / majors) > _ROUND_NECK
    is_clear = (
        is_round and max(near, far) > _CLEAR_HEAD * min(near, far) and drawn_out_along(head) is None
    )
    return Base(start, None, "shape", "" if is_clear and not _forks(mesh, start) else UNCLEAR_ENDS)


def _forks(mesh: HalfEdgeMesh, start: Floats) -> bool:
    """Whether a third end leaves the half nearest this one, and so could as well be the base."""
    distances = geodesic_distances(mesh, None, start)
    peaks, forks = side_peaks(mesh, distances)
    length = distances.max()
    return bool(((forks < length / 2) & (distances[peaks] - forks > _THIRD_END * length)).any())
