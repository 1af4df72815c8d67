"""Sizes of a solid that do not depend on its winding, place or tessellation."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.topology import close_holes
from neuromorph.geometry.vectors import norms

_CACHED_NUMBERS = 1 << 16  # As many as stay in the processor's cache.


def signed_volume(vertices: Floats, faces: Ints) -> float:
    """Volume inside a closed surface; negative if it is wound inside out."""
    return float(cone_volumes((vertices - vertices[0]).take(faces.T, axis=0)).sum())


def enclosed_volume(mesh: Trimesh) -> float:
    """Volume inside a surface of either winding, with each hole closed by a flat lid."""
    return abs(signed_volume(*close_holes(np.asarray(mesh.vertices), np.asarray(mesh.faces))))


def volume_moments(vertices: Floats, faces: Ints) -> tuple[Floats, Floats]:
    """The centroid (3,) and covariance (3, 3) of the solid inside a closed surface."""
    origin = vertices.mean(axis=0)
    corners = (vertices - origin).take(faces.T, axis=0)
    shares = cone_volumes(corners)
    shares /= shares.sum()
    sums = corners.sum(axis=0)
    centroid = shares @ sums / 4
    squares = sum((points.T * shares) @ points for points in (*corners, sums)) / 20
    return origin + centroid, squares - np.outer(centroid, centroid)


def feret_diameter(points: Floats) -> float:
    """The largest distance between any two of the points."""
    radii = norms(points - points.mean(axis=0))
    at_least = norms(points - points[radii.argmax()]).max()
    ends = points[radii + radii.max() >= at_least * (1 - 1e-9)]
    return float(max(cdist(ends[i : i + 256], ends[i:]).max() for i in range(0, len(ends), 256)))


def box_sides(points: Floats) -> list[float]:
    """Sides of the smallest box around the points, shortest first.

    trimesh's box is a coarse pick among the hull's faces, and moves by 1% when a soma is
    subdivided. This search looks at the points alone: many turns, then the best few refined.
    """
    rng = np.random.default_rng(0)
    turns = np.concatenate([np.eye(3)[None], Rotation.random(500, rng=rng).as_matrix()])
    turns = turns[np.argsort(_sides(points, turns).prod(axis=-1))[:12]]
    for step, angle in enumerate(np.geomspace(0.15, 1e-6, 72)):
        nudges = Rotation.from_rotvec(np.vstack([np.zeros(3), rng.normal(0, angle, (11, 3))]))
        trials = nudges.as_matrix() @ turns[:, None]
        volumes = _sides(points, trials).prod(axis=-1)
        survivors = np.argsort(volumes.min(axis=1))[: max(1, 12 - step // 2)]
        turns = trials[survivors, volumes.argmin(axis=1)[survivors]]
    return sorted(_sides(points, turns)[0].tolist())


def _sides(points: Floats, turns: Floats) -> Floats:
    axes, columns = turns.reshape(-1, 3), np.ascontiguousarray(points.T)
    step = max(_CACHED_NUMBERS // len(points), 3)
    spans = [np.ptp(axes[i : i + step] @ columns, axis=1) for i in range(0, len(axes), step)]
    return np.concatenate(spans).reshape(turns.shape[:-1])


def cone_volumes(corners: Floats) -> Floats:
    """Signed volumes of the tetrahedra from the origin to triangles given as (3, n, 3)."""
    return np.einsum("ij,ij->i", corners[0], np.cross(corners[1], corners[2])) / 6
