"""The ring stack: a skeleton with an ellipse at each joint. Somas and spines are both one."""

from dataclasses import dataclass, replace

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.vectors import cross, dot, perpendiculars, unit

# On an exact ellipse x²/a² + y²/b² = 1, so the depth term's three parts cannot be told apart.
_DEPTH_RIDGE = 0.025
_INVERSE_CONSTRAINT = np.array([[0, 0, 0.5], [0, -1, 0], [0.5, 0, 0]])


@dataclass(frozen=True)
class RingStack:
    """``skeleton`` (r + 2, 3) is a pole, the centres of r rings, and the other pole."""

    skeleton: Floats
    normals: Floats
    """(r, 3), pointing along the skeleton."""
    major_axes: Floats
    """(r, 3), unit vectors."""
    semi_axes: Floats
    """(r, 2): major, then minor."""
    depths: Floats
    """(r, 3): b0, b1, b2 in z = b0 + b1·x² + b2·y², with x along the major axis from the centre."""

    @property
    def sections(self) -> Floats:
        """The skeleton's steps, (r + 1, 3)."""
        return np.diff(self.skeleton, axis=0)

    @property
    def twists(self) -> Floats:
        """Each major axis's angle in its plane, within ±π/2 of where X goes as Z tilts there."""
        x, y = perpendiculars(self.normals)
        angles = np.arctan2(dot(self.major_axes, y), dot(self.major_axes, x))
        return (angles + np.pi / 2) % np.pi - np.pi / 2

    def every(self, step: int) -> "RingStack":
        """The stack whose sections each span ``step`` of these."""
        skeleton, kept = self.skeleton[::step], slice(step - 1, None, step)
        rings = (self.major_axes[kept], self.semi_axes[kept], self.depths[kept])
        return RingStack(skeleton, _along(skeleton, self.normals[kept]), *rings)

    def pose(self) -> Floats:
        """The rotation that puts the first section on Z and the far pole in the XZ plane."""
        z = unit(self.sections[0])
        span = self.skeleton[-1] - self.skeleton[0]
        # A straight stack has no lean to go by, and takes its widest ring's axis instead.
        widest = self.major_axes[self.semi_axes[:, 0].argmax()]
        y = unit(cross(z, unit(span) + 1e-9 * widest))
        return np.array([cross(y, z), y, z])

    def posed(self) -> "RingStack":
        """The stack in that pose, with its first pole at the origin."""
        turn = self.pose().T
        return replace(
            self,
            skeleton=(self.skeleton - self.skeleton[0]) @ turn,
            normals=self.normals @ turn,
            major_axes=self.major_axes @ turn,
        )

    @classmethod
    def assemble(
        cls, sections: Floats, normals: Floats, twists: Floats, semi_axes: Floats, depths: Floats
    ) -> "RingStack":
        """A stack from its descriptors, starting at the origin."""
        x, y = perpendiculars(normals)
        major_axes = np.cos(twists)[:, None] * x + np.sin(twists)[:, None] * y
        skeleton = np.vstack([np.zeros(3), np.cumsum(sections, axis=0)])
        return cls(skeleton, _along(skeleton, normals), major_axes, semi_axes, depths)


def fit_rings(poles: Floats, points: Floats, weights: Floats) -> RingStack:
    """Fit a plane, an ellipse and a depth term to each ring of ``points`` (r, n, 3).

    ``weights`` (r, n) may be zero, to pad rings of different lengths.
    """
    weights = weights / weights.sum(axis=1, keepdims=True)
    means = weights[:, None] @ points
    centred = points - means
    spreads, axes = np.linalg.eigh(_moments(centred, weights))
    if not (spreads[:, 1] > 1e-10 * spreads[:, 2]).all():
        raise NeuromorphError("it is degenerate: a ring around it has no width")
    plane, scales = axes[:, :, 1:], np.sqrt(spreads[:, None, 1:])
    # The fit is the same under any stretch of the plane, and best conditioned when round.
    centres, shapes = _fit_ellipses(centred @ plane / scales, weights)
    squares, directions = np.linalg.eigh(shapes * scales * scales.mT)
    semi_axes, in_space = np.sqrt(squares[:, ::-1]), plane @ directions[:, :, ::-1]
    offsets = (centres[:, None] * scales) @ plane.mT
    skeleton = np.vstack([poles[0], (means + offsets)[:, 0], poles[1]])
    normals = _along(skeleton, axes[:, :, 0])
    local = (centred - offsets) @ np.concatenate([in_space, normals[:, :, None]], axis=2)
    depths = _fit_depths(local, weights, semi_axes)
    return RingStack(skeleton, normals, in_space[:, :, 0], semi_axes, depths)


def to_angles(vectors: Floats) -> tuple[Floats, Floats]:
    """The azimuth and elevation of vectors (n, 3)."""
    x, y, z = vectors.T
    return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))


def from_angles(azimuths: Floats, elevations: Floats) -> Floats:
    """Unit vectors (n, 3) at these angles."""
    flat = np.cos(elevations)
    return np.stack([flat * np.cos(azimuths), flat * np.sin(azimuths), np.sin(elevations)], axis=-1)


def _fit_ellipses(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Halíř and Flusser's direct least squares, on all rings (r, n, 2) at once.

    Returns centres (r, 2) and shapes S (r, 2, 2), where the ellipse is xᵀS⁻¹x = 1.
    """
    x, y = points[..., 0], points[..., 1]
    scatter = _moments(np.stack([x * x, x * y, y * y, x, y, np.ones_like(x)], axis=-1), weights)
    to_linear = -np.linalg.solve(scatter[:, 3:, 3:], scatter[:, 3:, :3])
    reduced = _INVERSE_CONSTRAINT @ (scatter[:, :3, :3] + scatter[:, :3, 3:] @ to_linear)
    conics = np.linalg.eig(reduced)[1].real
    elliptic = (4 * conics[:, 0] * conics[:, 2] - conics[:, 1] ** 2).argmax(axis=1)
    quadratic = conics[np.arange(len(conics)), :, elliptic]
    linear = (to_linear @ quadratic[:, :, None])[:, :, 0]
    inverse = np.linalg.inv((quadratic[:, [0, 1, 1, 2]] * (1, 0.5, 0.5, 1)).reshape(-1, 2, 2))
    centres = -(inverse @ linear[:, :2, None])[:, :, 0] / 2
    shapes = inverse * -(linear[:, 2] + dot(linear[:, :2], centres) / 2)[:, None, None]
    if not ((shapes[:, 0, 0] > 0) & (np.linalg.det(shapes) > 0)).all():
        raise NeuromorphError("it is degenerate: no ellipse fits a ring around it")
    return centres, shapes


def _fit_depths(local: Floats, weights: Floats, semi_axes: Floats) -> Floats:
    squares = (local[..., :2] / semi_axes[:, None]) ** 2
    means = weights[:, None] @ squares
    moments = _moments(np.concatenate([squares - means, local[..., 2:]], axis=2), weights)
    slopes = np.linalg.solve(moments[:, :2, :2] + _DEPTH_RIDGE, moments[:, :2, 2:])
    return np.hstack([-(means @ slopes)[:, 0], slopes[:, :, 0] / semi_axes**2])


def _moments(values: Floats, weights: Floats) -> Floats:
    return (values * weights[:, :, None]).mT @ values


def _along(skeleton: Floats, normals: Floats) -> Floats:
    return normals * np.where(dot(normals, skeleton[2:] - skeleton[:-2]) < 0, -1.0, 1.0)[:, None]
