"""Cut off a spine that the search missed, at a point that a person has marked on it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints
from neuromorph.dendrite.centreline import Centreline
from neuromorph.dendrite.cuts import Cut, cut_out
from neuromorph.dendrite.found import FoundSpine, as_found, repair_found
from neuromorph.dendrite.search import protrusions_from
from neuromorph.dendrite.stretch import Stretch
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.topology import compact
from neuromorph.geometry.vectors import norms
from neuromorph.parameters import Parameters, SpineSearchParameters
from neuromorph.spine.repair import RepairedSpine

_ON_THE_SURFACE = 0.2  # µm from the nearest vertex.
_WALL = 1.1  # Radii from the centreline. A shaft is never quite round.
_SHORTEST = 0.1  # µm
_NO_FLARE = 2.0  # Not even a plane flares this much, so the cut goes down to the wall.
_SHARED = 0.1  # Of a cut's faces.


@dataclass(frozen=True)
class SearchedDendrite:
    """What the search left: the ``surface`` in µm, each face's spine or −1, and the shaft."""

    surface: Trimesh
    spine_of_face: Ints
    centreline: Centreline
    stretch: Stretch
    is_sharp: bool

    def cut_at(self, point: Floats, rules: SpineSearchParameters) -> tuple[FoundSpine, Ints]:
        """The spine under a point, and the faces of the surface that it takes."""
        distances = norms(np.asarray(self.surface.vertices) - point)
        if distances.min() > _ON_THE_SURFACE:
            raise NeuromorphError("that point is not on the dendrite. Give one on the spine, in µm")
        near = np.flatnonzero((distances < rules.max_length)[self.surface.faces].any(axis=1))
        used, faces = compact(np.asarray(self.surface.faces)[near], len(distances))
        vertices = self.stretch.undone(np.asarray(self.surface.vertices)[used])
        marked = int(distances[used].argmin())
        is_taken = self.spine_of_face[near] >= 0
        if is_taken[(faces == marked).any(axis=1)].all():
            raise NeuromorphError("that is part of a spine already")
        refusal = "nothing stands out of the shaft there. Mark the spine's tip"
        for cut in self._cuts(vertices, faces, marked, rules):
            if is_taken[cut.source_faces].mean() <= _SHARED:
                break
            refusal = "it is fused with a spine that was found, and has no neck of its own"
        else:
            raise NeuromorphError(refusal)
        station = int(self._stations.query(cut.base)[1])
        spine = as_found(cut, self.stretch, self.centreline, station, self.is_sharp)
        return spine, near[cut.source_faces]

    def with_spine_on(self, faces: Ints) -> "SearchedDendrite":
        """The same, with these faces taken by one more spine."""
        labels = self.spine_of_face.copy()
        labels[faces] = labels.max() + 1
        return replace(self, spine_of_face=labels)

    @cached_property
    def _stations(self) -> KDTree:
        return KDTree(self.stretch.undone(self.centreline.points))

    def _cuts(
        self, vertices: Floats, faces: Ints, marked: int, rules: SpineSearchParameters
    ) -> Iterator[Cut]:
        """As the search would cut it; at the wall, for a low bump; and higher, clear of others."""
        offsets, stations = self._stations.query(vertices)
        radii = self.centreline.diameters[stations] / 2
        wall = np.flatnonzero(offsets < _WALL * radii)
        attempts = [
            (rules.flare, float(np.median(radii))),
            (_NO_FLARE, 0.0),
            (rules.flare / 2, 0.0),
        ]
        for flare, foot in attempts if len(wall) else ():
            lenient = rules.model_copy(update={"flare": flare, "min_length": _SHORTEST})
            found = protrusions_from(wall, vertices, faces, self.stretch, foot, lenient)
            is_marked = (found.owners == found.owners[marked]) & (found.owners >= 0)
            alone = replace(found, owners=np.where(is_marked, found.owners, -1))
            if cuts := list(cut_out(vertices, faces, alone)):
                yield min(cuts, key=lambda cut: norms(cut.mesh.vertices - vertices[marked]).min())


def repair_missed(
    dendrite: SearchedDendrite, tips: Mapping[str, Sequence[float]], parameters: Parameters
) -> dict[str, tuple[RepairedSpine, Ints] | str]:
    """For each point in turn, its spine and the faces that it takes, or why it has none."""
    found: dict[str, tuple[RepairedSpine, Ints] | str] = {}
    for name, tip in tips.items():
        try:
            spine, faces = dendrite.cut_at(np.array(tip), parameters.spine_search)
            found[name] = repair_found(spine, parameters.spine_repair), faces
            dendrite = dendrite.with_spine_on(faces)
        except NeuromorphError as error:
            found[name] = str(error)
    return found
