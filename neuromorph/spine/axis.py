"""The centreline of a spine, from its base through its head to its tip."""

from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.interior import Interior, fill
from neuromorph.geometry.lines import distances_along
from neuromorph.geometry.vectors import dot, norms, unit
from neuromorph.parameters import SpineShapeParameters
from neuromorph.spine.blur import Blur, find_blur, thickness_of_head
from neuromorph.spine.calipers import Calipers
from neuromorph.spine.route import Routes, squared_gaps

_BALLS = 900  # In the first lattice, which is refined if it does not resolve the neck.
_REFINEMENTS = (1, 0.55, 0.3)
_FINE = 0.04  # µm. What this pitch does not resolve is a pinch in the mesh, and no neck.
_HEIGHT_DOUBT = 2 / 3  # Of the blur's reach.
_RESOLVED = 0.45  # The radius, in pitches, of a ball that is surely inside.


@dataclass(frozen=True)
class Axis:
    """The centreline of a spine: its ``points``, their ``positions`` along it and their ``radii``.

    ``head`` is one of the ``routes``' balls. It lies ``rise`` along the ``blur``, if there is one.
    """

    routes: Routes
    points: Floats
    positions: Floats
    radii: Floats
    head: int
    head_centre: Floats
    head_diameter: float
    head_position: float
    blur: Blur | None
    rise: float

    def seen(self, points: Floats) -> Floats:
        """Points without their place along the blur."""
        return points @ self.blur.flattening if self.blur else points


def trace_axis(
    mesh: HalfEdgeMesh, calipers: Calipers, base: Floats, tip: Floats, rules: SpineShapeParameters
) -> Axis:
    """From the base to the ``tip``, which is the end of the longest way over the surface."""
    routes, way = _resolved_routes(mesh, base, tip)
    interior = routes.interior
    line, radii = routes.centreline(way, tip)
    blur = (
        find_blur(mesh, calipers, line, radii, rules.min_blur) if rules.min_blur < np.inf else None
    )
    if blur is not None:  # The longest way ends at the top or the bottom of the blur.
        tip = _tip_of_outline(mesh, base, blur.axis)
        line, radii = routes.centreline(routes.to(interior.nearest(tip)), tip)
    flatten = np.eye(3) if blur is None else blur.flattening
    positions = distances_along(line @ flatten)
    head = _largest_in_far_half(interior, line @ flatten, positions, radii, flatten)
    centre, diameter = calipers.largest_ball(interior.centres[head], interior.pitch)
    position = _position_of(centre @ flatten, line @ flatten, positions)
    rise = 0.0
    if blur is not None:
        diameter = thickness_of_head(calipers, centre, diameter, blur)
        # Along the blur a ball has no place of its own, so the line climbs evenly to the head.
        rise = _least_rise(calipers, base, centre, diameter, blur)
        climbed = np.minimum(positions, max(position, positions[-1] - diameter / 2))
        heights = rise * climbed / max(position, interior.pitch)
        flat, positions = positions, distances_along(line @ flatten + np.outer(heights, blur.axis))
        position = float(np.interp(position, flat, positions))
    return Axis(routes, line, positions, radii, head, centre, diameter, position, blur, rise)


def _resolved_routes(mesh: HalfEdgeMesh, base: Floats, tip: Floats) -> tuple[Routes, Ints]:
    """On the coarsest lattice that has balls inside the spine all the way up to the head."""
    for refinement in _REFINEMENTS:
        interior = fill(mesh, refinement * np.cbrt(mesh.volume / _BALLS))
        routes = Routes(interior, base)
        way = routes.to(interior.nearest(tip))
        radii, half = interior.radii[way], len(way) // 2
        is_grazing = radii[2 : half + radii[half:].argmax()] < _RESOLVED * interior.pitch
        if interior.pitch < _FINE or not (is_grazing[1:] & is_grazing[:-1]).any():
            break
    return routes, way


def _tip_of_outline(mesh: HalfEdgeMesh, base: Floats, blur: Floats) -> Floats:
    offsets = mesh.centroids - base
    outline = offsets - np.outer(offsets @ blur, blur)
    reaches = norms(outline)
    weights = mesh.areas * (reaches / reaches.max()) ** 20
    outward = unit(weights @ outline)
    reach = ((mesh.vertices - base) @ outward).max()
    return base + reach * outward + np.average(offsets @ blur, weights=weights) * blur


def _least_rise(
    calipers: Calipers, base: Floats, head: Floats, diameter: float, blur: Blur
) -> float:
    """By how much both the top and the bottom of the blur climb from the base to the head.

    A bright head is drawn out further than its neck, and may lie anywhere in what it adds.
    """
    chord, middle = (each.item() for each in calipers.chords(head[None], blur.axis[None]))
    rise, reach = float((head - base) @ blur.axis) + middle, (chord - diameter) / 2
    rise = max(abs(rise) - abs(reach - blur.reach), 0)
    # What is left is in doubt, and doubt in either direction would add to the length.
    return float(np.sqrt(max(rise**2 - (_HEIGHT_DOUBT * reach) ** 2, 0)))


def _largest_in_far_half(
    interior: Interior, line: Floats, positions: Floats, radii: Floats, flatten: Floats
) -> int:
    """A ball is in the half whose points it is nearest."""
    is_far = positions >= positions[-1] / 2
    large = np.flatnonzero(interior.radii >= 0.8 * radii[is_far].max())
    owners = squared_gaps(interior.centres[large] @ flatten, line).argmin(axis=1)
    return int(large[np.argmax(interior.radii[large] * is_far[owners])])


def _position_of(point: Floats, line: Floats, positions: Floats) -> float:
    steps = np.diff(line, axis=0)
    shares = (dot(point - line[:-1], steps) / (dot(steps, steps) + 1e-300)).clip(0, 1)
    nearest = norms(line[:-1] + shares[:, None] * steps - point).argmin()
    return float(positions[nearest] + shares[nearest] * np.diff(positions)[nearest])
