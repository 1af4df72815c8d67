"""From a dendrite's mesh to its measured spines."""

from collections import Counter
from dataclasses import dataclass
from math import nan

from trimesh import Trimesh

from neuromorph.arrays import Ints
from neuromorph.dendrite.centreline import Centreline
from neuromorph.dendrite.columns import DENDRITE_MEASURES, with_classes
from neuromorph.dendrite.found import repair_found
from neuromorph.dendrite.search import search_dendrite
from neuromorph.errors import NeuromorphError
from neuromorph.parameters import Parameters
from neuromorph.spine.measure import Spine, describe_spine
from neuromorph.units import Scale, scale_of
from neuromorph.verdict import Verdict


@dataclass(frozen=True)
class Dendrite:
    """Its ``mesh`` in µm, with the number of each face's spine or −1 in ``spine_of_face``.

    By number, the ``spines`` that were measured, and why any others ``failed``.
    """

    mesh: Trimesh
    spine_of_face: Ints
    centreline: Centreline
    spines: dict[int, Spine]
    failed: dict[int, str]
    descriptors: dict[str, float]
    verdict: Verdict


def find_spines(
    mesh: Trimesh, parameters: Parameters | None = None, *, scale: Scale = 1.0
) -> Dendrite:
    """Trace a dendrite or a whole cell, and cut off and measure its spines."""
    parameters = parameters or Parameters()
    found = search_dendrite(mesh, parameters, scale_of(scale))
    spines, failed = {}, {}
    for number, spine in enumerate(found.spines):
        try:
            repaired = repair_found(spine, parameters.spine_repair)
            spines[number] = describe_spine(repaired, parameters.spine_shape)
        except NeuromorphError as error:
            failed[number] = str(error)
    classes = Counter(str(spine.descriptors["shape_class"]) for spine in spines.values())
    return Dendrite(
        found.surface,
        found.spine_of_face,
        found.centreline,
        spines,
        failed,
        dict.fromkeys(DENDRITE_MEASURES, nan) | with_classes(found.measures, classes),
        found.verdict,
    )
