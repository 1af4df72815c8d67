"""Star-shaped surfaces: one radius for each direction of a fixed sphere."""

from dataclasses import dataclass
from functools import cache

import igl
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from trimesh.creation import icosphere

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.sampling import face_areas
from neuromorph.geometry.topology import directed_edges


@dataclass(frozen=True)
class DirectionSphere:
    """Unit ``directions`` joined by ``faces``, with the sphere's Laplacian and its square."""

    directions: Floats
    faces: Ints
    edges: tuple[Ints, Ints]
    laplacian: sparse.csr_array
    bending: sparse.csr_array

    def smooth(self, values: Floats, rounds: int) -> Floats:
        """Average each direction's value with its neighbours', ``rounds`` times."""
        step = 0.8 / self.laplacian.diagonal()
        for _ in range(rounds):
            values = values - step * (self.laplacian @ values)
        return values

    def area(self, radii: Floats) -> float:
        """The area of the surface with these radii."""
        return float(face_areas(radii[:, None] * self.directions, self.faces).sum())

    def fill(self, values: Floats, known: Mask) -> Floats:
        """Replace the values that are not ``known`` by those that bend least (a thin plate)."""
        filled = np.where(known, values, 0.0)
        if not known.all():
            gap = self.bending[np.flatnonzero(~known)]
            system = gap[:, np.flatnonzero(~known)].tocsc()
            solver = splu(system, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
            filled[~known] = solver.solve(-(gap @ filled))
        return filled


@cache
def direction_sphere(subdivisions: int = 5) -> DirectionSphere:
    """An icosphere; five subdivisions give 10,242 directions, 2° apart."""
    sphere = icosphere(subdivisions)
    directions, faces = np.array(sphere.vertices), np.array(sphere.faces)
    starts, ends = directed_edges(faces)
    laplacian = sparse.csr_array(-2 * igl.cotmatrix(directions, faces))
    areas = np.bincount(starts, np.repeat(sphere.area_faces, 3))
    bending = (laplacian @ sparse.diags_array(1 / areas) @ laplacian).tocsr()
    return DirectionSphere(directions, faces, (starts, ends), laplacian, bending)
