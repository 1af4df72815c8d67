"""The course of each shaft and branch, as a chain of the balls inside it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from neuromorph.arrays import Ints
from neuromorph.dendrite.balls import Balls
from neuromorph.dendrite.impostors import HEAD
from neuromorph.dendrite.ways import Ways, chain_from
from neuromorph.geometry.lines import distances_along
from neuromorph.geometry.vectors import cross, norms, unit
from neuromorph.parameters import SpineSearchParameters

NOWHERE = -1
SOMA = -2
_TUBE = 1.5  # Radii from a course, within which another runs in the same shaft.
_SOMA_THICK = 0.4  # Of the soma's radius.
_SOMA_REACH = 2.2  # Radii of its largest ball. A course that ends nearer is a lobe of the soma.
_NARROWED = 0.25  # Of its radius: a thinner way ahead is a spine's neck after all.
_LONGEST_HEAD = 3.5  # Diameters.
_TURN = np.cos(np.radians(45))
_IN_LINE = np.cos(np.radians(30))
_AHEAD = 0.3  # The tangent of the cone in which a shaft may go on past a narrowing.


@dataclass(frozen=True)
class Course:
    """A chain of ``balls``. Its ``parent`` is an earlier course, ``SOMA`` or ``NOWHERE``."""

    balls: Balls
    parent: int


def trace_courses(
    balls: Balls, graph: csr_array, soma: int | None, rules: SpineSearchParameters
) -> list[Course]:
    """Each after the one that it leaves. ``soma`` is the ball at the soma's centre."""
    courses: list[Course] = []
    for rank, members in enumerate(_pieces(balls, graph, soma, rules)):
        own, links = balls[members], graph[members][:, members]
        if rank == 0 and soma is not None:
            root = int(np.searchsorted(members, soma))
            ways = Ways(own, links, root, float(own.radii[root]), rules)
            courses += _branches(ways, _in_soma(own, root), 0, rules)
            continue
        ways = _from_an_end(own, links, rules)
        found = _branches(ways, np.full(len(members), NOWHERE), len(courses), rules)
        if rank == 0 or _is_a_shaft(found[0].balls, courses, rules):
            courses += found
    return courses


def _pieces(
    balls: Balls, graph: csr_array, soma: int | None, rules: SpineSearchParameters
) -> Iterator[Ints]:
    """The linked balls that could be shaft: the soma's or the bulkiest first."""
    labels = connected_components(graph, directed=False)[1]
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    ends, centres = np.append(starts[1:], len(order)), balls.centres[order]
    spans = norms(np.maximum.reduceat(centres, starts) - np.minimum.reduceat(centres, starts))
    bulks = np.bincount(labels, balls.radii)
    if soma is not None:
        bulks[labels[soma]] = np.inf
    for rank, piece in enumerate(np.argsort(-bulks, kind="stable")):
        if rank == 0 or spans[piece] > rules.min_branch_length / 2:
            yield order[starts[piece] : ends[piece]]


def _in_soma(balls: Balls, centre: int) -> Ints:
    """``SOMA`` for each ball whose centre is in one that only a soma could hold."""
    radius, owners = balls.radii[centre], np.full(len(balls.radii), NOWHERE)
    near = np.flatnonzero(norms(balls.centres - balls.centres[centre]) < 3 * radius)
    thick = balls[near[balls.radii[near] > _SOMA_THICK * radius]]
    gaps, nearest = KDTree(thick.centres).query(balls.centres[near])
    is_within = norms(balls.centres[near] - balls.centres[centre]) < radius
    owners[near[is_within | (gaps < thick.radii[nearest])]] = SOMA
    return owners


