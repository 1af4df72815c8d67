"""The names and meanings of a spine's descriptors."""

from neuromorph.quantity import (
    ANGLE,
    COPY_QUANTITIES,
    COSINE,
    DECISION_QUANTITIES,
    ELEVATION,
    SIZE,
    TEXT,
    VERDICT_QUANTITIES,
    Quantity,
    Series,
    flat_columns,
)

SECTIONS = 7
CLASSES = ("stubby", "thin", "mushroom", "filopodia")
BY_HAND = "by hand"
JOINED = "joined"
GREW_A_NECK = "grew a neck"
CLOSED_HOLES = "closed holes"
REPAIRS = (JOINED, GREW_A_NECK, CLOSED_HOLES)
AREA_RATIOS = ((2, 4), (2, 6), (4, 6))


def _by_section(name: str, first: int = 1) -> Series:
    return Series("section", [f"{name}_{number}" for number in range(first, SECTIONS + 1)], first)


def _by_ring(name: str) -> Series:
    return Series("ring", [f"{name}_{number}" for number in range(1, SECTIONS)])


def _size(units: str, long_name: str, series: Series | None = None) -> Quantity:
    return Quantity(units, long_name, domain=SIZE, series=series)


PUBLISHED = {
    "h": _size("µm", "length of the skeleton section", _by_section("h")),
    "theta": Quantity(
        "rad", "direction of the bend about the previous section, from Y towards X", domain=ANGLE
    ).along(_by_section("theta", 2)),
    "cos_phi": Quantity(
        "1", "cosine of the angle with the previous section; −1 is straight", domain=COSINE
    ).along(_by_section("cos_phi", 2)),
    "B_r": _size("µm", "major semi-axis", _by_ring("B_r")),
    # Not B_R: on macOS and Windows its Zarr folder would be B_r's.
    "B_R_minor": _size("µm", "minor semi-axis", _by_ring("B_R")),
    **{
        f"ratio_{i}_{j}": _size("1", f"area of ellipse {j} over ellipse {i}")
        for i, j in AREA_RATIOS
    },
    "inst_Phi": Quantity("rad", "azimuth of the ring's normal", domain=ANGLE).along(
        _by_ring("inst_Phi")
    ),
    "inst_Theta": Quantity("rad", "elevation of the ring's normal", domain=ELEVATION).along(
        _by_ring("inst_Theta")
    ),
    "V": _size("µm³", "volume"),
    "V_section": _size("µm³", "volume of the section's convex hull", _by_section("V")),
}
PUBLISHED_COLUMNS = flat_columns(PUBLISHED)

MEASURES = {
    **{f"base_{axis}": Quantity("µm", f"{axis} of the base") for axis in "xyz"},
    "length": _size("µm", "length from base to tip, along the spine"),
    "volume": _size("µm³", "volume"),
    "shape_class": Quantity(TEXT, "stubby, thin, mushroom or filopodia"),
    "area": _size("µm²", "surface area, with the base"),
    "head_diameter": _size("µm", "diameter of the largest ball that fits in the far half"),
    "head_volume": _size("µm³", "volume beyond the neck"),
    "neck_diameter": _size("µm", "diameter of the smallest ball on the way to the head"),
    "neck_length": _size("µm", "length to the head's ball, or to halfway from neck to head width"),
    "base_source": Quantity(
        TEXT, "insertion point, dendrite surface, found on the dendrite, rim, cap, shape or by hand"
    ),
    "repair": Quantity(TEXT, "what was done to the mesh, if anything"),
    "fragmentation": Quantity(TEXT, "whole, partly fragmented or fragmented"),
    "made_up_share": Quantity("1", "share of the surface that repair made up"),
}
SECTION_AREAS = {"A_section": _size("µm²", "area of the section", _by_section("A"))}
PLACE = {
    "branch_number": Quantity("1", "the branch of its dendrite that it was found on, from 0"),
    "position_along": Quantity("µm", "distance along the centreline, from its start to the base"),
    "distance_to_soma": Quantity("µm", "distance along the centreline from the soma's surface"),
}
SPINE_QUANTITIES = (
    VERDICT_QUANTITIES
    | MEASURES
    | PUBLISHED
    | SECTION_AREAS
    | COPY_QUANTITIES
    | PLACE
    | DECISION_QUANTITIES
)


def columns_of(name: str) -> list[str]:
    """The columns of one of the descriptors that are taken along the spine."""
    return list(flat_columns({name: SPINE_QUANTITIES[name]}))
