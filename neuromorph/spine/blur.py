"""The direction in which a microscope drew a spine out, found from the spine's own shape."""

from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.lines import distances_along
from neuromorph.geometry.vectors import cross, norms, perpendiculars, unit
from neuromorph.spine.calipers import Calipers

_SAMPLED = np.linspace(0.05, 0.5, 9)  # Shares of the length.
_BELT = 1 / 3  # Of the area. A ball has a fifth along any axis.
_DRAWN_OUT = 1 / 3
_PATCHES = 150
_REWEIGHTINGS = 4
_COMPASS = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(16) * np.pi / 8])
_OBLONG = 1.05  # A head's breadth over its ball. Under this it is round, give or take a voxel.
_AGREEING = 1.12  # The ratio of two estimates of a thickness.
_FLATTEST = 0.45  # A head's thickness over its breadth.
_PARALLEL = 0.1  # A face within this sine of a direction lies along it.


@dataclass(frozen=True)
class Blur:
    """Its ``axis``, and by how much it draws the lower half of the spine out each way, in µm."""

    axis: Floats
    reach: float

    @property
    def flattening(self) -> Floats:
        """The matrix that projects points along the axis."""
        return np.eye(3) - np.outer(self.axis, self.axis)


def drawn_out_along(vector_areas: Floats) -> Floats | None:
    """A direction that these faces hardly face, if any. With no base, a rod's axis is one too."""
    facing, directions = np.linalg.eigh(unit(vector_areas).T @ vector_areas)
    return directions[:, 0] if facing[0] < _DRAWN_OUT * facing[1] else None


def find_blur(
    mesh: HalfEdgeMesh, calipers: Calipers, line: Floats, radii: Floats, min_blur: float
) -> Blur | None:
    """There is one if the balls on this ``line`` up from the base have room to slide off it."""
    outward, patches = unit(mesh.centre_of() - line[0]), _patch_vector_areas(mesh)
    # Blur leaves a belt of faces parallel to its axis. A long neck's walls may outweigh that belt,
    # and a flat head's front may hide it: so ask the faces that look forward, and then all.
    areas, normals = norms(patches), unit(patches)
    axes = _most_parallel(normals, np.array([np.maximum(patches @ outward, 0), areas]))
    positions = distances_along(line)
    lower = np.searchsorted(positions, _SAMPLED * positions[-1])
    chords, middles = calipers.chords(line[lower], axes)
    chords[np.isinf(chords)] = 0
    widths, from_base = 2 * radii[lower, None], norms(line[lower, None] - line[0])
    # A spine that merely grows along the axis has room neither across its line nor behind its base.
    across = (chords - widths) * norms(cross(axes, outward))
    behind = chords - 2 * np.abs(middles) - np.maximum(widths, 2 * from_base)
    rooms = np.sort(np.maximum(across, behind), axis=0)[len(_SAMPLED) // 4]
    rooms *= areas @ (np.abs(normals @ axes.T) < 2 * _PARALLEL) > _BELT * areas.sum()
    heights = (mesh.vertices - line[0]) @ axes.T  # Blur spreads the base too, both ways.
    rooms *= np.minimum(heights.max(axis=0), -heights.min(axis=0)) > min_blur / 2
    best = int(rooms[1] > rooms[0] + min_blur)
    reach = float(np.median(chords[:, best] - widths[:, 0])) / 2
    return Blur(axes[best], reach) if rooms[best] > min_blur else None


def thickness_of_head(calipers: Calipers, centre: Floats, ball: float, blur: Blur) -> float:
    """A flattened head that is tilted into the blur holds a ``ball`` wider than it is thick.

    Blur changes neither an ellipsoid's outline nor the slope of the middles of its chords along
    the blur. Its depth is lost, but can be had in two ways: as its chord less the neck's blur,
    and as that of a round disc with this outline and slope. The ball stands unless both agree.
    """
    frame = np.array(perpendiculars(blur.axis))
    chords, middles = calipers.chords(centre + ball / 4 * _COMPASS @ frame, blur.axis[None])
    rises = 8 / ball * (middles[:, 0] @ _COMPASS) / len(_COMPASS)
    slope = float(np.hypot(*rises))
    level = cross(blur.axis, unit(rises @ frame))
    chord, breadth = calipers.chords(centre[None], np.array([blur.axis, level]))[0][0]
    if not np.isfinite([*chords[:, 0], chord, breadth]).all() or breadth < _OBLONG * ball:
        return ball
    shear = slope * ball**2
    of_disc = breadth**2 - shear**2 / (breadth**2 - ball**2)
    of_chord = max(chord - 2 * blur.reach, 0) ** 2 + slope * shear
    thinner, thicker = sorted(
        np.sqrt(max(np.linalg.eigvalsh([[ball**2, shear], [shear, depth]])[0], 0))
        for depth in (of_disc, of_chord)
    )
    return float(thicker) if _FLATTEST * breadth < thicker < _AGREEING * thinner else ball


def _most_parallel(normals: Floats, weights: Floats) -> Floats:
    """For each row of weights, the direction that most faces lie along, whatever the rest do."""
    reweighted = weights
    for _ in range(_REWEIGHTINGS):
        axes = np.linalg.eigh((normals.T * reweighted[:, None]) @ normals)[1][:, :, 0]
        reweighted = weights / ((axes @ normals.T) ** 2 + _PARALLEL**2)
    return axes


def _patch_vector_areas(mesh: HalfEdgeMesh) -> Floats:
    """Summed over small cubes, in which the steps of voxels cancel."""
    side = np.sqrt(mesh.areas.sum() / _PATCHES)
    cubes = np.floor((mesh.centroids - mesh.centre_of()) @ mesh.principal_axes / side + 0.37)
    patches = np.unique(cubes @ (1, 1e3, 1e6), return_inverse=True)[1]
    return np.column_stack([np.bincount(patches, axis) for axis in mesh.vector_areas.T])
