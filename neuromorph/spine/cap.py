"""Find the cap with which a spine was closed where it was cut from its dendrite."""

from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats, Mask
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.patches import Patches, merge_patches
from neuromorph.geometry.vectors import dot, norms, unit
from neuromorph.spine.blur import drawn_out_along

_AREA_SHARES = (0.003, 0.55)
_MIN_SHARPNESS = 0.25
_COARSE = 0.7  # A facet with twice the median perimeter.
_MIN_FLATNESS = 0.35
_END_ON = 0.7
_PLANE = 0.9995
_MAX_STRETCH = 6.0  # More would flatten the head of a long spine into a lens.
_HINT_WEIGHT = 3.0
_MAX_CANDIDATES = 300
_AT_END = 0.9  # Of the spine's extent.
_TALL_CAP = 4.0  # Its height over its width.
_FLAT_CUT = 0.25  # How far it strays from a plane, over its radius.


@dataclass(frozen=True)
class Cap:
    """The best candidate's ``faces`` and ``score``, and its ``lead`` over any facing the other way.

    A plane, or a patch that faces along the blur, may be where the image or the light ends.
    For those, ``rival`` is the best score elsewhere.
    """

    faces: Mask
    score: float
    lead: float
    rival: float
    is_plane: bool


def find_cap(mesh: HalfEdgeMesh, near: Floats | None = None) -> Cap | None:
    """The patch most like a cap: sharp-rimmed, flat, outermost, and in coarser facets than
    its sides.

    No one sign is needed, so a cap may be triangulated in any way. ``near`` is a hint.
    """
    origin, whitening = _whitening(mesh)
    round_mesh = HalfEdgeMesh((mesh.vertices - origin) @ whitening, mesh.faces)
    patches = merge_patches(round_mesh)
    shares = patches.areas / round_mesh.areas.sum()
    scores = (
        10 * patches.sharpness
        + 4 * patches.flatness
        + 3 * (patches.grain - patches.grain_beyond).clip(0, 2)
        + 0.7 * np.log(shares)
        - np.log(patches.roundness).clip(-4, 0)
    )
    scores += 5 * (discs := _are_discs(patches))
    sized = ((shares > _AREA_SHARES[0]) | discs) & (shares < _AREA_SHARES[1])
    candidates = np.flatnonzero(sized & (patches.sharpness > _MIN_SHARPNESS))
    candidates = candidates[np.argsort(-scores[candidates], kind="stable")[:_MAX_CANDIDATES]]
    if len(candidates) == 0:
        return None
    normals, centres = patches.normals[candidates], patches.centres[candidates]
    heights = normals @ round_mesh.vertices.T
    tops = heights.max(axis=1)
    depths = (tops - dot(centres, normals)) / np.maximum(tops - heights.min(axis=1), 1e-9)
    scores = merits = scores[candidates] - 3 * depths
    if near is not None:
        merits = scores - _HINT_WEIGHT * norms(centres - (near - origin) @ whitening)
    best = int(merits.argmax())
    lead = merits[best] - merits[normals @ normals[best] < 0].max(initial=-np.inf)
    faces = _with_its_pleats(round_mesh, patches, candidates[best])
    axis, facing = drawn_out_along(mesh.vector_areas), unit(mesh.vector_areas[faces].sum(axis=0))
    is_end_on = axis is not None and abs(axis @ facing) > _END_ON
    is_plane = bool(patches.flatness[candidates[best]] > _PLANE)
    elsewhere = (normals @ normals[best] < 0.5) & (is_end_on or is_plane)
    return Cap(
        faces, float(scores[best]), float(lead), scores[elsewhere].max(initial=-np.inf), is_plane
    )


def lies_at_an_end(mesh: HalfEdgeMesh, cap: Mask) -> bool:
    """Whether a patch can be a cut across the spine, and is not just part of its side."""
    facing, centre = mesh.vector_areas[cap].sum(axis=0), mesh.centre_of(cap)
    area = norms(facing)
    far = mesh.vertices[norms(mesh.vertices - centre).argmax()]
    reach = _AT_END * norms(mesh.vertices - far).max()
    corners = mesh.corners[:, cap].reshape(-1, 3)
    if (axis := drawn_out_along(mesh.vector_areas)) is not None:
        # Blur makes a spine taller than it is long, and then its cut is as tall as its side.
        is_tall = np.ptp(corners @ axis) ** 2 > _TALL_CAP * area
        return bool(is_tall or norms(corners - far).max() > reach)
    radius, heights = np.sqrt(area / np.pi), (mesh.centroids[cap] - centre) @ unit(facing)
    is_flat = np.average(heights**2, weights=mesh.areas[cap]) < (_FLAT_CUT * radius) ** 2
    return bool(is_flat and norms(centre - far) + radius > reach)


def _are_discs(patches: Patches) -> Mask:
    """Patches as flat as a plane cut, and rounder than any triangle or rectangle."""
    return (patches.flatness > _PLANE) & (patches.roundness > 0.8)


def _with_its_pleats(mesh: HalfEdgeMesh, patches: Patches, patch: int) -> Mask:
    """A cap on an uneven rim is pleated, and the best patch may be only one of its pleats."""
    faces, grain = patches.faces_of(patch), patches.grain[patch]
    if grain <= _COARSE or _are_discs(patches)[patch]:
        return faces
    whole = mesh.flood(faces, patches.face_grains > max(_COARSE, grain / 2))
    flatness = norms(mesh.vector_areas[whole].sum(axis=0)) / mesh.areas[whole].sum()
    return whole if flatness > _MIN_FLATNESS else faces


def _whitening(mesh: HalfEdgeMesh) -> tuple[Floats, Floats]:
    """A centre and a stretch that make the surface as wide one way as another.

    A confocal microscope draws a spine out along Z, until its top and bottom are sharp as a rim.
    """
    variances, axes = np.linalg.eigh(mesh.covariance)
    spreads = np.sqrt(np.maximum(variances, variances[-1] / _MAX_STRETCH**2))
    return mesh.centre_of(), (axes / spreads) @ axes.T
