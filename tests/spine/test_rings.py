"""The ring descriptors of tubes whose skeleton and rings are known."""

import numpy as np
import pytest
import trimesh

import neuromorph as nm
from neuromorph.geometry.loft import tube_faces
from neuromorph.spine.columns import AREA_RATIOS, columns_of
from neuromorph.spine.descriptors import ring_descriptors
from neuromorph.spine.profile import trace_profile
from neuromorph.spine.repair import repair_spine

LENGTH, AROUND = 7.0, 24


def descriptors(headings, radius=lambda along: np.full_like(along, 0.01)):
    """Of a tube so thin that distance over it is distance along it."""
    along = np.linspace(0, LENGTH, 281)
    steps = headings((along[1:] + along[:-1]) / 2) * np.diff(along)[:, None]
    line = np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])
    sides, forwards = [np.array([1.0, 0, 0])], headings(along)
    for forward in forwards[1:]:
        side = sides[-1] - (sides[-1] @ forward) * forward
        sides.append(side / np.linalg.norm(side))
    angles = np.linspace(0, 2 * np.pi, AROUND, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = circle @ np.stack([sides, np.cross(forwards, sides)], axis=1)
    points = (line[:, None] + radius(along)[:, None, None] * rings).reshape(-1, 3)
    tube = trimesh.Trimesh(
        np.vstack([line[0], points, line[-1]]), tube_faces(len(along), AROUND), process=False
    )
    spine = repair_spine(tube, line[0], "insertion point", nm.Parameters().spine_repair)
    found = ring_descriptors(trace_profile(spine.mesh, line[0], spine.base.faces), 1.0)
    return lambda name: np.array([found[column] for column in columns_of(name)]), found


def test_a_cone_has_rings_in_proportion():
    column, found = descriptors(
        lambda along: np.tile([0, 0, 1.0], (len(along), 1)), lambda along: 0.01 + 0.002 * along
    )
    for i, j in AREA_RATIOS:
        assert found[f"ratio_{i}_{j}"] == pytest.approx(((5 + j) / (5 + i)) ** 2, rel=0.01)
    assert column("cos_phi") == pytest.approx(-1, abs=1e-4)
    assert column("inst_Theta") == pytest.approx(np.pi / 2, abs=0.01)


def test_an_arc_turns_evenly_in_one_plane():
    turn = 0.2  # Between one section and the next.
    column, _ = descriptors(
        lambda along: np.column_stack([0 * along, np.sin(turn * along), np.cos(turn * along)])
    )
    assert np.arccos(-column("cos_phi")) == pytest.approx(turn, abs=0.015)
    # The first section stands along Z, so a ring has leant by half a turn less than its number.
    assert column("inst_Theta") == pytest.approx(np.pi / 2 - turn * np.arange(0.5, 6), abs=0.02)
    assert column("inst_Phi") == pytest.approx(np.pi / 2, abs=0.01)
    assert column("theta") == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("hand", [1, -1])
def test_a_spine_that_leaves_its_plane_shows_to_which_side(hand):
    """It leans along Y at the first ring, and then across at the fourth."""
    lean, swerve = 0.4, 0.5

    def headings(along):
        first, second = (
            angle * np.clip((along - ring) / 0.2 + 0.5, 0, 1)
            for angle, ring in ((lean, 1), (hand * swerve, 4))
        )
        return np.column_stack(
            [np.sin(second), np.cos(second) * np.sin(first), np.cos(second) * np.cos(first)]
        )

    column, _ = descriptors(headings)
    last = headings(np.array([6.0]))[0]
    assert np.arccos(-column("cos_phi"))[[0, 3]] == pytest.approx([lean, swerve], abs=0.05)
    assert column("theta")[2 if len(column("theta")) == 5 else 3] == pytest.approx(
        hand * np.pi / 2, abs=0.05
    )
    assert column("inst_Phi")[-1] == pytest.approx(np.arctan2(last[1], last[0]), abs=0.05)
    assert column("inst_Theta")[-1] == pytest.approx(np.arcsin(last[2]), abs=0.03)
