"""Binary glTF 2.0, with Draco compression, quantization and instancing."""

import base64
import json
import re
import struct
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError
from neuromorph.io.limits import MAX_SCENE_NODES, check_face_count
from neuromorph.io.surfaces import Contents, Surface, from_polygons, joined, truncated

_DRACO = "KHR_draco_mesh_compression"
_INSTANCING = "EXT_mesh_gpu_instancing"
_HARMLESS = re.compile(
    rf"{_DRACO}|{_INSTANCING}|KHR_mesh_quantization|\w*(material|texture|light)\w*"
)
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read_glb(content: bytes) -> Contents:
    """An object for each place in which the default scene shows a mesh."""
    try:
        return _File(content).contents()
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, struct.error) as error:
        raise NeuromorphError(f"it is not valid glTF ({error!r:.80}). Export it again") from error


def shows_several_meshes(content: bytes) -> bool:
    """A quick look, without reading any geometry."""
    try:
        nodes = [node for node in _chunks(content)[0].get("nodes", ()) if "mesh" in node]
        return len(nodes) > 1 or any(_INSTANCING in node.get("extensions", ()) for node in nodes)
    except (NeuromorphError, TypeError, ValueError, AttributeError, struct.error):
        return False


def _chunks(content: bytes) -> tuple[Any, memoryview]:
    if len(content) < 20 or len(content) < int.from_bytes(content[8:12], "little"):
        raise truncated("it is shorter than its header says")
    version, _, json_bytes = struct.unpack_from("<3I", content, 4)
    if version != 2:
        raise NeuromorphError(f"it is glTF {version}, which is not read. Export it as glTF 2.0")
    return json.loads(content[20 : 20 + json_bytes]), memoryview(content)[28 + json_bytes :]


