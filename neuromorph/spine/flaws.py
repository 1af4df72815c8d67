"""Shapes for which one length, one head and one neck would mislead."""

import numpy as np

from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.levels import side_peaks
from neuromorph.geometry.vectors import unit
from neuromorph.parameters import SpineShapeParameters
from neuromorph.spine.anatomy import Anatomy
from neuromorph.spine.axis import Axis
from neuromorph.spine.base import Base
from neuromorph.spine.calipers import Calipers
from neuromorph.spine.profile import Profile
from neuromorph.spine.route import Routes, squared_gaps

BRANCHED = "it is branched, and its rings span both branches"
_WAIST = 0.75  # Of the smaller head. A shallower one is a dimple.
_MIN_SIDES = 6  # A facet with fewer is just a face of a coarse mesh.
_ON_PLANE = 2e-3  # µm
_THINNEST_STEP = 0.01  # µm
_SHEER = 0.75  # A round head widens more from its last terrace to the next: at least by √2.
_BEVELLED = 0.65  # Marching cubes takes the edge off a smooth clip.
_ROD = 0.4  # µm. A thinner spine with no neck may well be a cylinder.
_EVEN = 0.985


def doubts_on_shape(
    base: Base,
    profile: Profile,
    axis: Axis,
    calipers: Calipers,
    anatomy: Anatomy,
    rules: SpineShapeParameters,
) -> list[str]:
    """The reasons for review."""
    mesh = calipers.mesh
    is_branched = _is_branched(profile, axis, rules)
    reasons = {
        BRANCHED: is_branched,
        "its neck is pinched shut": anatomy.neck_diameter < rules.min_neck,
        "it has two heads": not is_branched and _has_second_head(axis, rules),
        "it ends in a plane, as if clipped by the image's border": _is_clipped(mesh, base, rules),
        "it may grow along the microscope's blur, which hides its length and its neck": (
            _is_steep(axis, rules)
            if axis.blur
            else _has_drawn_out_head(axis, calipers, anatomy, rules)
        ),
    }
    return [reason for reason, applies in reasons.items() if applies]


def _is_branched(profile: Profile, axis: Axis, rules: SpineShapeParameters) -> bool:
    """Whether two tips each stand well clear of where they meet. The two ends of a blur do not."""
    peaks, forks = side_peaks(profile.mesh, profile.distances)
    thickness = np.interp(forks, profile.levels[:-1], profile.widths)
    needed = np.maximum(rules.branch_length, rules.branch_widths * thickness)
    tips = profile.mesh.vertices[peaks[profile.distances[peaks] - forks > needed]]
    gaps = squared_gaps(axis.seen(tips), axis.seen(axis.points)).min(axis=1)
    return bool((gaps > (rules.branch_length / 2) ** 2).any())


def _has_second_head(axis: Axis, rules: SpineShapeParameters) -> bool:
    """Whether a large ball lies off the way to the head, behind a waist."""
    interior = axis.routes.interior
    radii, way = interior.radii, axis.routes.to(axis.head)
    large = np.flatnonzero(radii >= rules.second_head * radii[axis.head])
    seen = axis.seen(interior.centres)
    gaps = np.sqrt(squared_gaps(seen[large], seen[way])) - radii[way]
    apart = large[gaps.min(axis=1) > radii[large] / 2]
    # Most are only the head's shoulders, with a larger ball right beside them.
    peaks = apart[radii[apart] >= radii[interior.neighbours[apart]].max(axis=1)]
    if not len(peaks):
        return False
    second = int(peaks[radii[peaks].argmax()])
    between = Routes(interior, interior.centres[second]).to(axis.head)
    return bool(radii[between].min() + interior.pitch / 4 < _WAIST * radii[second])


def _is_clipped(mesh: HalfEdgeMesh, base: Base, rules: SpineShapeParameters) -> bool:
    """Whether the spine stops at a plane that is neither its base nor a voxel's terrace."""
    facets = mesh.facets
    areas = np.bincount(facets, mesh.areas)
    for facet in np.flatnonzero(areas > rules.max_clipped_share * areas.sum()):
        faces = facets == facet
        sides = set(facets[mesh.twins.reshape(-1, 3)[faces].ravel() // 3].tolist()) - {facet}
        if len(sides) < _MIN_SIDES or (base.faces is not None and base.faces[faces].any()):
            continue
        normal = unit(mesh.vector_areas[faces].sum(axis=0))
        top = mesh.centre_of(faces) @ normal
        if (mesh.vertices @ normal).max() > top + _ON_PLANE or top - base.point @ normal < 0.05:
            continue
        depths, facing = top - mesh.centroids @ normal, mesh.vector_areas @ normal
        terraces = depths[mesh.faces_towards(normal) & (depths > _ON_PLANE)]
        step, sheer = (terraces.min(), _SHEER) if len(terraces) else (_THINNEST_STEP, _BEVELLED)
        if areas[facet] > sheer * facing[depths < 1.25 * step].sum():
            return True
    return False


def _is_steep(axis: Axis, rules: SpineShapeParameters) -> bool:
    return axis.rise > np.sin(np.radians(rules.max_blur_elevation)) * axis.head_position


def _has_drawn_out_head(
    axis: Axis, calipers: Calipers, anatomy: Anatomy, rules: SpineShapeParameters
) -> bool:
    """Whether the head is a cylinder: a ball that was blurred along the spine."""
    if anatomy.head_diameter < _ROD and anatomy.neck_diameter > _WAIST * anatomy.head_diameter:
        return False
    interior, slide = axis.routes.interior, rules.min_blur
    core = interior.centres[interior.radii > _WAIST * interior.radii[axis.head]]
    middle = core.mean(axis=0)
    along = np.linalg.eigh((core - middle).T @ (core - middle))[1][:, 2]
    if np.ptp(core @ along) < 2 * slide:
        return False
    ends = (middle + way * slide * along for way in (-1, 1))
    least = min(calipers.largest_ball(end, interior.pitch / 2)[1] for end in ends)
    return least > _EVEN * anatomy.head_diameter
