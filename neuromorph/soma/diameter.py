"""The shape diameter, and the thresholds on it that tell soma from dendrite."""

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.geometry.rays import RayCaster
from neuromorph.models.threshold import two_gaussian_threshold
from neuromorph.parameters import CutParameters


def shape_diameter(
    caster: RayCaster, points: Floats, outward: Floats, parameters: CutParameters
) -> Floats:
    """The median length of rays cast inward from each surface point; zero where they escape."""
    rays = parameters.diameter_rays
    lengths = caster.cone_lengths(points, -outward, rays, parameters.cone_degrees)
    lengths.sort(axis=1)
    medians = lengths[:, (rays - 1) // 2 : rays // 2 + 1].mean(axis=1, dtype=float)
    return np.where(np.isfinite(medians), medians, 0.0)


def diameter_thresholds(
    diameters: Floats, soma_diameter: float, parameters: CutParameters
) -> tuple[float, float]:
    """The diameters below which surface is basal dendrite, and apical dendrite.

    Two Gaussians split any sample, even a bare soma's, so the second threshold is held
    within set shares of the soma's typical diameter.
    """
    highest = parameters.max_threshold_share * soma_diameter
    basal = min(two_gaussian_threshold(diameters), highest)
    apical = two_gaussian_threshold(np.append(diameters[diameters > basal], soma_diameter))
    lowest = max(parameters.min_threshold_share * soma_diameter, basal)
    return basal, min(max(apical, lowest), highest)
