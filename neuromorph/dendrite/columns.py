"""The names and meanings of a dendrite's descriptors."""

from collections.abc import Mapping
from typing import Any

from neuromorph.quantity import COPY_QUANTITIES, DECISION_QUANTITIES, VERDICT_QUANTITIES, Quantity
from neuromorph.spine.columns import CLASSES

DENDRITE_MEASURES = {
    "length": Quantity("µm", "length of the centreline, with its branches and without the soma"),
    "spines": Quantity("1", "number of spines"),
    "density": Quantity("µm⁻¹", "spines found for each µm of centreline"),
    "shaft_diameter": Quantity("µm", "median diameter of the shaft, across any blur"),
    "branches": Quantity("1", "number of unbranched runs from a fork or a start to a tip"),
    "stretch": Quantity("1", "depth of the shaft along the blur over its width; 1 if it is sharp"),
    "soma_radius": Quantity("µm", "radius of the largest ball in the soma, if there is one"),
    **{f"spines_{name}": Quantity("1", f"spines of the class {name}") for name in CLASSES},
    **{f"density_{name}": Quantity("µm⁻¹", f"density of the class {name}") for name in CLASSES},
}
DENDRITE_QUANTITIES = (
    VERDICT_QUANTITIES
    | DENDRITE_MEASURES
    | COPY_QUANTITIES
    | {"decision": DECISION_QUANTITIES["decision"]}
)


def with_classes(measures: Mapping[str, Any], counts: Mapping[str, int]) -> dict[str, Any]:
    """A dendrite's measures, and its spines by class. Those that failed are in none."""
    found = dict(measures)
    for name in CLASSES if "density" in measures else ():
        found[f"spines_{name}"] = counts.get(name, 0)
        found[f"density_{name}"] = counts.get(name, 0) / measures["length"]
    return found
