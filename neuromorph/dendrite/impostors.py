"""What stands out of a dendrite and is no spine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from neuromorph.arrays import Floats, Mask
from neuromorph.dendrite.cuts import Cut
from neuromorph.dendrite.shaft import STATION, Shaft
from neuromorph.dendrite.stretch import Stretch
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.vectors import cross, dot, norms, unit
from neuromorph.parameters import SpineSearchParameters
from neuromorph.spine.flaws import BRANCHED

HEAD = 1.3
"""A head is at least this many times as thick as its neck."""
_BAND = 0.12  # µm. Girth is the area in such a band of height, over the band.
_ROUGH = 1.3  # What a rough surface adds to a girth.
_ALONG = np.cos(np.radians(35))
_IN_LINE = 0.9  # The distance between two tips, over the way through their feet.
_FLAT = np.cos(np.radians(8))
_ON_PLANE = 0.03  # µm
_TRIED = 60  # Faces, for the plane that each lies in.
_SLIVER = 0.25  # Of its area in one plane: it is a flange of the last section.
_SLENDER = 5.0  # A rod's length over its width.
_END = 1.5  # Radii from the end of a shaft.
_OFF_SHAFT = 1.0  # µm beyond twice its radius.


class Stations:
    """All the shafts' points in one list, with their ``radii``, and which are near a free end."""

    def __init__(self, shafts: Sequence[Shaft], start_free: Sequence[bool]) -> None:
        self.points = np.vstack([shaft.points for shaft in shafts])
        self.radii = np.concatenate([np.median(shaft.radii, axis=1) for shaft in shafts])
        self.outward = np.vstack(list(map(_outward_at_ends, shafts, start_free)))
        """The direction out of the end, or zero."""
        self._index = KDTree(self.points)

    def nearest(self, point: Floats) -> int:
        """The number of the station."""
        return int(self._index.query(point)[1])


@dataclass(frozen=True)
class Stalk:
    """What is asked of a protrusion's shape."""

    cut: Cut

    @cached_property
    def diameters(self) -> Floats:
        """Of the circle with its girth, band by band from the base up."""
        mesh, height = self.cut.mesh, float(self.cut.heights.max())
        corners = np.sort(self.cut.heights[mesh.faces], axis=1)
        levels = np.linspace(0, height, max(round(height / _BAND), 2) + 1)[:, None]
        shares = (levels - corners[:, 0]) / (corners[:, 2] - corners[:, 0] + 1e-9)
        return np.diff(shares.clip(0, 1) @ mesh.areas) / (np.pi * levels[1, 0])

    @property
    def has_head(self) -> bool:
        """Whether it widens again."""
        return bool((self.diameters > HEAD * np.minimum.accumulate(self.diameters)).any())

    @property
    def is_cut_off(self) -> bool:
        """Whether it is open, or ends in a plane of half its section."""
        is_open = (self.cut.mesh.twins < 0).sum() > len(self.cut.rim)
        end = plane_area(self.cut.mesh, unit(self.cut.mesh.centre_of() - self.cut.base))
        return bool(is_open or end > np.pi * np.median(self.diameters) ** 2 / 8)


def plane_area(mesh: HalfEdgeMesh, facing: Floats | None = None) -> float:
    """Of a surface's largest plane face, or the largest that is ``facing`` about this way."""
    normals = unit(mesh.vector_areas)
    marks = (np.arange(_TRIED) + 0.5) / _TRIED * mesh.areas.sum()
    tried = np.searchsorted(np.cumsum(mesh.areas), marks)
    if facing is not None:
        tried = tried[np.abs(normals[tried] @ facing) > _ALONG]
    offsets = normals[tried] @ mesh.centroids.T - dot(normals, mesh.centroids)[tried, None]
    in_plane = (normals[tried] @ normals.T > _FLAT) & (np.abs(offsets) < _ON_PLANE)
    return float((in_plane @ mesh.areas).max(initial=0))


