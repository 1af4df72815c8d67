"""Length, head and neck, branches, and the classical class."""

from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.levels import side_peaks
from neuromorph.geometry.vectors import norms, unit
from neuromorph.parameters import SpineShapeParameters
from neuromorph.spine.profile import STEPS, Profile

_LOW_RINGS = 10
_CHORDS = 4  # Enough to follow a bend, and too few to follow the rings' jitter.


@dataclass(frozen=True)
class Anatomy:
    """Lengths in µm; see ``columns.MEASURES``."""

    length: float
    head_diameter: float
    head_volume: float
    neck_diameter: float
    neck_length: float


def measure_anatomy(mesh: HalfEdgeMesh, profile: Profile, volume: float) -> Anatomy:
    """A spine that never widens is all head."""
    neck, head = profile.neck_and_head
    widths, (positions, length) = profile.widths, _centreline(mesh, profile)
    if neck == head:
        return Anatomy(length, float(widths[head]), volume, float(widths[head]), 0.0)
    rising, halfway = (
        np.maximum.accumulate(widths[neck : head + 1]),
        (widths[neck] + widths[head]) / 2,
    )
    neck_length, head_volume = (
        float(np.interp(halfway, rising, values[neck : head + 1]))
        for values in (positions, profile.curves.volumes_above)
    )
    return Anatomy(
        length,
        float(widths[head]),
        min(max(head_volume, 0.0), volume),
        float(widths[neck]),
        min(neck_length, length),
    )


def shape_class(
    anatomy: Anatomy, profile: Profile, volume: float, rules: SpineShapeParameters
) -> str:
    """Mushroom, stubby, thin or filopodia."""
    has_neck = anatomy.head_diameter >= rules.mushroom_ratio * anatomy.neck_diameter
    is_large = (
        anatomy.head_diameter >= rules.mushroom_head
        or volume >= rules.mushroom_section * anatomy.length
    )
    if has_neck and is_large:
        return "mushroom"
    width = np.convolve(profile.widths, np.ones(STEPS) / STEPS, "valid").max()
    if anatomy.length <= rules.stubby_ratio * width:
        return "stubby"
    return "filopodia" if anatomy.length > rules.filopodium_length else "thin"


def is_branched(mesh: HalfEdgeMesh, profile: Profile, rules: SpineShapeParameters) -> bool:
    """Whether two tips each stand well clear of where they meet. The two ends of a blur do not."""
    peaks, forks = side_peaks(mesh, profile.distances)
    thickness = np.interp(forks, profile.levels[:-1], profile.widths)
    needed = np.maximum(rules.branch_length, rules.branch_widths * thickness)
    return bool((profile.distances[peaks] - forks > needed).any())


def _centreline(mesh: HalfEdgeMesh, profile: Profile) -> tuple[Floats, float]:
    """How far along the spine each ring lies, and its length: the skeleton's, unless it is
    blurred.
    """
    joints = np.cumsum([0, *norms(profile.stack.sections)])
    positions = np.interp(
        np.arange(1, len(profile.levels) + 1) / STEPS, np.arange(len(joints)), joints
    )
    axis, blur = _blur(mesh, profile)
    if blur:
        positions += blur * (_seen_along(axis, mesh, profile) - positions)
    return positions[:-1], float(positions[-1])


def _seen_along(axis: Floats, mesh: HalfEdgeMesh, profile: Profile) -> Floats:
    """The rings' positions in the spine's outline, then its length: its reach, plus what
    bends add.
    """
    base, flattening = profile.rings.skeleton[0], np.eye(3) - np.outer(axis, axis)
    centroids = (mesh.centroids - base) @ flattening
    outward = unit((mesh.areas * norms(centroids) ** 4) @ centroids)
    reach = ((mesh.vertices - base) @ outward).max()
    line = (np.vstack([base, profile.curves.centres]) - base) @ flattening
    knots = np.linspace(0, len(line) - 1, _CHORDS + 1).round().astype(int)
    along = np.cumsum([0, *norms(np.diff(line[knots], axis=0))])
    # A squat spine has no room to bend; the turns of its skeleton are only its lumps.
    slenderness = np.clip(reach / np.median(profile.rings.semi_axes.sum(axis=1)) - 2, 0, 1)
    length = reach + slenderness * (along[-1] - norms(line[-1]))
    return np.append(np.interp(np.arange(1, len(line) - 1), knots, along), length)


def _blur(mesh: HalfEdgeMesh, profile: Profile) -> tuple[Floats, float]:
    """The direction in which a microscope drew the spine out, and how surely it did, from 0 to 1.

    Along it the skeleton wanders, and can be twice as long as the spine. It is the direction
    that the surface least faces, unless the spine grows that way: from one end, in round rings.
    """
    facing, directions = np.linalg.eigh(
        (mesh.vector_areas.T / (mesh.areas + 1e-300)) @ mesh.vector_areas
    )
    axis, rings = directions[:, 0], profile.rings
    heights = (mesh.vertices - rings.skeleton[0]) @ axis
    behind_base = min(heights.max(), -heights.min()) / np.ptp(heights)
    elongation = (rings.major_axes @ axis) ** 2 * (
        1 - (rings.semi_axes[:, 1] / rings.semi_axes[:, 0]) ** 2
    )
    across = max(
        np.interp(behind_base, (0.05, 0.15), (0, 1)),
        np.interp(elongation[:_LOW_RINGS].mean(), (0.2, 0.5), (0, 1)),
    )
    drawn_out = np.interp(facing[0] / facing[1], (0.3, 0.45), (1, 0))
    return axis, float(across * drawn_out)
