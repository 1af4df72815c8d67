"""Arithmetic on arrays of vectors (..., 3), without the overhead of NumPy's general forms."""

import numpy as np

from neuromorph.arrays import Floats


def dot(first: Floats, second: Floats) -> Floats:
    """Dot products along the last axis."""
    return np.einsum("...i,...i->...", first, second)


def cross(first: Floats, second: Floats) -> Floats:
    """Cross products along the last axis."""
    after, before = (1, 2, 0), (2, 0, 1)
    return first.take(after, -1) * second.take(before, -1) - first.take(before, -1) * second.take(
        after, -1
    )


def perpendiculars(axes: Floats) -> tuple[Floats, Floats]:
    """Two unit vectors that make a right-handed frame with each unit axis (..., 3).

    They are where X and Y go under the shortest turn that takes Z to the axis.
    """
    x, y, z = np.moveaxis(axes, -1, 0)
    opposite = z < -1 + 1e-9
    scale = 1 / np.where(opposite, 1.0, 1 + z)
    first = np.stack([1 - x * x * scale, -x * y * scale, -x], axis=-1)
    return first, cross(axes, first)


def unit(vectors: Floats) -> Floats:
    """Vectors (..., 3) scaled to length one; a zero vector stays zero."""
    return vectors / np.maximum(norms(vectors), 1e-300)[..., None]


def norms(vectors: Floats) -> Floats:
    """Lengths of vectors (..., 3)."""
    return np.sqrt(dot(vectors, vectors))
