"""A dendrite's repaired spines on disk: one PLY for all, and a JSON index to it."""

import json
from collections.abc import Iterator, Mapping
from itertools import compress
from pathlib import Path

import numpy as np

from neuromorph.arrays import Floats, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.vectors import norms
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
                "base_faces": _listed(base.faces),
                "made_up_faces": _listed(spine.made_up),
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


class StoredSpines(Mapping[str, RepairedSpine | str]):
    """The inverse of ``write_spines``. A spine is unpacked when it is asked for."""

    def __init__(self, index: Path, meshes: Path | None) -> None:
        self._entries = {entry["id"]: entry for entry in json.loads(index.read_bytes())}
        self._whole = read_labelled_ply(meshes)[0] if meshes else None

    @classmethod
    def of(cls, folder: Path, dendrite: str) -> "StoredSpines":
        """From a folder of dendrites."""
        meshes = folder / f"{dendrite}.ply"
        return cls(folder / (dendrite + INDEX_SUFFIX), meshes if meshes.exists() else None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, item: str) -> RepairedSpine | str:
        entry = self._entries[item]
        if self._whole is None or "failed" in entry:
            return entry["failed"]
        mesh = HalfEdgeMesh.of(
            self._whole.vertices[slice(*entry["vertices"])],
            self._whole.faces[slice(*entry["faces"])] - entry["vertices"][0],
        )
        base = Base(np.array(entry["base"]), _mask(entry["base_faces"], mesh), entry["base_source"])
        evidence = {
            name: entry[name] for name in (*_EVIDENCE, "place", "is_sharp") if name in entry
        }
        made_up = _mask(entry.get("made_up_faces"), mesh)
        return RepairedSpine(mesh, base, made_up=made_up, **evidence)

    def near(self, point: Floats, reach: float) -> list[str]:
        """Those whose bases are within reach."""
        bases = {item: entry["base"] for item, entry in self._entries.items() if "base" in entry}
        is_near = norms(np.reshape(list(bases.values()), (-1, 3)) - point) < reach
        return list(compress(bases, is_near))


def read_spine(folder: Path, item: str) -> RepairedSpine:
    """The spine of this id, from a folder of dendrites."""
    spine = StoredSpines.of(folder, item.partition("/")[0]).get(item)
    if not isinstance(spine, RepairedSpine):
        raise NeuromorphError(f"there is no spine with the id {item!r}. Check it against .id")
    return spine


def _listed(faces: Mask | None) -> list[int] | None:
    return None if faces is None else np.flatnonzero(faces).tolist()


def _mask(listed: list[int] | None, mesh: HalfEdgeMesh) -> Mask | None:
    return None if listed is None else np.isin(np.arange(len(mesh.faces)), listed)