def is_spine(cut: Cut, stations: Stations, stretch: Stretch, rules: SpineSearchParameters) -> bool:
    """It is not too long, the blur's ridge, the shaft's end, or the stump of a branch."""
    vertices, stalk = cut.mesh.vertices, Stalk(cut)
    span = norms(vertices - cut.tip).max()
    if max(span, cut.heights.max() / 1.2) > rules.max_length:
        return False
    if not stands_on_shaft(cut.base, cut.mesh.centre_of(), stations, stretch):
        return False
    station, heading = stations.nearest(cut.base), unit(cut.mesh.centre_of() - cut.base)
    if norms(cut.base - stations.points[station]) < stations.radii[station] / 3:
        return False  # Its cut runs right round the shaft.
    if (outward := stations.outward[station]).any():
        is_sliver = plane_area(cut.mesh) > _SLIVER * cut.mesh.areas.sum()
        if is_sliver or (not stalk.has_head and (heading @ outward > 0 or stalk.is_cut_off)):
            return False
    if BRANCHED in cut.doubts and _passes_by(cut, rules):
        return False
    is_thick = np.median(stalk.diameters) > _ROUGH * rules.min_shaft_diameter
    if is_thick and not stalk.has_head:
        bears_spines = BRANCHED in cut.doubts
        return bears_spines or not (span > rules.min_branch_length or stalk.is_cut_off)
    return True


def may_be_a_branch(cut: Cut, rules: SpineSearchParameters) -> bool:
    """Whether it is long for a spine, and has no thin neck."""
    is_long = norms(cut.tip - cut.base) > rules.long_spine
    return bool(is_long and Stalk(cut).diameters[:-2].min() > _ROUGH * rules.min_shaft_diameter)


def _passes_by(cut: Cut, rules: SpineSearchParameters) -> bool:
    """Whether it is a rod that touches the shaft near its middle."""
    places = (cut.mesh.vertices - cut.base) @ cut.mesh.principal_axes
    _, width, length = np.ptp(places, axis=0)
    is_rod = length > max(rules.min_branch_length, _SLENDER * width)
    return bool(is_rod and min(places[:, 2].max(), -places[:, 2].min()) > length / 4)


def stands_on_shaft(base: Floats, centre: Floats, stations: Stations, stretch: Stretch) -> bool:
    """Whether a body leaves the side of a shaft: not the soma, a cut end or the blur's ridge."""
    station, heading = stations.nearest(base), unit(centre - base)
    if norms(base - stations.points[station]) > 2 * stations.radii[station] + _OFF_SHAFT:
        return False
    is_ridge = stretch.factor > 1 and abs(heading @ stretch.axis) > _ALONG
    return not (is_ridge or heading @ stations.outward[station] > _ALONG)


def are_axons(cuts: Sequence[Cut], stations: Stations, rules: SpineSearchParameters) -> Mask:
    """An axon that grazes the shaft leaves two headless stalks in a line that misses its axis."""
    found = np.zeros(len(cuts), bool)
    bases = np.array([cut.base for cut in cuts]).reshape(-1, 3)
    for first, second in KDTree(bases).query_pairs(rules.min_branch_length):
        way = np.array([cuts[first].tip, bases[first], bases[second], cuts[second].tip])
        chord, middle = way[3] - way[0], way[1:3].mean(axis=0)
        if norms(chord) < max(
            _IN_LINE * norms(np.diff(way, axis=0)).sum(), rules.min_branch_length
        ):
            continue
        station = stations.nearest(middle)
        miss = norms(cross(stations.points[station] - middle, unit(chord)))
        if norms(chord) > rules.max_length or miss > stations.radii[station] / 2:
            has_head = Stalk(cuts[first]).has_head or Stalk(cuts[second]).has_head
            found[[first, second]] |= not has_head
    return found


def _outward_at_ends(shaft: Shaft, starts_free: bool) -> Floats:
    points, outward = shaft.points, np.zeros_like(shaft.points)
    count = min(round(_END * float(np.median(shaft.radii)) / STATION) + 1, len(points) // 3 + 1)
    if starts_free:
        outward[:count] = unit(points[0] - points[count])
    outward[-count:] = unit(points[-1] - points[-1 - count])
    return outward
