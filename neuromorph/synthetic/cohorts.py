"""Populations of neurons and spines with planted clusters and effects."""

from dataclasses import dataclass, replace

import numpy as np

from neuromorph.synthetic.neurons import NeuronShape
from neuromorph.synthetic.spines import SpineShape

SOMA_TYPES = (
    NeuronShape((5.8, 4.2, 7.4), 0.1, 1.5, dendrite_length=13, bow=(0.25, 0.1)),
    NeuronShape((7.2, 6.2, 11.0), 0.3, 2.0, dendrite_length=13, bow=(0.1, 0.2)),
)
SPINE_TYPES = (
    SpineShape(length=1.9, head_diameter=0.3, neck_diameter=0.16),
    SpineShape(length=0.75, head_diameter=0.6, neck_diameter=0.52),
    SpineShape(length=1.5, head_diameter=0.8, neck_diameter=0.24),
)
SPINE_SHARES = {"apical": (0.15, 0.3, 0.55), "basal": (0.5, 0.3, 0.2)}
"""The types' shares by compartment. Nothing else changes them."""


@dataclass(frozen=True)
class PlantedNeuron:
    """The larger type of soma is the more common in temporal cortex."""

    kind: int
    area: str
    shape: NeuronShape


def planted_neuron(number: int) -> PlantedNeuron:
    """The neuron of this number. Areas alternate, and one in six is of the other area's type."""
    rng, temporal = np.random.default_rng([1, number]), number % 2
    kind = temporal ^ (number // 2 % 6 == 5)
    typical = SOMA_TYPES[kind]
    x, y, z = typical.semi_axes * np.exp(rng.normal(0, 0.03) + rng.normal(0, 0.02, 3))
    taper = typical.taper + rng.normal(0, 0.02)
    shape = replace(typical, semi_axes=(x, y, z), taper=taper)
    return PlantedNeuron(kind, ("cingulate", "temporal")[temporal], shape)


def planted_spine(compartment: str, rng: np.random.Generator) -> tuple[int, SpineShape]:
    """A spine's type, drawn by its compartment's shares, and its shape."""
    kind = int(rng.choice(len(SPINE_TYPES), p=SPINE_SHARES[compartment]))
    typical = SPINE_TYPES[kind]
    sizes = np.array([typical.length, typical.head_diameter, typical.neck_diameter])
    length, head, neck = sizes * np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.025, 3))
    bend = (length - head) * rng.normal(0.6, 0.08)
    return kind, SpineShape(length, head, neck, bend)