class _File:
    def __init__(self, content: bytes) -> None:
        self._tree, self._binary = _chunks(content)
        self._marks: Counter[str] = Counter()
        self._mesh = cache(self._read_mesh)
        self._buffer = cache(self._read_buffer)

    def contents(self) -> Contents:
        required = self._tree.get("extensionsRequired", ())
        if unread := [name for name in required if not _HARMLESS.fullmatch(name)]:
            raise NeuromorphError(f"it needs {unread[0]}, which is not read. Export it without")
        parts, names, face_count = [], [], 0
        for node, matrix in self._placed():
            if "skin" in node:
                raise NeuromorphError("it is skinned, which is not read. Export it without a rig")
            mesh = self._tree["meshes"][node["mesh"]]
            weights = tuple(node.get("weights", mesh.get("weights", ())))
            vertices, faces = self._mesh(node["mesh"], weights)
            for instance in self._instances(node) if len(faces) else ():
                check_face_count(face_count := face_count + len(faces))
                pose = matrix @ instance
                is_mirrored = np.linalg.det(pose[:3, :3]) < 0
                moved = vertices @ pose[:3, :3].T + pose[:3, 3]
                parts.append((moved, faces[:, ::-1] if is_mirrored else faces))
                names.append(str(node.get("name") or mesh.get("name", "")))
        marks = [f"{count} {kind}" for kind, count in self._marks.items()]
        return Contents(parts, unread_marks=marks, names=names)

    def _placed(self) -> Iterator[tuple[Any, Floats]]:
        """The nodes that have a mesh, in order, each with its pose in the scene."""
        nodes = self._tree.get("nodes", [])
        if scenes := self._tree.get("scenes"):
            roots = scenes[self._tree.get("scene", 0)].get("nodes", [])
        else:
            children = {child for node in nodes for child in node.get("children", ())}
            roots = [index for index in range(len(nodes)) if index not in children]
        waiting = [(index, np.eye(4)) for index in reversed(roots)]
        seen = set()
        while waiting:
            index, above = waiting.pop()
            if index in seen:
                raise ValueError("a node has two parents")
            seen.add(index)
            node = nodes[index]
            own = _pose(node.get("translation"), node.get("rotation"), node.get("scale"))
            matrix = above @ (np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else own)
            if "mesh" in node:
                yield node, matrix
            waiting += [(child, matrix) for child in reversed(node.get("children", ()))]

    def _instances(self, node: Any) -> Iterator[Floats]:
        attributes = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
        names = ("TRANSLATION", "ROTATION", "SCALE")
        given = {name: self._values(attributes[name]) for name in names if name in attributes}
        count = max(map(len, given.values()), default=1)
        if count > MAX_SCENE_NODES:
            raise NeuromorphError(f"it passes the limit of {MAX_SCENE_NODES:,} instances. Split it")
        for row in range(count):
            yield _pose(*(given[name][row] if name in given else None for name in names))

    def _read_mesh(self, index: int, weights: tuple[float, ...]) -> Surface:
        parts = []
        for primitive in self._tree["meshes"][index]["primitives"]:
            mode = primitive.get("mode", _TRIANGLES)
            if mode < _TRIANGLES:
                self._marks["set of lines" if mode else "set of points"] += 1
            elif "POSITION" in primitive["attributes"]:
                vertices, corners = self._primitive(primitive)
                for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
                    if weight and "POSITION" in target:
                        vertices = vertices + weight * self._values(target["POSITION"])
                parts.append(from_polygons(vertices, corners, np.full(len(corners) // 3, 3)))
        return joined(parts)

    def _primitive(self, primitive: Any) -> tuple[Floats, Ints]:
        """Its vertices, and its triangles' corners end to end."""
        position = primitive["attributes"]["POSITION"]
        if draco := primitive.get("extensions", {}).get(_DRACO):
            import DracoPy

            try:
                mesh = DracoPy.decode(bytes(self._view(draco["bufferView"])))
            except Exception as error:  # Its errors have no common base.
                raise ValueError(f"Draco: {error}") from error
            points = _normalised(np.asarray(mesh.points, float), self._tree["accessors"][position])
            return points, np.ravel(mesh.faces)
        vertices = self._values(position)
        indices = np.arange(len(vertices))
        if "indices" in primitive:
            indices = self._values(primitive["indices"]).ravel().astype(np.int64)
        mode, steps = primitive.get("mode", _TRIANGLES), np.arange(max(len(indices) - 2, 0))
        if mode == _STRIP:
            indices = indices[
                np.column_stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2])
            ]
            indices = indices[(indices != indices[:, [1, 2, 0]]).all(axis=1)]  # Joins of strips.
        elif mode == _FAN:
            indices = indices[np.column_stack([0 * steps, steps + 1, steps + 2])]
        return vertices, indices.reshape(-1, 3).ravel()

    def _values(self, index: int) -> Floats:
        accessor = self._tree["accessors"][index]
        shape, kind = (accessor["count"], _WIDTHS[accessor["type"]]), accessor["componentType"]
        check_face_count(shape[0] // 3)
        values = self._array(accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape)
        if sparse := accessor.get("sparse"):
            count, indices = sparse["count"], sparse["indices"]
            rows = self._array(indices, indices["componentType"], (count, 1)).astype(np.int64)
            values[rows.ravel()] = self._array(sparse["values"], kind, (count, shape[1]))
        return _normalised(values, accessor)

    def _array(self, source: Any, component: int, shape: tuple[int, int]) -> Floats:
        kind = np.dtype(_COMPONENTS[component])
        view = self._tree["bufferViews"][source["bufferView"]]
        strides = (view.get("byteStride") or kind.itemsize * shape[1], kind.itemsize)
        content, offset = self._view(source["bufferView"]), source.get("byteOffset", 0)
        return np.ndarray(shape, kind, content, offset, strides).astype(float)

    def _view(self, index: int) -> memoryview:
        view = self._tree["bufferViews"][index]
        return self._buffer(view["buffer"])[view.get("byteOffset", 0) :][: view["byteLength"]]

    def _read_buffer(self, index: int) -> memoryview:
        address = self._tree["buffers"][index].get("uri")
        if address is None:
            return self._binary
        if not address.startswith("data:"):
            raise NeuromorphError(
                f"its geometry is in another file, {address[:60]}, which is not read. "
                "Export it as one GLB"
            )
        return memoryview(base64.b64decode(address.partition(",")[2]))


def _normalised(values: Floats, accessor: Any) -> Floats:
    if not accessor.get("normalized"):
        return values
    return np.maximum(values / np.iinfo(_COMPONENTS[accessor["componentType"]]).max, -1)


def _pose(translation: Any, rotation: Any, scale: Any) -> Floats:
    matrix = np.eye(4)
    if rotation is not None:
        matrix[:3, :3] = Rotation.from_quat(rotation).as_matrix()
    if scale is not None:
        matrix[:3, :3] *= scale
    if translation is not None:
        matrix[:3, 3] = translation
    return matrix
