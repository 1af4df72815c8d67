"""A dendrite's repaired spines on disk: one PLY for all, and a JSON index to it."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from neuromorph.errors import NeuromorphError
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.io.ply import read_labelled_ply, write_ply
from neuromorph.spine.base import Base
from neuromorph.spine.repair import RepairedSpine

Repairs = Mapping[str, RepairedSpine | str]
"""By id: the spine, or why it failed."""

INDEX_SUFFIX = ".spines.json"
_EVIDENCE = ("repair", "fragmentation", "made_up_share", "doubt")


def write_spines(folder: Path, dendrite: str, repairs: Repairs) -> None:
    """Each vertex's ``spine`` label is the position of its spine in the index."""
    index: list[dict[str, object]] = []
    vertices, faces, labels = [], [], []
    vertex_count = face_count = 0
    for position, (item, spine) in enumerate(repairs.items()):
        if isinstance(spine, str):
            index.append({"id": item, "failed": spine})
            continue
        mesh, base = spine.mesh, spine.base
        index.append(
            {
                "id": item,
                "vertices": [vertex_count, vertex_count + len(mesh.vertices)],
                "faces": [face_count, face_count + len(mesh.faces)],
                "base": base.point.tolist(),
                "base_faces": None if base.faces is None else np.flatnonzero(base.faces).tolist(),
                "base_source": base.source,
                **{name: getattr(spine, name) for name in _EVIDENCE},
                **({"place": spine.place, "is_sharp": spine.is_sharp} if spine.place else {}),
            }
        )
        vertices.append(mesh.vertices)
        faces.append(mesh.faces + vertex_count)
        labels.append(np.full(len(mesh.vertices), position))
        vertex_count, face_count = vertex_count + len(mesh.vertices), face_count + len(mesh.faces)
    (folder / (dendrite + INDEX_SUFFIX)).write_text(json.dumps(index))
    if face_count:
        write_ply(
            folder / f"{dendrite}.ply",
            np.vstack(vertices),
            np.vstack(faces),
            {"spine": np.concatenate(labels)},
        )


def read_spines(index: Path, meshes: Path | None) -> Iterator[tuple[str, RepairedSpine | str]]:
    """The inverse of ``write_spines``."""
    whole = read_labelled_ply(meshes)[0] if meshes else None
    for entry in json.loads(index.read_bytes()):
        if whole is None or "failed" in entry:
            yield entry["id"], entry["failed"]
            continue
        mesh = HalfEdgeMesh.of(
            whole.vertices[slice(*entry["vertices"])],
            whole.faces[slice(*entry["faces"])] - entry["vertices"][0],
        )
        faces = (
            None
            if entry["base_faces"] is None
            else np.isin(np.arange(len(mesh.faces)), entry["base_faces"])
        )
        base = Base(np.array(entry["base"]), faces, entry["base_source"])
        evidence = {
            name: entry[name] for name in (*_EVIDENCE, "place", "is_sharp") if name in entry
        }
        yield entry["id"], RepairedSpine(mesh, base, **evidence)


def read_spine(folder: Path, item: str) -> RepairedSpine:
    """The spine of this id, from a folder of dendrites."""
    dendrite = item.partition("/")[0]
    for name, spine in read_spines(folder / (dendrite + INDEX_SUFFIX), folder / f"{dendrite}.ply"):
        if name == item and not isinstance(spine, str):
            return spine
    raise NeuromorphError(f"there is no spine with the id {item!r}. Check it against .id")
