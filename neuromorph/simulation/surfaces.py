"""The surface of a drawn soma or spine, if that is a shape which one could have."""

import re
from collections.abc import Mapping
from functools import cache

import numpy as np
from igl.predicates import find_self_intersections
from trimesh import Trimesh
from trimesh.graph import face_adjacency

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.loft import MERIDIANS, loft, tube_faces
from neuromorph.geometry.measures import cone_volumes, signed_volume, volume_moments
from neuromorph.geometry.rings import RingStack
from neuromorph.geometry.vectors import cross, dot, norms, perpendiculars, unit
from neuromorph.soma.ray_graph import soma_stack
from neuromorph.spine.columns import columns_of
from neuromorph.spine.descriptors import stack_descriptors
from neuromorph.spine.rebuild import spine_stack

Descriptors = Mapping[str, float]
SIZES = re.compile(r"height\d+|r_h\d+|h_\d|V")
# Between neighbouring faces. 95% of the published somas, rebuilt, are within each.
_SHARPEST_RIDGE, _SHARPEST_GROOVE = np.radians(45), np.radians(20)
_FLATTEST_RING = 5.0  # Major over minor axis. Flatter rings make blades.
_VOLUME_FACTOR = 1.25


def soma_surface(drawn: Descriptors) -> tuple[Trimesh, Descriptors] | None:
    """Unless it is impossible, creased or pinched."""
    surface = _lofted(soma_stack(drawn), drawn)
    if not surface or _is_creased(*surface) or not _is_star_shaped(*surface):
        return None
    return None if _crosses_itself(*surface) else (Trimesh(*surface, process=False), drawn)


def spine_surface(drawn: Descriptors) -> tuple[Trimesh, Descriptors] | None:
    """Unless it is impossible, a blade, or far from its drawn volume.

    Its descriptors are restated as those of the surface.
    """
    stack = _upright(spine_stack(drawn))
    major, minor = stack.semi_axes.T
    if (major > _FLATTEST_RING * minor).any() or not (surface := _lofted(stack, drawn)):
        return None
    ratio = drawn["V"] / signed_volume(*surface)
    if not 1 / _VOLUME_FACTOR < ratio < _VOLUME_FACTOR or _crosses_itself(*surface):
        return None
    volumes = {name: drawn[name] / ratio for name in ("V", *columns_of("V_section"))}
    return Trimesh(*surface, process=False), {**drawn, **stack_descriptors(stack), **volumes}


def spine_volume(drawn: Descriptors) -> float:
    """What the drawn rings enclose."""
    return signed_volume(*loft(_upright(spine_stack(drawn))))


def _upright(stack: RingStack) -> RingStack:
    """With the skeleton's zigzag smoothed, and the rings square to the line from base to tip.

    The descriptors tie neither the rings' tilts to the skeleton nor its bends to each other, so
    as drawn they shear a short spine into a flake.
    """
    heights = norms(stack.sections)
    middles = np.cumsum(heights) - heights / 2
    # A tube cannot bend within its own radius.
    reach = np.abs(stack.semi_axes).mean()
    headings = unit(np.exp(-0.5 * ((middles[:, None] - middles) / reach) ** 2) @ stack.sections)
    sections = heights[:, None] * headings
    normals = np.broadcast_to(unit(sections.sum(axis=0)), stack.normals.shape)
    x, y = perpendiculars(headings[0])
    turn = np.array([x, y, headings[0]]).T  # The first section lies along Z.
    flat = np.zeros(len(normals))
    return RingStack.assemble(sections @ turn, normals @ turn, flat, stack.semi_axes, stack.depths)


def _lofted(stack: RingStack, drawn: Descriptors) -> tuple[Floats, Ints] | None:
    """Unless a size is negative or it is inside out."""
    if min(v for name, v in drawn.items() if SIZES.fullmatch(name)) < 0:
        return None
    if stack.semi_axes.min() <= 0:
        return None
    vertices, faces = loft(stack)
    return (vertices, faces.copy()) if signed_volume(vertices, faces) > 0 else None


def _crosses_itself(vertices: Floats, faces: Ints) -> bool:
    return bool(find_self_intersections(vertices, faces, True)[0])


def _is_star_shaped(vertices: Floats, faces: Ints) -> bool:
    """Every soma that has these descriptors is, since they come from rays out of its centroid."""
    centred = vertices - volume_moments(vertices, faces)[0]
    return bool(cone_volumes(centred[faces.T]).min() > 0)


def _is_creased(vertices: Floats, faces: Ints) -> bool:
    a, b, c = vertices[faces.T]
    normals, centres = unit(cross(b - a, c - a)), (a + b + c) / 3
    first, second = _neighbours(len(vertices) // MERIDIANS).T
    is_groove = dot(centres[second] - centres[first], normals[first]) > 0
    sharpest = np.where(is_groove, np.cos(_SHARPEST_GROOVE), np.cos(_SHARPEST_RIDGE))
    return bool((dot(normals[first], normals[second]) < sharpest).any())


@cache
def _neighbours(rows: int) -> Ints:
    return np.asarray(face_adjacency(tube_faces(rows, MERIDIANS).copy()))
