"""A dendrite as one surface, with the spine that each face belongs to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from trimesh import Trimesh
from trimesh.util import append_faces

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.dendrite.stretch import NO_STRETCH
from neuromorph.geometry.vectors import norms
from neuromorph.io.meshes import read_with_doubts
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES
from neuromorph.pipeline.spine.raw_spines import RAW_SPINES, dendrite_input
from neuromorph.report.dendrite_preview import broad_side
from neuromorph.review.shapes import Marked, Shapes
from neuromorph.spine.dendrite import in_micrometres

_SAME_SURFACE = 0.04  # µm between the middles of two faces.


@dataclass(frozen=True)
class Surroundings:
    """``owners`` has for each face the position of its spine in ``ids``, or −1 on the shaft."""

    mesh: Trimesh
    owners: Ints
    ids: list[str]
    view: Floats

    @cached_property
    def _middles(self) -> Floats:
        return np.asarray(self.mesh.vertices)[self.mesh.faces].mean(axis=1)

    def within(self, centre: Floats, reach: float) -> Mask:
        """The faces near a point."""
        return norms(self._middles - centre) < reach

    def spine_at(self, point: Floats) -> str | None:
        """The one under a point, unless that is on the shaft."""
        owner = self.owners[norms(self._middles - point).argmin()]
        return self.ids[owner] if owner >= 0 else None

    def with_marked(self, marked: Marked) -> "Surroundings":
        """The same, with the spines that the search missed."""
        spines = {item: cut[1] for item, cut in marked.items() if not isinstance(cut, str)}
        if not spines:
            return self
        owners = self.owners.copy()
        for number, faces in enumerate(spines.values(), len(self.ids)):
            owners[faces] = number
        return Surroundings(self.mesh, owners, [*self.ids, *spines], self.view)


def surroundings_of(dendrite: str, shapes: Shapes) -> Surroundings | None:
    """The searched surface; or else the supplied spines, on any surface that came with them."""
    if shapes.has_found_spines(dendrite):
        found = shapes.searched(dendrite)
        ids = [f"{dendrite}/spine_{n}" for n in range(found.spine_of_face.max() + 1)]
        view = broad_side(np.asarray(found.surface.vertices), found.stretch)
        return Surroundings(found.surface, found.spine_of_face, ids, view)
    stored = shapes.stored_spines(dendrite).items()
    spines = {item: spine.mesh for item, spine in stored if not isinstance(spine, str)}
    if not spines:
        return None
    parts = [(mesh.vertices, mesh.faces, n) for n, mesh in enumerate(spines.values())]
    if (shaft := _supplied_shaft(dendrite, shapes)) is not None:
        on_spines = KDTree(np.vstack([mesh.centroids for mesh in spines.values()]))
        gaps = on_spines.query(shaft.triangles_center, distance_upper_bound=_SAME_SURFACE)[0]
        parts.append((shaft.vertices, shaft.faces[np.isinf(gaps)], -1))
    vertices, faces, numbers = zip(*parts, strict=True)
    mesh = Trimesh(*append_faces(vertices, faces), process=False)
    owners = np.repeat(numbers, list(map(len, faces)))
    return Surroundings(mesh, owners, list(spines), broad_side(mesh.vertices, NO_STRETCH))


def _supplied_shaft(dendrite: str, shapes: Shapes) -> Trimesh | None:
    catalogue = shapes.catalogue
    if (searched := catalogue.records(FOUND_SPINES).get(dendrite)) and searched.outputs:
        return shapes.searched(dendrite).surface
    listed = catalogue.records(RAW_SPINES)[dendrite].outcome.values
    given = dendrite_input(catalogue.dataset.raw, dendrite, listed)
    if not (given["surface"] and given["surface"].is_file()):
        return None
    return in_micrometres(read_with_doubts(given["surface"])[0], given["scale"])
