"""Tell a neuron's outer surface from what it encloses, by ambient occlusion."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.rays import RayCaster, spread_directions
from neuromorph.geometry.sampling import SurfacePoints
from neuromorph.geometry.topology import groups_holding
from neuromorph.parameters import RepairParameters

_GLANCE_RAYS = 3
_ROUNDS = 4  # A shut side is cast in this many parts, and mostly settled by the first.
# Rays nearer the surface than this graze it, and say more about its roughness than its shelter.
_HEMISPHERE_DEGREES = 85.0


@dataclass(frozen=True)
class Exposure:
    """Per patch: the ``occlusion`` of its more open side, and whether that is its back."""

    occlusion: Floats
    backwards: Mask


def ambient_occlusion(patches: SurfacePoints, caster: RayCaster, rays: int) -> Exposure:
    """The share of rays that hit the mesh, on whichever side of each patch is more open."""
    glance = spread_directions(_GLANCE_RAYS, _HEMISPHERE_DEGREES)
    front, back = (
        caster.blocked(patches.points, side * patches.normals, glance) / _GLANCE_RAYS
        for side in (1, -1)
    )
    # Most patches are plainly open on one side and shut on the other; only the rest need more rays.
    unclear = np.abs(front - back) < 1
    turned = (back < front)[unclear]
    normals = np.where(turned[:, None], -1, 1) * patches.normals[unclear]
    first, second = _both_sides(patches.points[unclear], normals, caster, rays)
    front[unclear], back[unclear] = np.where(turned, [second, first], [first, second]) / rays
    return Exposure(np.minimum(front, back), back < front)


def hidden_patches(patches: SurfacePoints, occlusion: Floats, parameters: RepairParameters) -> Mask:
    """Enclosed patches, and the shaded ones that lead to them, such as an injection track."""
    enclosed = occlusion >= parameters.enclosed_occlusion
    shaded = np.flatnonzero(enclosed | (occlusion >= parameters.shaded_occlusion))
    depths, _ = KDTree(patches.points[enclosed]).query(patches.points[shaded])
    shaded = shaded[depths <= parameters.track_depth]
    links = KDTree(patches.points[shaded]).query_pairs(
        1.25 * parameters.patch_size, output_type="ndarray"
    )
    hidden = np.zeros(len(occlusion), bool)
    hidden[shaded] = groups_holding(enclosed[shaded], np.ones(len(shaded), bool), *links.T)
    return hidden


def _both_sides(points: Floats, normals: Floats, caster: RayCaster, rays: int) -> tuple[Ints, Ints]:
    """The rays blocked in front, and behind. Those behind are counted only until they are more."""
    fan = spread_directions(rays, _HEMISPHERE_DEGREES)
    front = caster.blocked(points, normals, fan)
    back = np.zeros_like(front)
    for part in np.array_split(fan, _ROUNDS):
        behind = back <= front
        back[behind] += caster.blocked(points[behind], -normals[behind], part)
    return front, back
