"""From a dendrite's surface to its centreline, and its spines as they are cut off."""

from dataclasses import dataclass

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints
from neuromorph.dendrite.balls import SPACING, Balls, inner_balls, link_balls
from neuromorph.dendrite.centreline import Centreline, join_shafts
from neuromorph.dendrite.courses import NOWHERE, trace_courses
from neuromorph.dendrite.cuts import FUSED, Cut, cut_out
from neuromorph.dendrite.doubts import coarseness, doubts_on_cut, doubts_on_shaft, shortness
from neuromorph.dendrite.found import FoundSpine, as_found
from neuromorph.dendrite.impostors import Stations, are_axons, is_spine, stands_on_shaft
from neuromorph.dendrite.pieces import are_enclosed, place_heads, split_pieces
from neuromorph.dendrite.protrusions import Protrusions, find_protrusions
from neuromorph.dendrite.shaft import STATION, Shaft, trace_shaft
from neuromorph.dendrite.stretch import Stretch, are_round, find_stretch
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.rays import RayCaster, spread_directions
from neuromorph.geometry.sampling import Faces
from neuromorph.geometry.topology import face_pieces, weld_seams
from neuromorph.geometry.validity import check_surface, extent
from neuromorph.geometry.vectors import norms
from neuromorph.parameters import Parameters, SpineSearchParameters
from neuromorph.spine.flaws import BRANCHED
from neuromorph.units import Scale, check_size
from neuromorph.verdict import Verdict

PLAUSIBLE_DENDRITE_SIZE = (1.0, 3000.0)
MAX_AREA = 200_000
"""In µm²: several times that of a human pyramidal cell."""
_GAP = 0.75 * STATION  # The farthest that the wall lies from where a ray met it.
_SPINE_STRETCH = 2.0  # Blur leaves a spine about as deep as its shaft, at half the width.
_FOOT = 0.4  # µm
_NO_SHAFT = "it encloses no shaft: it is flat, or too torn. Export a closed surface"


@dataclass(frozen=True)
class Search:
    """The ``surface`` in µm, and for each face the number of its spine, or −1.

    The ``measures`` have no count or density if the mesh is too coarse for them.
    """

    surface: Trimesh
    spine_of_face: Ints
    centreline: Centreline
    spines: list[FoundSpine]
    stretch: Stretch
    is_sharp: bool
    measures: dict[str, float]
    verdict: Verdict


@dataclass(frozen=True)
class _Traced:
    """In the space where the shaft is round."""

    stretch: Stretch
    shafts: list[Shaft]
    centreline: Centreline
    stations: Stations
    wall: Ints
    soma: tuple[Floats, float] | None
    has_second_soma: bool


def search_dendrite(mesh: Trimesh, parameters: Parameters, scale: Scale = 1.0) -> Search:
    """``scale`` is µm per unit of the mesh."""
    rules = parameters.spine_search
    vertices, faces = np.asarray(mesh.vertices) * scale, np.asarray(mesh.faces)
    check_surface(vertices, faces)
    check_size("the dendrite's extent", extent(vertices), PLAUSIBLE_DENDRITE_SIZE, scale)
    surface = Trimesh(*weld_seams(vertices, faces), process=False)
    vertices, faces = np.asarray(surface.vertices), np.asarray(surface.faces)
    pieces = face_pieces(faces)
    outer = np.arange(len(faces))
    if pieces.any():
        outer = np.flatnonzero(~are_enclosed(vertices, faces, pieces, RayCaster(surface)))
    if len(outer) < len(faces):
        faces, pieces = faces[outer], pieces[outer]
    traced = _trace(vertices, faces, parameters)
    centreline, stretch = traced.centreline, traced.stretch
    if not centreline.length:
        raise NeuromorphError(_NO_SHAFT)
    cuts, rest = _cut_spines(stretch.undone(vertices), faces, pieces, traced, parameters)
    coarse = coarseness(vertices, faces, rules)
    doubts = [
        coarse,
        *doubts_on_shaft(traced.shafts, centreline, rest, traced.has_second_soma, rules),
    ]
    is_sharp = stretch.factor == 1 and are_round(traced.shafts)
    stations = [traced.stations.nearest(cut.base) for cut in cuts]
    # By place, so that the numbers do not depend on the order of the file.
    places = [(station, *cut.base) for station, cut in zip(stations, cuts, strict=True)]
    labels, spines = np.full(len(surface.faces), -1, np.int32), []
    for number, index in enumerate(sorted(range(len(cuts)), key=places.__getitem__)):
        cut = cuts[index]
        cut.doubts += doubts_on_cut(cut, any(doubts), rules)
        labels[outer[cut.source_faces]] = number
        spines.append(as_found(cut, stretch, centreline, stations[index], is_sharp))
    measures = {
        "length": centreline.length,
        **({} if coarse else {"spines": len(spines), "density": len(spines) / centreline.length}),
        "shaft_diameter": float(np.median(centreline.diameters)),
        "branches": len(traced.shafts),
        "stretch": stretch.factor,
        **({"soma_radius": centreline.soma[1]} if centreline.soma else {}),
    }
    verdict = Verdict.from_doubts([*doubts, shortness(centreline)])
    return Search(surface, labels, centreline, spines, stretch, is_sharp, measures, verdict)


