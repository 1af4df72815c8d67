"""The classical class of a spine."""

import numpy as np

from neuromorph.parameters import SpineShapeParameters
from neuromorph.spine.anatomy import Anatomy

FINEST_NECK = 0.1
"""In µm. Light does not resolve a thinner one, so raters saw no difference."""


def shape_class(anatomy: Anatomy, rules: SpineShapeParameters) -> str:
    """The likeliest of mushroom, stubby and thin. A very slender thin spine is a filopodium."""
    sizes = anatomy.length, anatomy.head_diameter, anatomy.neck_diameter
    terms = np.append(np.log(np.maximum(sizes, FINEST_NECK)), 1)
    log_odds = {"mushroom": terms @ rules.mushroom_odds, "stubby": terms @ rules.stubby_odds}
    if max(log_odds.values()) > 0:
        return max(log_odds, key=log_odds.__getitem__)
    is_slender = anatomy.length > rules.filopodium_ratio * anatomy.head_diameter
    return "filopodia" if is_slender and anatomy.head_diameter <= rules.filopodium_head else "thin"
