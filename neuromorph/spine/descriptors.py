"""The 54 published descriptors of a spine."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from neuromorph.arrays import Floats
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.rings import RingStack, to_angles
from neuromorph.geometry.vectors import dot, norms, perpendiculars, unit
from neuromorph.spine.columns import AREA_RATIOS, SECTIONS, columns_of
from neuromorph.spine.profile import STEPS, Profile

_BOUNDS = slice(STEPS - 1, -1, STEPS)  # The levels that part the sections.


def ring_descriptors(profile: Profile, volume: float) -> dict[str, float]:
    """The published descriptors, and each section's area."""
    mesh = profile.mesh
    along = {
        "V_section": _section_hulls(mesh, profile),
        "A_section": -np.diff([mesh.areas.sum(), *profile.curves.areas_above[_BOUNDS], 0]),
    }
    return {"V": volume, **stack_descriptors(profile.stack.posed()), **_as_columns(along)}


def stack_descriptors(stack: RingStack) -> dict[str, float]:
    """Those that a posed ring stack alone gives."""
    headings = unit(stack.sections)
    x, y = perpendiculars(headings[:-1])
    major, minor = stack.semi_axes.T
    along = {
        "h": norms(stack.sections),
        "theta": np.arctan2(dot(headings[1:], x), dot(headings[1:], y)),
        "cos_phi": -dot(headings[:-1], headings[1:]).clip(-1, 1),
        "B_r": major,
        "B_R_minor": minor,
        **dict(zip(("inst_Phi", "inst_Theta"), to_angles(stack.normals), strict=True)),
    }
    areas = (major * minor).tolist()
    ratios = {f"ratio_{i}_{j}": areas[j - 1] / areas[i - 1] for i, j in AREA_RATIOS}
    return ratios | _as_columns(along)


def _as_columns(series: Mapping[str, Floats]) -> dict[str, float]:
    return {
        column: value
        for name, values in series.items()
        for column, value in zip(columns_of(name), values.tolist(), strict=True)
    }


def _section_hulls(mesh: HalfEdgeMesh, profile: Profile) -> Floats:
    bounds = [profile.curves.corners(level) for level in range(len(profile.levels))[_BOUNDS]]
    section_of = np.searchsorted(profile.levels[_BOUNDS], profile.distances)
    volumes = np.zeros(SECTIONS)
    for section in range(SECTIONS):
        points = np.vstack(
            [mesh.vertices[section_of == section], *bounds[max(section - 1, 0) : section + 1]]
        )
        with suppress(QhullError):  # A flat section has no volume.
            volumes[section] = ConvexHull(points - points[0], qhull_options="Q5").volume
    return volumes
