"""Refuse arrays that do not describe a surface."""

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError


def check_surface(vertices: Floats, faces: Ints) -> None:
    """Raise unless the faces are triangles on finite vertices."""
    if len(vertices) == 0:
        raise NeuromorphError("it holds no vertices. Export the surface again")
    if len(faces) == 0:
        raise NeuromorphError(
            f"it is a point cloud: {len(vertices):,} points and no faces. Export it as a surface"
        )
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
        raise NeuromorphError("its vertices or faces are incomplete. Export the surface again")
    if faces.min() < 0 or faces.max() >= len(vertices):
        index = faces.min() if faces.min() < 0 else faces.max()
        raise NeuromorphError(
            f"a face has the bad index {index}, with {len(vertices):,} vertices. "
            "Export the surface again"
        )
    if not np.isfinite(vertices).all():
        count = np.count_nonzero(~np.isfinite(vertices).all(axis=1))
        raise NeuromorphError(
            f"{count:,} of its vertices have NaN or infinite coordinates. Export the surface again"
        )


def extent(vertices: Floats) -> float:
    """The longest side of the vertices' axis-aligned box."""
    return float(max(np.ptp(column) for column in np.asarray(vertices).T))
