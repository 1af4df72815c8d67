"""Walk a tree of nodes, and find where each piece of geometry stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.io.vrml.parser import Node

MARKERS = "bpMeasurementPointsInventor"
_GEOMETRY = re.compile(
    r"\w*(Set|Mesh|Surface|Curve|Grid|Inline)|Box|Cone|Cube|Cylinder|Sphere|Extrusion|File"
    r"|\w*Text\d?|Array|MultipleCopy|ResetTransform|EXTERNPROTO .*"
)
_LEAKY_GROUPS = ("Group", "Switch", "LOD", "LevelOfDetail")  # In Inventor, state leaves them.
_MOVES = ("Transform", "Translation", "Rotation", "RotationXYZ", "Scale", "MatrixTransform")
_NOT_DRAWN = ("appearance", "proxy")
_METRES = {
    "METERS": 1.0,
    "CENTIMETERS": 1e-2,
    "MILLIMETERS": 1e-3,
    "KILOMETERS": 1e3,
    "MICROMETERS": 1e-6,
    "MICRONS": 1e-6,
    "NANOMETERS": 1e-9,
    "ANGSTROMS": 1e-10,
    "FEET": 0.3048,
    "INCHES": 0.0254,
    "POINTS": 3.52777737e-4,
    "YARDS": 0.9144,
}


@dataclass(frozen=True)
class Placed:
    """A geometry ``node`` under its ``matrix``, with the ``points`` node that it indexes."""

    node: Node
    matrix: Floats = field(default_factory=lambda: np.eye(4))
    points: Node | None = None
    clockwise: bool = False
    is_marker: bool = False
    """It lies in Imaris's group of measurement points."""
    unit: float = 1.0
    """In metres, as Inventor's ``Units`` sets it. The matrix includes it."""


def walk(root: Node) -> list[Placed]:
    """Every piece of geometry that is drawn, in the file's order.

    They are in the file's one unit or, if it has several, in µm.
    """
    placed = list(_Walk(Placed(root), _has_shapes(root, set())).children(root))
    units = {piece.unit for piece in placed}
    unit = units.pop() if len(units) == 1 else _METRES["MICROMETERS"]
    return [replace(piece, matrix=_scaling(1 / unit) @ piece.matrix) for piece in placed]


class _Walk:
    """In VRML 1.0 and Inventor, a node changes the state for those that follow it."""

    def __init__(self, state: Placed, has_shapes: bool) -> None:
        self._state, self._has_shapes = state, has_shapes

    def children(self, parent: Node) -> Iterator[Placed]:
        for slot, node in _drawn(parent):
            scoped = bool(slot) or any(name for name, _ in node.children)
            yield from self._visit(node, scoped or (parent.kind == "Root" and self._has_shapes))

    def _visit(self, node: Node, scoped: bool) -> Iterator[Placed]:
        state = self._state
        if node.kind in _MOVES:
            self._state = replace(state, matrix=state.matrix @ _matrix(node))
        if MARKERS in node.name:
            self._state = replace(self._state, is_marker=True)
        if node.kind == "Coordinate4":
            raise NeuromorphError("it holds Coordinate4, which is not read. Export it in 3D")
        if node.kind in ("Coordinate", "Coordinate3") or (
            node.kind == "VertexProperty" and "vertex" in node.values
        ):
            self._state = replace(state, points=node)
        elif node.kind == "ShapeHints" and node.word("vertexOrdering"):
            self._state = replace(state, clockwise=node.word("vertexOrdering") == "CLOCKWISE")
        elif node.kind == "Units":
            if (name := node.word("units") or "METERS") not in _METRES:
                raise NeuromorphError(f"its Units are {name}, which is not read. Export it in µm")
            matrix = state.matrix @ _scaling(_METRES[name] / state.unit)
            self._state = replace(state, matrix=matrix, unit=_METRES[name])
        elif _GEOMETRY.fullmatch(node.kind) or "coordIndex" in node.values:
            own = node.child("vertexProperty")  # It may hold only colours.
            points = node.child("coord") or (
                own if own and "vertex" in own.values else state.points
            )
            clockwise = node.word("ccw") == "FALSE" if node.word("ccw") else state.clockwise
            yield replace(state, node=node, points=points, clockwise=clockwise)
        else:
            yield from self.children(node)
            if node.kind == "TransformSeparator":
                self._state = replace(self._state, matrix=state.matrix)
            elif scoped or node.kind not in (*_LEAKY_GROUPS, *_MOVES):
                self._state = state
        self._state = replace(self._state, is_marker=state.is_marker)


def _drawn(parent: Node) -> list[tuple[str, Node]]:
    children = [child for child in parent.children if child[0] not in _NOT_DRAWN]
    if parent.kind == "Script":  # Its fields only refer to nodes.
        return []
    if parent.kind in ("LOD", "LevelOfDetail"):
        return children[:1]  # The finest.
    if parent.kind == "Switch":
        name = "whichChoice" if "whichChoice" in parent.values else "whichChild"
        choice = _field(parent, name, [-1])[0]
        return children if choice == -3 else [c for i, c in enumerate(children) if i == choice]
    return children


def _has_shapes(node: Node, seen: set[Node]) -> bool:
    """Only VRML 2.0 has Shape nodes, and there even an empty Transform keeps to itself."""
    seen.add(node)
    unseen = (child for _, child in node.children if child not in seen)
    return node.kind == "Shape" or any(_has_shapes(child, seen) for child in unseen)


def _matrix(node: Node) -> Floats:
    if node.kind == "MatrixTransform":
        return _field(node, "matrix", np.eye(4).ravel().tolist()).reshape(4, 4).T
    if node.kind == "RotationXYZ":
        axis = [float(name == (node.word("axis") or "X")) for name in "XYZ"]
        turn = _turn(np.array([*axis, *_field(node, "angle", [0])]))
    else:
        turn = _turn(_field(node, "rotation", [0, 0, 1, 0]))
    frame = _turn(_field(node, "scaleOrientation", [0, 0, 1, 0]))
    scale = _field(node, "scale" if "scale" in node.values else "scaleFactor", [1, 1, 1])
    centre, matrix = _field(node, "center", [0, 0, 0]), np.eye(4)
    matrix[:3, :3] = turn @ (frame * scale) @ frame.T
    matrix[:3, 3] = _field(node, "translation", [0, 0, 0]) + centre - matrix[:3, :3] @ centre
    return matrix


def _scaling(factor: float) -> Floats:
    return np.diag([factor, factor, factor, 1])


def _turn(axis_and_angle: Floats) -> Floats:
    axis, angle = axis_and_angle[:3], axis_and_angle[3]
    if not angle or not axis.any():
        return np.eye(3)
    return Rotation.from_rotvec(axis / np.linalg.norm(axis) * angle).as_matrix()


def _field(node: Node, name: str, default: list[float]) -> Floats:
    values = node.numbers(name) if name in node.values else np.array(default, float)
    if len(values) != len(default) or not (np.abs(values) < 1e30).all():
        raise NeuromorphError(
            f"the {name} of a {node.kind} is not {len(default)} "
            "finite numbers. Export the file again"
        )
    return values
