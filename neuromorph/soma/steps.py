"""Take the steps of slices and voxels out of a soma's surface, since they inflate its area."""

from neuromorph.arrays import Floats
from neuromorph.geometry.star import DirectionSphere

_ROUNDS = (12, 24, 48)  # The first halves ripples as long as about 0.4 of the soma's radius.


def without_steps(sphere: DirectionSphere, radii: Floats, limit: float) -> tuple[Floats, float]:
    """The radii, and their roughness: by what share their finest ripples raise the area.

    Ever longer ripples are taken out for as long as they raise it by more than the ``limit``.
    So a smooth soma stays as it is.
    """
    kept, area = radii, sphere.area(radii)
    excesses = []
    for rounds in _ROUNDS:
        smoother = _low_pass(sphere, radii, rounds)
        smaller = sphere.area(smoother)
        excesses.append(area / smaller - 1)
        if excesses[-1] <= limit:
            break
        kept, area = smoother, smaller
    return kept, excesses[0]


def _low_pass(sphere: DirectionSphere, radii: Floats, rounds: int) -> Floats:
    """Tukey's twicing: what averaging takes off is averaged and put back, so nothing shrinks."""
    once = sphere.smooth(radii, rounds)
    return once + sphere.smooth(radii - once, rounds)
