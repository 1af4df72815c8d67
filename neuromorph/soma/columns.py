"""The names and meanings of a soma's descriptors."""

from collections.abc import Collection
from itertools import count
from math import pi, sqrt

from neuromorph.quantity import (
    ANGLE,
    AXIS_ANGLE,
    COPY_QUANTITIES,
    DECISION_QUANTITIES,
    ELEVATION,
    FRACTION,
    SIZE,
    TEXT,
    VERDICT_QUANTITIES,
    Quantity,
    Series,
)

# Area and volume of each solid, at a radius or an edge of one.
SOLIDS = {
    "sphere": (4 * pi, 4 * pi / 3),
    "tetrahedron": (sqrt(3), sqrt(2) / 12),
    "cube": (6.0, 1.0),
    "octahedron": (2 * sqrt(3), sqrt(2) / 3),
    "dodecahedron": (3 * sqrt(25 + 10 * sqrt(5)), (15 + 7 * sqrt(5)) / 4),
    "icosahedron": (5 * sqrt(3), 5 * (3 + sqrt(5)) / 12),
}
GLOBAL_DESCRIPTORS = {
    "volume": Quantity("µm³", "volume, V"),
    "area": Quantity("µm²", "surface area, A"),
    "feret_diameter": Quantity("µm", "largest distance between two points of the surface"),
    "min_diameter": Quantity("µm", "shortest side of the oriented bounding box", "Dmin"),
    "aspect_ratio": Quantity("1", "longest side of that box over its shortest", "Dmax/Dmin"),
    "log_aspect_ratio": Quantity("1", "base-10 logarithm of the aspect ratio"),
    "vertex_count": Quantity("1", "vertices in the mesh"),
    "area_volume_index": Quantity("µm⁻⁴", "4πA/V²"),
    "mean_radius": Quantity("µm", "mean distance of the surface from the centroid, by area"),
    "rms_radius": Quantity("µm", "root mean square of that distance"),
    "solidity": Quantity("1", "area over the area of the convex hull"),
    "ellipticity": Quantity("1", "π(Dmax/2)(Dmin/2)/A"),
    "sphericity": Quantity("1", "area of the sphere of equal volume, over A", "elongation"),
    **{
        f"{solid}_area_ratio": Quantity(
            "1",
            f"A over the area of the {solid} of equal volume",
            "sphericity" if solid == "sphere" else "",
        )
        for solid in SOLIDS
    },
    "likeness_class": Quantity(TEXT, "the solid whose area ratio is nearest 1"),
}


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


def soma_quantities(sections: int) -> dict[str, Quantity]:
    """Every column of the table but the id."""
    axis_sign = Quantity(TEXT, "what set the direction of the axis: apical dendrite or skew")
    return {
        **VERDICT_QUANTITIES,
        **GLOBAL_DESCRIPTORS,
        "axis_sign": axis_sign,
        **ray_graph_quantities(sections),
        **COPY_QUANTITIES,
        **DECISION_QUANTITIES,
    }
