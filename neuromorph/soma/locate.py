"""Find somas as the largest balls that a surface encloses."""

from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.rays import RayCaster, spread_directions
from neuromorph.geometry.sampling import Faces
from neuromorph.geometry.vectors import norms

_AREA_PER_CHORD = 4.0  # µm²: even the smallest soma gets several chords.
_CHORD_COUNT_RANGE = (500, 100_000)
_ENCLOSED_SHARE = 0.75  # Of the rays from a ball's centre, those that must meet a wall nearby.
_NEARBY_RADII = 6.0
_MAX_CANDIDATES = 12


@dataclass(frozen=True)
class Ball:
    """A ball that the surface encloses, give or take a tenth of its rays."""

    centre: Floats
    radius: float


def find_somas(faces: Faces, caster: RayCaster, rival_share: float) -> list[Ball]:
    """The largest enclosed ball, then any separate ones at least ``rival_share`` of its radius."""
    surface = faces.sample(int(np.clip(faces.area / _AREA_PER_CHORD, *_CHORD_COUNT_RANGE)))
    centres = caster.chord_middles(surface.points, surface.normals)
    radii = _enclosed_radii(caster, centres, rays=24)
    balls: list[Ball] = []
    for _ in range(_MAX_CANDIDATES):
        if not radii.any() or (balls and radii.max() < 0.8 * rival_share * balls[0].radius):
            break
        seed = Ball(centres[radii.argmax()], float(radii.max()))
        radii[norms(centres - seed.centre) <= 1.5 * seed.radius] = 0
        if (ball := _centred(caster, seed)).radius > 0:
            balls = sorted([*balls, ball], key=lambda ball: -ball.radius)
    somas = balls[:1]
    for ball in balls[1:]:
        large = ball.radius >= rival_share * somas[0].radius
        if large and all(_are_separate(caster, soma, ball) for soma in somas):
            somas.append(ball)
    return somas


def require_soma(balls: list[Ball], min_radius: float) -> Ball:
    """The largest ball, if it is large enough to be a soma."""
    if not balls or balls[0].radius < min_radius:
        found = f"the largest has {balls[0].radius:.2f}" if balls else "it encloses none"
        raise NeuromorphError(
            f"no soma: a soma holds a ball of radius {min_radius:g} µm or more, and {found}. "
            "Check that the mesh includes a whole cell body, and its unit"
        )
    return balls[0]


def _enclosed_radii(caster: RayCaster, centres: Floats, rays: int) -> Floats:
    """The tenth percentile of ray lengths from each centre, or zero where it is in the open."""
    lengths = np.sort(caster.lengths(centres, spread_directions(rays)), axis=1)
    radii, far = lengths[:, rays // 10], lengths[:, int(rays * _ENCLOSED_SHARE)]
    return np.where(np.isfinite(far) & (far <= _NEARBY_RADII * radii), radii, 0.0)


def _centred(caster: RayCaster, ball: Ball) -> Ball:
    """The ball moved to the middle of the space around it."""
    directions, centre = spread_directions(256), ball.centre
    for _ in range(10):
        lengths = caster.lengths(centre[None], directions)[0]
        # A ray that runs down a dendrite or out of a hole must not drag the centre after it.
        typical = np.median(lengths[np.isfinite(lengths)]) if np.isfinite(lengths).any() else 0.0
        lengths = np.where(np.isfinite(lengths), np.minimum(lengths, 2 * typical), typical)
        centre = centre + 2 * lengths @ directions / len(directions)
    centres = np.array([centre, ball.centre])
    moved, stayed = _enclosed_radii(caster, centres, len(directions))
    return Ball(centre, float(moved)) if moved > 0.8 * stayed else Ball(ball.centre, float(stayed))


def _are_separate(caster: RayCaster, larger: Ball, smaller: Ball) -> bool:
    """Whether a neck or open space lies between two balls."""
    between = np.linspace(larger.centre, smaller.centre, 24)
    apart = norms(larger.centre - smaller.centre) > larger.radius + smaller.radius
    return bool(apart and _enclosed_radii(caster, between, rays=64).min() < 0.6 * smaller.radius)
