"""Merge a surface's faces into ever larger patches, sharp ridges last.

Whatever a closed ridge surrounds, such as the lid on a cut, turns up as one of the patches.
Coplanar faces start as one facet, so that subdividing a mesh changes nothing.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.compiled import compiled
from neuromorph.geometry.halfedges import HalfEdgeMesh, following, root_of
from neuromorph.geometry.vectors import norms, unit

_COPLANAR = 0.02  # Radians.
_FOLDED = 2.6  # Past this angle a ridge cannot be told from a valley, and counts as a ridge.
_BLUNT, _SHARP = 0.5, 1.3
# The columns of a patch's sums: four along its rim, and the rest over its area.
_RIM, _BEND, _SHARP_RIM, _GRAIN_BEYOND, _AREA, _GRAIN, _VECTOR, _MOMENT = 0, 1, 2, 3, 4, 5, 6, 9


@dataclass(frozen=True)
class Patches:
    """A row for each patch, from single facets to the whole surface."""

    areas: Floats
    centres: Floats
    normals: Floats
    flatness: Floats
    """Its projected area over its area."""
    roundness: Floats
    """Its area over that of a circle with a rim as long."""
    sharpness: Floats
    """The share of its rim that is a sharp ridge."""
    grain: Floats
    """The mean of its faces' ``face_grains``."""
    grain_beyond: Floats
    """The same across its rim."""
    face_grains: Floats
    """For each face: the log of its facet's perimeter over the median facet's."""
    _spans: Ints
    _next_face: Ints

    def faces_of(self, patch: int) -> Mask:
        """Which faces a patch holds."""
        return _listed(self._spans[patch, 0], self._spans[patch, 1], self._next_face)


def merge_patches(mesh: HalfEdgeMesh) -> Patches:
    """Every patch that the merging passes through."""
    lengths, bends = _ridges(mesh.vertices, mesh.faces.ravel(), mesh.vector_areas, mesh.twins)
    sums: Floats = np.zeros((len(mesh.faces), _MOMENT + 3))
    sums[:, _AREA] = mesh.areas + 1e-12 * mesh.areas.mean()
    sums[:, _VECTOR:_MOMENT] = mesh.vector_areas
    sums[:, _MOMENT:] = mesh.centroids * sums[:, _AREA, None]
    sums, spans, next_face, face_grains = _merge(sums, mesh.twins, lengths, bends)
    areas, rims = sums[:, _AREA], np.maximum(sums[:, _RIM], 1e-9)
    return Patches(
        areas=areas,
        centres=sums[:, _MOMENT:] / areas[:, None],
        normals=unit(sums[:, _VECTOR:_MOMENT]),
        flatness=norms(sums[:, _VECTOR:_MOMENT]) / areas,
        roundness=4 * np.pi * areas / rims**2,
        sharpness=sums[:, _SHARP_RIM] / rims,
        grain=sums[:, _GRAIN] / areas,
        grain_beyond=sums[:, _GRAIN_BEYOND] / rims,
        face_grains=face_grains,
        _spans=spans,
        _next_face=next_face,
    )


