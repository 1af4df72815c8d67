"""Spines with a known head, neck and length."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.geometry.loft import tube_faces

_POINTS_ON_A_BEND = 12


@dataclass(frozen=True)
class SpineShape:
    """A round head on a straight-sided neck with a flat base, in µm."""

    length: float = 1.6
    head_diameter: float = 0.6
    neck_diameter: float = 0.2
    bend: float = 0.0
    """The angle through which the neck curves, in radians."""


@dataclass(frozen=True)
class SyntheticSpine:
    """A spine's ``mesh`` and the centre of its ``base``."""

    mesh: Trimesh
    base: Floats


def dendritic_spine(
    seed: int = 0, shape: SpineShape | None = None, *, roughness: float = 0.0, meridians: int = 24
) -> SyntheticSpine:
    """A spine in a random pose. ``roughness`` is the relative size of smooth random bumps."""
    shape, rng = shape or SpineShape(), np.random.default_rng(seed)
    heights, radii = _outline(shape, meridians)
    angles = np.linspace(0, 2 * np.pi, meridians, endpoint=False)
    points = np.stack(
        np.broadcast_arrays(np.cos(angles), np.sin(angles), heights[:, None]), axis=-1
    )
    pose, base = Rotation.random(rng=rng), rng.uniform(0, 40, 3)
    waves = rng.normal(0, 1, (3, 12)) * np.array([[1], [1], [5 / shape.length]])
    bumps = np.sin(points @ waves + rng.uniform(0, 2 * np.pi, 12)).sum(axis=-1) / np.sqrt(6)
    points[..., :2] *= (radii[:, None] * np.exp(roughness * bumps))[..., None]
    vertices = np.vstack([np.zeros(3), points.reshape(-1, 3), (0, 0, shape.length)])
    faces = tube_faces(len(heights), meridians).copy()
    return SyntheticSpine(
        Trimesh(pose.apply(_bent(vertices, shape)) + base, faces, process=False), base
    )


def neck_line(shape: SpineShape) -> Floats:
    """Points from the base at the origin to the head's centre. It starts along Z, bending to X."""
    count = _POINTS_ON_A_BEND if shape.bend else 2
    heights = np.linspace(0, shape.length - shape.head_diameter / 2, count)
    return _bent(np.outer(heights, [0, 0, 1]), shape)


def _outline(shape: SpineShape, meridians: int) -> tuple[Floats, Floats]:
    """Heights and radii: up the neck, then over the head."""
    head, neck = shape.head_diameter / 2, min(shape.neck_diameter, shape.head_diameter) / 2
    polar = np.linspace(np.arcsin(neck / head), np.pi, meridians * 2 // 3, endpoint=False)
    over_head = shape.length - head - head * np.cos(polar)
    up_neck = np.linspace(0, over_head[0], meridians // 2, endpoint=False)
    return np.append(up_neck, over_head), np.append(
        np.full(len(up_neck), neck), head * np.sin(polar)
    )


def _bent(vertices: Floats, shape: SpineShape) -> Floats:
    """Curve the part under the head into an arc of the same length."""
    x, y, z = vertices.T
    arc = shape.length - shape.head_diameter
    if not shape.bend or arc <= 0:
        return vertices
    radius, turned, beyond = (
        arc / shape.bend,
        shape.bend * np.minimum(z / arc, 1),
        np.maximum(z - arc, 0),
    )
    sine, cosine = np.sin(turned), np.cos(turned)
    return np.column_stack(
        [radius - (radius - x) * cosine + beyond * sine, y, (radius - x) * sine + beyond * cosine]
    )