def _trace(vertices: Floats, faces: Ints, parameters: Parameters) -> _Traced:
    rules = parameters.spine_search
    caster, normals, balls = _fill(vertices, faces)
    stretch = find_stretch(normals, balls, caster, rules.min_stretch)
    if stretch.factor > 1:
        del caster
        vertices = stretch.undone(vertices)
        caster, _, balls = _fill(vertices, faces)
    somas = _somas(balls, parameters)
    courses = trace_courses(balls, link_balls(balls, caster), somas[0] if somas else None, rules)
    if not courses:
        raise NeuromorphError(
            "it is a soma with no dendrite. Give a mesh that has one, or use `soma cut`"
        )
    shafts = [trace_shaft(course.balls, caster, course.parent == NOWHERE) for course in courses]
    walls = [(shaft.wall, shaft.wall_points) for shaft in shafts]
    soma = (balls.centres[somas[0]], float(balls.radii[somas[0]])) if somas else None
    if soma:
        directions = spread_directions(round(4 * np.pi * (soma[1] / STATION) ** 2))
        hits = caster.hits(soma[0], directions)
        near = hits.distances < 2 * soma[1]
        walls.append((hits.faces[near], soma[0] + hits.distances[near, None] * directions[near]))
    wall = np.unique(np.concatenate([_nearest_corners(vertices, faces[f], p) for f, p in walls]))
    if not len(wall):
        raise NeuromorphError(_NO_SHAFT)
    leaving = [course.parent for course in courses]
    return _Traced(
        stretch,
        shafts,
        join_shafts(shafts, leaving, soma, stretch),
        Stations(shafts, [parent == NOWHERE for parent in leaving]),
        wall,
        soma,
        len(somas) > 1,
    )


def _fill(vertices: Floats, faces: Ints) -> tuple[RayCaster, Floats, Balls]:
    """A caster, normals spread by area, and the balls inside."""
    mesh = Trimesh(vertices, faces, process=False)
    measured = Faces(mesh)
    if measured.area > MAX_AREA:
        raise NeuromorphError(
            f"its area is {measured.area:,.0f} µm², past the limit of {MAX_AREA:,}. "
            "Check its unit, or crop it"
        )
    points = measured.sample(max(round(measured.area / SPACING**2), 500))
    del measured  # Before the caster is made, to spare memory.
    caster = RayCaster(mesh)
    balls = inner_balls(points, caster)
    if len(balls.radii) < 3:
        raise NeuromorphError(_NO_SHAFT)
    return caster, points.normals, balls


def _somas(balls: Balls, parameters: Parameters) -> list[int]:
    """The largest ball, if it is a soma's and not a thick trunk's; and then any second soma's."""
    limits, largest = parameters.soma_search, int(balls.radii.argmax())
    radius = balls.radii[largest]
    distances = norms(balls.centres - balls.centres[largest]) / radius
    around = balls.radii[(distances > 2.5) & (distances < 3.5)].max(initial=0)
    if radius < limits.min_radius or around > parameters.spine_search.neck_share * radius:
        return []
    others = np.where(distances > 3.5, balls.radii, 0)
    is_second = others.max() > max(limits.second_soma_share * radius, limits.min_radius)
    return [largest, int(others.argmax())] if is_second else [largest]


def _nearest_corners(vertices: Floats, faces: Ints, points: Floats) -> Ints:
    return faces[np.arange(len(faces)), norms(vertices[faces] - points[:, None]).argmin(axis=1)]


def protrusions_from(
    wall: Ints,
    vertices: Floats,
    faces: Ints,
    stretch: Stretch,
    foot: float,
    rules: SpineSearchParameters,
) -> Protrusions:
    """In the space where the shaft is round. A cut may move down by a ``foot``, in µm."""
    if stretch.factor > 1:  # The shaft is then a thin band, which a lower cut would run round.
        vertices = Stretch(stretch.axis, _SPINE_STRETCH).undone(vertices)
        foot = 0.0
    foot = min(foot, _FOOT)
    return find_protrusions(vertices, faces, wall, _GAP, foot, rules.flare, rules.min_length)


def _cut_spines(
    vertices: Floats, faces: Ints, pieces: Ints, traced: _Traced, parameters: Parameters
) -> tuple[list[Cut], float]:
    """The spines, and the area on the shafts that is neither a plain spine's nor the soma's."""
    rules, stations, stretch = parameters.spine_search, traced.stations, traced.stretch
    foot = float(np.median(stations.radii))
    found = protrusions_from(traced.wall, vertices, faces, stretch, foot, rules)
    cuts = [c for c in cut_out(vertices, faces, found) if is_spine(c, stations, stretch, rules)]
    cuts = [
        cut
        for cut, is_axon in zip(cuts, are_axons(cuts, stations, rules), strict=True)
        if not is_axon
    ]
    heights = found.heights[faces[:, 0]]
    if (is_loose := np.isinf(heights)).any():
        loose = list(split_pieces(vertices, faces, pieces, is_loose))
        shaft = vertices[np.isfinite(found.heights) & (found.owners < 0)]
        heads = place_heads(loose, cuts, shaft, rules)
        cuts += [h for h in heads if stands_on_shaft(h.base, h.mesh.centre_of(), stations, stretch)]
    is_rest = np.isfinite(heights)
    for cut in cuts:
        is_rest[cut.source_faces] = bool({BRANCHED, FUSED} & set(cut.doubts))
    if soma := traced.soma:
        is_rest &= (norms(vertices - soma[0]) > 2 * soma[1])[faces[:, 0]]
    return cuts, float(Faces(Trimesh(vertices, faces, process=False)).areas[is_rest].sum())
