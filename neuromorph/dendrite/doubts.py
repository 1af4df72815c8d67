"""Reasons not to trust a dendrite's length, or its count of spines."""

from collections.abc import Sequence

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.dendrite.centreline import Centreline
from neuromorph.dendrite.cuts import Cut
from neuromorph.dendrite.impostors import HEAD, may_be_a_branch
from neuromorph.dendrite.shaft import STATION, Shaft
from neuromorph.geometry.vectors import norms
from neuromorph.parameters import SpineSearchParameters
from neuromorph.verdict import DENDRITE_IN_DOUBT

_SEVERAL = 3
_SAMPLE = 20_000
_SHORTEST = 3.0  # Diameters.


def coarseness(vertices: Floats, faces: Ints, rules: SpineSearchParameters) -> str:
    """Why the mesh cannot show all its spines, if it cannot."""
    corners = vertices[faces[:: 1 + len(faces) // _SAMPLE]]
    # The shortest edges, since a neck can be drawn with long, thin faces.
    edge = float(np.median(norms(corners - np.roll(corners, 1, axis=1)).min(axis=1)))
    if edge <= rules.max_edge:
        return ""
    return (
        f"it is too coarse to show all spines, so it has no count: its faces are {edge:.2g} µm "
        f"across, and the limit is {rules.max_edge:g}. Check its unit, or mesh it more finely"
    )


def shortness(centreline: Centreline) -> str:
    """Why its length is no measure for a density, if it is none."""
    length, diameter = centreline.length, np.median(centreline.diameters)
    is_short = length < _SHORTEST * diameter
    return f"it is only {length:.2g} µm long, and {diameter:.2g} thick" if is_short else ""


def doubts_on_cut(cut: Cut, is_shaft_in_doubt: bool, rules: SpineSearchParameters) -> list[str]:
    """The reasons to review a spine that do not come of cutting it."""
    reasons = {
        DENDRITE_IN_DOUBT: is_shaft_in_doubt,
        "it is so long and thick that it may be a branch": may_be_a_branch(cut, rules),
    }
    return [reason for reason, applies in reasons.items() if applies]


def doubts_on_shaft(
    shafts: Sequence[Shaft],
    centreline: Centreline,
    area: float,
    has_second_soma: bool,
    rules: SpineSearchParameters,
) -> list[str]:
    """Reasons for review that hold for its spines too. ``area`` is all but plain spines."""
    unevenness = np.median(np.concatenate([shaft.unevenness for shaft in shafts]))
    diameter = float(np.median(centreline.diameters))
    tubes = sum(2 * np.pi * STATION * shaft.radii.mean(axis=1).sum() for shaft in shafts)
    stray_share = 1 - tubes / max(area, tubes)
    reasons = {
        "it may be no dendrite: its shaft is far from round": unevenness > rules.max_unevenness,
        f"it may be no dendrite: plain spines apart, {stray_share:.0%} of its area is no tube's": (
            stray_share > rules.max_stray_share
        ),
        f"it may be an axon: its shaft is {diameter:.2g} µm thick": (
            diameter < rules.min_shaft_diameter
        ),
        "most of its branches are short and end in heads, like spines. Check its scale": (
            _are_knobbed(shafts, rules)
        ),
        "it has a second soma": has_second_soma,
    }
    return [reason for reason, applies in reasons.items() if applies]


def _are_knobbed(shafts: Sequence[Shaft], rules: SpineSearchParameters) -> bool:
    knobbed = 0
    for radii in (np.median(shaft.radii, axis=1) for shaft in shafts):
        is_short = len(radii) * STATION < _SHORTEST * rules.max_length
        knobbed += is_short and bool((radii > HEAD * np.minimum.accumulate(radii)).any())
    return knobbed >= max(len(shafts) / 2, _SEVERAL)
