"""The evidence on a cut, and the verdict that follows from it."""

from dataclasses import dataclass

from neuromorph.parameters import CutParameters
from neuromorph.verdict import Verdict


@dataclass(frozen=True)
class CutEvidence:
    """What was measured while cutting. Lengths are µm; shares are of area."""

    volume: float
    area: float
    removed_share: float
    """Of the neuron's surface, in repair."""
    basal_threshold: float
    apical_threshold: float
    made_up_share: float
    """Of the soma's surface: over holes and over the feet of dendrites."""
    patched_share: float
    """Of the soma's surface: over holes alone."""
    left_out_share: float
    """Of the nearby surface that is as thick as a soma, what lies outside the cut."""
    sensitivity: float
    """Share of the volume that a second threshold 10% higher would take away."""
    elongation: float
    """The soma's length over the diameter of its enclosed ball."""
    convexity: float
    """The soma's volume over its convex hull's."""
    soma_diameter: float
    """The median shape diameter of the wall, as seen from the centre."""
    somas_found: int
    flat_share: float
    """Of the soma's surface, the most that lies in one outer plane."""
    groove_depth: float
    """Of the deepest groove that runs all round it, over its radius."""
    roughness: float
    """By what share the finest ripples raised its area, before any smoothing."""


def judge(evidence: CutEvidence, limits: CutParameters) -> Verdict:
    """``review`` if any of the evidence is past its limit, else ``ok``."""
    doubts = []
    if evidence.somas_found > 1:
        count = "two" if evidence.somas_found == 2 else evidence.somas_found
        doubts.append(f"there are {count} somas; this is the one of greatest volume")
    if evidence.removed_share > limits.max_removed_share:
        doubts.append(f"too damaged: repair removed {evidence.removed_share:.0%} of the surface")
    if evidence.patched_share > limits.max_patched_share:
        doubts.append(f"too damaged: {evidence.patched_share:.0%} of the soma closes holes")
    if evidence.made_up_share > limits.max_made_up_share:
        doubts.append(f"{evidence.made_up_share:.0%} of the soma's surface is made up")
    if evidence.left_out_share > limits.max_left_out_share:
        doubts.append(
            f"{evidence.left_out_share:.0%} of the thick surface lies outside the cut: "
            "the soma is not star-shaped, or a dendrite is as thick as it"
        )
    if evidence.sensitivity > limits.max_sensitivity:
        doubts.append(
            f"a dendrite is nearly as thick as the soma: {evidence.sensitivity:.0%} of the "
            "volume depends on where it is cut"
        )
    if evidence.elongation > limits.max_elongation:
        doubts.append(
            f"the cut is {evidence.elongation:.1f} times as long as it is thick, "
            "and may have kept a dendrite"
        )
    if evidence.convexity < limits.min_convexity:
        doubts.append(
            f"the cut fills only {evidence.convexity:.0%} of its convex hull: "
            "it has a crater or has kept a dendrite"
        )
    if evidence.flat_share > limits.max_flat_share:
        doubts.append(
            f"{evidence.flat_share:.0%} of the surface is one flat face: "
            "the image's border may have cut the soma"
        )
    if evidence.groove_depth > limits.max_groove_depth:
        doubts.append("a groove runs all round it: it may be two somas that are fused")
    return Verdict.from_doubts(doubts)
