"""A soma that a person has cut, in place of ours."""

import igl
import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.measures import signed_volume
from neuromorph.geometry.sampling import Faces
from neuromorph.geometry.topology import close_holes, face_pieces, is_closed, weld_seams
from neuromorph.geometry.validity import check_surface

_ON_THE_NEURON = 0.15  # Of the cut's radius. Repair and remeshing move a surface by less.
_SAMPLES = 2000
_SPECK = 0.01  # Of the area.


def closed_cut(cut: Trimesh, neuron: Trimesh) -> tuple[Trimesh, Mask]:
    """The cut with lids on its holes and facing outward, and which of its vertices are made up.

    Both are in µm. A cut that does not lie on the neuron is refused.
    """
    check_surface(np.asarray(cut.vertices), np.asarray(cut.faces))
    vertices, faces = weld_seams(np.asarray(cut.vertices), np.asarray(cut.faces))
    pieces = face_pieces(faces)
    areas = np.bincount(pieces, Faces(Trimesh(vertices, faces, process=False)).areas)
    if not areas.max() > (1 - _SPECK) * areas.sum():
        raise NeuromorphError("the cut is in several pieces. Keep only the soma's surface")
    vertices, faces = weld_seams(vertices, faces[pieces == areas.argmax()])
    vertices, faces = close_holes(vertices, igl.bfs_orient(faces)[0])
    if not is_closed(faces):
        raise NeuromorphError("the cut cannot be closed: it is not a manifold. Repair it first")
    if signed_volume(vertices, faces) < 0:
        faces = faces[:, ::-1]
    mesh = Trimesh(vertices, faces, process=False)

    points = np.vstack([Faces(mesh).sample(_SAMPLES).points, vertices])
    surface = np.asarray(neuron.vertices), np.asarray(neuron.faces)
    gaps = np.sqrt(igl.point_mesh_squared_distance(points, *surface)[0])
    is_off = gaps > _ON_THE_NEURON * np.cbrt(3 * mesh.volume / (4 * np.pi))
    if (share := is_off[: -len(vertices)].mean()) > 0.5:
        raise NeuromorphError(
            f"{share:.0%} of the cut lies off the neuron's surface. "
            "Give a cut of this neuron, in its frame and in µm"
        )
    return mesh, is_off[-len(vertices) :]
