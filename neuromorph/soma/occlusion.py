"""Tell a neuron's outer surface from what it encloses, by ambient occlusion."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from neuromorph.arrays import Floats, Mask
from neuromorph.geometry.rays import RayCaster
from neuromorph.geometry.sampling import SurfacePoints
from neuromorph.geometry.topology import groups_holding
from neuromorph.parameters import RepairParameters

_GLANCE_RAYS = 3
# Rays nearer the surface than this graze it, and say more about its roughness than its shelter.
_HEMISPHERE_DEGREES = 85.0


@dataclass(frozen=True)
class Exposure:
    """Per patch: the ``occlusion`` of its more open side, and whether that is its back."""

    occlusion: Floats
    backwards: Mask


def ambient_occlusion(patches: SurfacePoints, caster: RayCaster, rays: int) -> Exposure:
    """The share of rays that hit the mesh, on whichever side of each patch is more open."""
    front, back = _both_sides(patches, caster, _GLANCE_RAYS)
    # Most patches are plainly open on one side and shut on the other; only the rest need more rays.
    unclear = np.abs(front - back) < 1
    front[unclear], back[unclear] = _both_sides(patches[unclear], caster, rays)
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


def _both_sides(patches: SurfacePoints, caster: RayCaster, rays: int) -> tuple[Floats, Floats]:
    front, back = (
        np.isfinite(caster.cone_lengths(patches.points, normals, rays, _HEMISPHERE_DEGREES)).mean(1)
        for normals in (patches.normals, -patches.normals)
    )
    return front, back
