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


def descriptors(headings, radius=lambda along: np.full_like(along, 3e-4)):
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
    # The first section stands along Z, and the tip leans towards X.
    assert column("inst_Theta") == pytest.approx(np.pi / 2 - turn * np.arange(0.5, 6), abs=0.02)
    assert column("inst_Phi") == pytest.approx(0, abs=0.02)
    assert column("theta") == pytest.approx(np.pi / 2, abs=0.02)


@pytest.mark.parametrize("hand", [1, -1])
def test_a_spine_that_leaves_its_plane_shows_to_which_side(hand):
    """It leans towards X at the first ring, then to one side at the second and the other at the
    fourth, so that its tip is back in the XZ plane.
    """
    lean, swerve = 0.4, 0.3

    def headings(along):
        first, out, back, level = (np.clip((along - at) / 0.05 + 0.5, 0, 1) for at in (1, 2, 4, 6))
        tilt, side = lean * first, hand * swerve * (out - 2 * back + level)
        return np.column_stack(
            [np.cos(side) * np.sin(tilt), np.sin(side), np.cos(side) * np.cos(tilt)]
        )

    column, _ = descriptors(headings)
    bends = [lean, swerve, 0, 2 * swerve, 0, swerve]
    assert np.arccos(-column("cos_phi")) == pytest.approx(bends, abs=0.02)
    assert column("theta")[0] == pytest.approx(np.pi / 2, abs=0.02)
    assert np.cos(column("theta")[[1, 3]]) == pytest.approx([hand, -hand], abs=0.02)
    x, y, z = headings(np.array([3.0, 5.0])).T
    assert column("inst_Theta")[[2, 4]] == pytest.approx(np.arcsin(z), abs=0.02)
    assert column("inst_Phi")[[2, 4]] == pytest.approx(np.arctan2(y, x), abs=0.04)