def _from_an_end(balls: Balls, graph: csr_array, rules: SpineSearchParameters) -> Ways:
    # The largest ball may be a spine's head. The ball that halves the bulk cannot.
    largest = int(balls.radii.argmax())
    middle = Ways(balls, graph, largest, float(balls.radii[largest]), rules).middle()
    ways = Ways(balls, graph, middle, _radius_about(balls, middle), rules)
    for turn in range(2):
        chain = _straight_on(ways, chain_from(ways.along_shaft[1], ways.order[0]), rules)
        run = balls.centres[chain[-1]] - balls.centres[chain[0]]
        # From the end that is lower on the axis along which the two ends differ most.
        if turn == 0 or run[np.abs(run).argmax()] < 0:
            ways = Ways(balls, graph, chain[-1], _radius_near_end(balls[chain], rules), rules)
    return ways


def _radius_about(balls: Balls, ball: int) -> float:
    """Of the shaft, although this ball may be in a swelling."""
    return float(min(balls.radii[ball], np.quantile(balls.radii, 0.75)))


def _radius_near_end(chain: Balls, rules: SpineSearchParameters) -> float:
    """Of the shaft, over a stretch of which a spine or a swelling can only be part."""
    passed = distances_along(chain.centres)
    marks = np.linspace(max(passed[-1] - rules.max_length, 0), passed[-1], 21)
    return float(np.quantile(np.interp(marks, passed, chain.radii), 0.4))


def _branches(ways: Ways, owners: Ints, first: int, rules: SpineSearchParameters) -> list[Course]:
    """The bulkiest way from the root, and then each that leaves the shafts found so far."""
    bulks, following = ways.along_shaft
    forks = [b for b in ways.order[1:] if ways.shaft_radii[b] and following[ways.before[b]] != b]
    root, centres = ways.order[0], ways.balls.centres
    soma_reach = _SOMA_REACH * ways.balls.radii[root]
    courses: list[Course] = []
    for start in [root, *sorted(forks, key=lambda ball: -bulks[ball])]:
        chain = chain_from(following, start)
        if courses or owners[root] == SOMA:
            if sum(ways.steps[ball] for ball in chain) < rules.min_branch_length:
                continue
            chain = [ways.before[start], *chain]
            within = np.flatnonzero(owners[chain] != NOWHERE)
            if not len(within):
                continue
            chain = chain[within[-1] :]
            if not _is_a_branch(ways.balls[chain], rules):
                continue
            if owners[root] == SOMA and norms(centres[chain[-1]] - centres[root]) < soma_reach:
                continue
        parent = int(owners[chain[0]])
        own = ways.balls[_straight_on(ways, chain, rules)]
        if parent == SOMA:  # It starts where it leaves the soma's last ball, and not at its centre.
            step = own.centres[1] - own.centres[0]
            own.centres[0] += step * min(own.radii[0] / norms(step), 1)
            own.radii[0] = own.radii[1]
        courses.append(Course(own, parent))
        near = np.concatenate(ways.index.query_ball_point(own.centres, _TUBE * own.radii))
        owners[near[owners[near] == NOWHERE]] = first + len(courses) - 1
    return courses


def _straight_on(ways: Ways, chain: list[int], rules: SpineSearchParameters) -> list[int]:
    """The chain, ending in whatever lies dead ahead near its end, and not in a spine to the side.

    What lies ahead is shaft even past a narrowing.
    """
    chain = _out_of_any_spine(ways.balls, chain, rules)
    line, radius = ways.balls.centres[chain], _radius_near_end(ways.balls[chain], rules)
    passed = distances_along(line)
    for back in passed[-1] - radius - np.array([2, 1, 0]) * rules.min_branch_length / 2:
        behind, apex = line[np.searchsorted(passed, [back - rules.min_branch_length, back])]
        heading = unit(apex - behind)
        near = np.array(ways.index.query_ball_point(apex, rules.max_length), int)
        offsets = ways.balls.centres[near] - apex
        ahead, aside = offsets @ heading, norms(cross(offsets, heading))
        in_cone = (ahead > -radius) & (aside < radius + _AHEAD * ahead)
        in_cone &= ways.balls.radii[near] > _NARROWED * radius
        is_far = in_cone & (ahead > (line[-1] - apex) @ heading + 2 * radius)
        ends = near[is_far][np.argsort(-ahead[is_far])]
        longer = _continued(chain, ends, set(near[in_cone].tolist()), ways.before)
        if longer and _out_of_any_spine(ways.balls, longer, rules) == longer:
            return longer
    return chain


