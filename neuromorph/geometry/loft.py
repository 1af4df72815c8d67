"""Stretch a smooth closed surface over a ring stack."""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.rings import RingStack
from neuromorph.geometry.vectors import cross, dot, perpendiculars, unit

MERIDIANS = 32
_ROWS_PER_SECTION = 4


def loft(stack: RingStack) -> tuple[Floats, Ints]:
    """Vertices and outward faces of a surface through the poles and rings."""
    rings = _ring_points(stack)
    first, last = np.broadcast_to(stack.skeleton[[0, -1], None, None], (2, 1, MERIDIANS, 3))
    # Each meridian runs on through the poles into the opposite one, which rounds the ends.
    loops = np.concatenate([first, rings, last, np.roll(rings[::-1], MERIDIANS // 2, axis=1)])
    rows = np.tensordot(_spline_weights(len(stack.sections)), loops, axes=1)
    vertices = np.vstack([stack.skeleton[0], rows.reshape(-1, 3), stack.skeleton[-1]])
    return vertices, tube_faces(len(rows), MERIDIANS)


@cache
def tube_faces(rows: int, meridians: int) -> Ints:
    """Faces over a pole, ``rows`` of points that run anticlockwise about the axis, and a pole."""
    here = 1 + np.arange(rows * meridians).reshape(rows, meridians)
    beside = np.roll(here, -1, axis=1)
    triangles = [
        (np.zeros(meridians, int), beside[0], here[0]),
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (here[-1], beside[-1], np.full(meridians, here.size + 1)),
    ]
    faces = np.vstack([np.stack(corners, axis=-1).reshape(-1, 3) for corners in triangles])
    faces.flags.writeable = False
    return faces


def _ring_points(stack: RingStack) -> Floats:
    """(rings, meridians, 3), with each meridian on the same side of every ring."""
    start = [perpendiculars(stack.normals[0])[0]]
    for normal in stack.normals[1:]:
        start.append(unit(start[-1] - (start[-1] @ normal) * normal))
    minor_axes = cross(stack.normals, stack.major_axes)
    phases = np.arctan2(dot(np.array(start), minor_axes), dot(np.array(start), stack.major_axes))
    angles = phases[:, None] + np.linspace(0, 2 * np.pi, MERIDIANS, endpoint=False)
    x, y = stack.semi_axes[:, :1] * np.cos(angles), stack.semi_axes[:, 1:] * np.sin(angles)
    z = stack.depths[:, 1:2] * x**2 + stack.depths[:, 2:] * y**2
    z -= z.mean(axis=1, keepdims=True)  # This is b0, if the ring is to stay on its centre.
    frames = np.stack([stack.major_axes, minor_axes, stack.normals], axis=1)
    return stack.skeleton[1:-1, None] + np.stack([x, y, z], axis=-1) @ frames


@cache
def _spline_weights(sections: int) -> Floats:
    """The weight of each point of a loop in each row between its poles."""
    knots = np.eye(2 * sections)
    spline = CubicSpline(np.arange(2 * sections + 1), [*knots, knots[0]], bc_type="periodic")
    weights: Floats = spline(np.arange(1, sections * _ROWS_PER_SECTION) / _ROWS_PER_SECTION)
    return weights
