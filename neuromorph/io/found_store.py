"""What was found on a dendrite, on disk: its centreline as SWC, and its spines as they were cut."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from neuromorph.dendrite.centreline import Centreline
from neuromorph.dendrite.found import FoundSpine
from neuromorph.dendrite.missed import SearchedDendrite
from neuromorph.dendrite.search import Search
from neuromorph.dendrite.stretch import Stretch
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.io.ply import read_labelled_ply

_SOMA, _DENDRITE = 1, 3  # SWC's types.
_EACH = ("lid", "base", "doubt", "branch", "position", "distance_to_soma", "is_sharp")
_LINE = ("points", "diameters", "parents", "positions", "branches", "from_soma")


def write_swc(path: Path, centreline: Centreline) -> None:
    """In µm. A soma is one point, with the radius of its largest ball."""
    first = 2 if centreline.soma else 1
    parents = np.where(centreline.parents >= 0, centreline.parents + first, -1)
    parents[(parents < 0) & centreline.from_soma] = 1
    rows = np.column_stack(
        [
            first + np.arange(len(parents)),
            np.full(len(parents), _DENDRITE),
            centreline.points,
            centreline.diameters / 2,
            parents,
        ]
    )
    if centreline.soma:
        rows = np.vstack([[1, _SOMA, *centreline.soma[0], centreline.soma[1], -1], rows])
    with path.open("w", encoding="ascii", newline="\n") as file:
        header = "id type x y z radius parent, in micrometres"
        np.savetxt(file, rows, "%d %d %.4f %.4f %.4f %.4f %d", header=header)


def write_cuts(path: Path, found: Search) -> None:
    """As ``.npz``, with the meshes end to end, and the shaft that they stand on."""
    spines = found.spines
    meshes = [spine.mesh for spine in spines]
    np.savez(
        path,
        allow_pickle=False,
        vertices=np.vstack([np.empty((0, 3)), *(mesh.vertices for mesh in meshes)]),
        faces=np.vstack([np.empty((0, 3), int), *(mesh.faces for mesh in meshes)], dtype=np.int32),
        ends=np.cumsum([(0, 0), *((len(m.vertices), len(m.faces)) for m in meshes)], axis=0),
        **{name: np.array([getattr(spine, name) for spine in spines]) for name in _EACH},
        **{f"line_{name}": getattr(found.centreline, name) for name in _LINE},
        stretch=[*found.stretch.axis, found.stretch.factor],
        shaft_is_sharp=found.is_sharp,
    )


def read_searched(surface: Path, cuts: Path) -> SearchedDendrite:
    """From a dendrite's labelled surface, and its file of ``write_cuts``."""
    mesh, labels = read_labelled_ply(surface)
    with np.load(cuts) as file:
        line = Centreline(**{name: file[f"line_{name}"] for name in _LINE}, soma=None)
        stretch = Stretch(file["stretch"][:3], float(file["stretch"][3]))
        return SearchedDendrite(mesh, labels["spine"], line, stretch, bool(file["shaft_is_sharp"]))


def read_cuts(path: Path) -> Iterator[FoundSpine]:
    """The inverse of ``write_cuts``."""
    with np.load(path) as file:
        vertices, faces, ends = file["vertices"], file["faces"], file["ends"]
        columns = [file[name].tolist() for name in _EACH]
    for number, (lid, base, *rest) in enumerate(zip(*columns, strict=True)):
        own_vertices, own_faces = (slice(*limits) for limits in ends[number : number + 2].T)
        mesh = HalfEdgeMesh.of(vertices[own_vertices], faces[own_faces])
        yield FoundSpine(mesh, lid, np.array(base), *rest)