@compiled
def _ridges(vertices: Floats, starts: Ints, normals: Floats, twins: Ints) -> tuple[Floats, Floats]:
    """Each half-edge's length, and the angle by which the surface bends away across it."""
    lengths, bends = np.zeros(len(starts)), np.zeros(len(starts))
    for edge in range(len(starts)):
        if twins[edge] > edge:
            p, q = vertices[starts[edge]], vertices[starts[following(edge)]]
            m, n = normals[edge // 3], normals[twins[edge] // 3]
            x, y, z = q[0] - p[0], q[1] - p[1], q[2] - p[2]
            length = np.sqrt(x * x + y * y + z * z) + 1e-12
            sine = x * (m[1] * n[2] - m[2] * n[1]) + y * (m[2] * n[0] - m[0] * n[2])
            sine += z * (m[0] * n[1] - m[1] * n[0])
            bend = np.arctan2(sine / length, m[0] * n[0] + m[1] * n[1] + m[2] * n[2])
            lengths[edge] = lengths[twins[edge]] = length
            bends[edge] = bends[twins[edge]] = -bend if bend < -_FOLDED else bend
    return lengths, bends


@compiled
def _merge(
    sums: Floats, twins: Ints, lengths: Floats, bends: Floats
) -> tuple[Floats, Ints, Ints, Floats]:
    """Average-linkage clustering.

    A patch goes by its root face, and chains its borders and faces.
    """
    count = len(sums)
    parents, next_face, last_face = np.arange(count), np.full(count, -1), np.arange(count)
    borders = np.zeros((len(twins), _AREA))
    next_border, last_border = np.arange(1, len(twins) + 1), np.arange(2, len(twins), 3)
    next_border[last_border] = -1
    for edge in range(len(twins)):
        sharp = min(max((bends[edge] - _BLUNT) / (_SHARP - _BLUNT), 0.0), 1.0)
        borders[edge, _RIM] = lengths[edge]
        borders[edge, _BEND] = lengths[edge] * max(bends[edge], -1.0)
        borders[edge, _SHARP_RIM] = lengths[edge] * sharp
    chains = (parents, next_face, last_face, next_border, last_border)
    for edge in range(len(twins)):
        if twins[edge] > edge and abs(bends[edge]) < _COPLANAR:
            _join(root_of(parents, edge // 3), root_of(parents, twins[edge] // 3), sums, chains)

    facets, slots = [face for face in range(count) if parents[face] == face], np.full(count, -1)
    for facet in facets:
        _tidy_borders(facet, twins, borders, sums, slots, chains)
    grains = np.log(sums[:, _RIM] + 1e-12)
    typical = np.median(grains[np.array(facets)])
    for facet in facets:
        sums[facet, _GRAIN] = sums[facet, _AREA] * (grains[facet] - typical)
    for edge in range(len(twins)):
        beyond = grains[root_of(parents, twins[edge] // 3)] - typical
        borders[edge, _GRAIN_BEYOND] = borders[edge, _RIM] * beyond

    face_grains = np.array([grains[root_of(parents, face)] - typical for face in range(count)])
    found, spans, total = (
        np.empty((2 * len(facets), sums.shape[1])),
        np.empty((2 * len(facets), 2), np.int64),
        0,
    )
    recorded = np.zeros(count, np.bool_)
    queue = [(0.0, facet) for facet in facets]
    while queue:
        _, patch = heapq.heappop(queue)
        if parents[patch] != patch:
            continue
        _tidy_borders(patch, twins, borders, sums, slots, chains)
        if not recorded[patch]:
            found[total], spans[total], recorded[patch] = (
                sums[patch],
                (patch, last_face[patch]),
                True,
            )
            total += 1
        cost, neighbour = _cheapest_neighbour(patch, twins, borders, sums, chains)
        if neighbour >= 0 and (not queue or cost <= queue[0][0]):
            _join(patch, neighbour, sums, chains)
            recorded[patch], cost = False, 0.0
        if neighbour >= 0:
            heapq.heappush(queue, (cost, patch))
    return found[:total], spans[:total], next_face, face_grains


@compiled
def _join(patch: int, other: int, sums: Floats, chains: tuple[Ints, ...]) -> None:
    parents, next_face, last_face, next_border, last_border = chains
    if patch != other:
        parents[other] = patch
        for column in range(sums.shape[1]):
            sums[patch, column] += sums[other, column]
        next_face[last_face[patch]], last_face[patch] = other, last_face[other]
        next_border[last_border[patch]], last_border[patch] = 3 * other, last_border[other]


@compiled
def _tidy_borders(
    patch: int, twins: Ints, borders: Floats, sums: Floats, slots: Ints, chains: tuple[Ints, ...]
) -> None:
    """Leave one border for each neighbour, and add up the rim. The chain's head always stays."""
    parents, _, _, next_border, last_border = chains
    sums[patch, :_AREA] = 0.0
    edge = kept = 3 * patch
    while edge >= 0:
        after = next_border[edge]
        neighbour = patch if twins[edge] < 0 else root_of(parents, twins[edge] // 3)
        if neighbour != patch:
            for column in range(_AREA):
                sums[patch, column] += borders[edge, column]
            if slots[neighbour] >= 0:
                for column in range(_AREA):
                    borders[slots[neighbour], column] += borders[edge, column]
            else:
                slots[neighbour] = next_border[kept] = edge
                kept = edge
        edge = after
    next_border[kept], last_border[patch] = -1, kept
    edge = 3 * patch
    while edge >= 0:
        slots[root_of(parents, twins[edge] // 3)] = -1
        edge = next_border[edge]


@compiled
def _cheapest_neighbour(
    patch: int, twins: Ints, borders: Floats, sums: Floats, chains: tuple[Ints, ...]
) -> tuple[float, int]:
    """Valleys go before ridges, small patches before large, and like grain before unlike."""
    parents, _, _, next_border, _ = chains
    least, cheapest, edge, area = np.inf, -1, 3 * patch, sums[patch, _AREA]
    while edge >= 0:
        other = patch if twins[edge] < 0 else root_of(parents, twins[edge] // 3)
        if other != patch:
            other_area = sums[other, _AREA]
            unlike = abs(sums[patch, _GRAIN] / area - sums[other, _GRAIN] / other_area)
            size = np.sqrt(np.sqrt(area * other_area / (area + other_area)))
            cost = (borders[edge, _BEND] / borders[edge, _RIM] + 1.2 + 0.5 * unlike) * size
            if cost < least:
                least, cheapest = cost, other
        edge = next_border[edge]
    return least, cheapest


@compiled
def _listed(first: int, last: int, next_face: Ints) -> Mask:
    members = np.zeros(len(next_face), np.bool_)
    while first != last:
        members[first], first = True, next_face[first]
    members[last] = True
    return members
