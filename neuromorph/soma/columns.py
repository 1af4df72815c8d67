"""The names and meanings of the ray-graph descriptors."""

from collections.abc import Collection
from itertools import count

from neuromorph.quantity import ANGLE, AXIS_ANGLE, ELEVATION, FRACTION, SIZE, Quantity, Series

DEPTH_TERMS = ("depth_0", "depth_1", "depth_2")
PUBLISHED_DEPTH_TERMS = ("b_0", "b_1", "b_2")

_SHAPE = {
    "height": Quantity("µm", "length of the skeleton section", domain=SIZE),
    "phi": Quantity("rad", "azimuth of the section after the ring", domain=ANGLE),
    "theta": Quantity("rad", "elevation of the section after the ring", domain=ELEVATION),
    "r_h": Quantity("1", "major semi-axis over the sum of the two adjacent heights", domain=SIZE),
    "e": Quantity("1", "minor over major semi-axis", domain=FRACTION),
    "PCA_phi": Quantity("rad", "azimuth of the ring's normal", domain=ANGLE),
    "PCA_theta": Quantity("rad", "elevation of the ring's normal", domain=ELEVATION),
    "w": Quantity("rad", "angle of the major axis in the ring's plane", domain=AXIS_ANGLE),
}
_DEPTH = (
    Quantity("µm", "b0 in the ring's depth term, z = b0 + b1·x² + b2·y²"),
    Quantity("µm⁻¹", "b1 in the ring's depth term"),
    Quantity("µm⁻¹", "b2 in the ring's depth term"),
)


def columns_of(name: str, sections: int) -> list[str]:
    """A descriptor's columns: one for each section if it is the height, else for each ring."""
    return [f"{name}{number}" for number in range(1, sections + (name == "height"))]


def count_sections(columns: Collection[str]) -> int:
    """How many sections a table has, going by its heights."""
    return next(number for number in count() if f"height{number + 1}" not in columns)


def ray_graph_quantities(sections: int, published: bool = False) -> dict[str, Quantity]:
    """The 11 descriptors of a slice, with our depth terms or the ``published`` ones."""
    depth = dict(zip(PUBLISHED_DEPTH_TERMS if published else DEPTH_TERMS, _DEPTH, strict=True))
    return {
        name: quantity.along(
            Series("section" if name == "height" else "ring", columns_of(name, sections))
        )
        for name, quantity in (_SHAPE | depth).items()
    }