def _out_of_any_spine(balls: Balls, chain: list[int], rules: SpineSearchParameters) -> list[int]:
    """The chain, less a tail that turns off sharply and ends in a head."""
    line = balls.centres[chain]
    passed = distances_along(line)
    forks = np.flatnonzero(passed > max(passed[-1] - rules.max_length, rules.min_branch_length))[
        :-1
    ]
    if not len(forks):
        return chain
    behind = line[np.searchsorted(passed, passed[forks] - rules.min_branch_length)]
    # The fork is the corner of the triangle with the least straight way round it.
    ways_round = (
        norms(line[forks] - behind) + norms(line[-1] - line[forks]) - norms(line[-1] - behind)
    )
    fork = int(forks[ways_round.argmax()])
    turn = unit(line[fork] - behind[ways_round.argmax()]) @ unit(line[-1] - line[fork])
    is_short = norms(line[-1] - line[fork]) < rules.long_spine + balls.radii[chain[fork]]
    is_spine = turn < _TURN and is_short and _has_head(balls[chain[fork:]])
    return chain[: fork + 1] if is_spine else chain


def _has_head(chain: Balls) -> bool:
    """Whether it widens again past a neck, into something that is not itself a tube."""
    radii, passed = median_filter(chain.radii, 3), distances_along(chain.centres)
    wider = np.flatnonzero(radii > HEAD * np.minimum.accumulate(np.minimum(radii, chain.radii)))
    return bool(len(wider) and np.ptp(passed[wider]) < _LONGEST_HEAD * 2 * radii[wider].max())


def _continued(chain: list[int], ends: Ints, allowed: set[int], before: Ints) -> list[int]:
    """The chain, turning off to the first of these ends that ``allowed`` balls alone lead to."""
    places = {ball: place for place, ball in enumerate(chain)}
    for ball in ends.tolist():
        tail = []
        while ball in allowed and ball not in places:
            tail.append(ball)
            allowed.remove(ball)  # If this way fails, so do all others through it.
            ball = before[ball]
        if tail and ball in places:
            return chain[: places[ball] + 1] + tail[::-1]
    return []


def _is_a_branch(chain: Balls, rules: SpineSearchParameters) -> bool:
    """It is thick, and too long for a spine or else has no head."""
    span = norms(chain.centres[-1] - chain.centres[0])
    is_long = span > (rules.max_length if _has_head(chain) else rules.min_branch_length)
    return bool(is_long and 2 * np.median(chain.radii) > rules.min_shaft_diameter)


def _is_a_shaft(chain: Balls, found: list[Course], rules: SpineSearchParameters) -> bool:
    """Whether a piece that stands alone is more of the dendrite, and not a head or an axon."""
    is_long = distances_along(chain.centres)[-1] > rules.max_length
    is_thick = not found or (
        np.median(chain.radii) > rules.neck_share * np.median(found[0].balls.radii)
    )
    diameter = 2 * float(np.median(chain.radii))
    span = norms(chain.centres[-1] - chain.centres[0])
    is_rod = diameter > rules.min_shaft_diameter and span > max(
        rules.min_branch_length, 2 * diameter
    )
    if is_rod and (is_thick or is_long):
        return True
    # A shorter one must lie in line with the end of a shaft that it broke off.
    ends = np.array([course.balls.centres[end] for course in found for end in (0, -1)]).reshape(
        -1, 3
    )
    offsets = ends - chain.centres.mean(axis=0)
    in_line = np.abs(unit(offsets) @ unit(chain.centres[-1] - chain.centres[0])) > _IN_LINE
    return bool(
        is_thick and span > diameter and (in_line & (norms(offsets) < rules.max_length)).any()
    )
