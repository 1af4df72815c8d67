"""Drawn dendrites, whose spines, lengths and impostors are known."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import minimum_filter1d
from scipy.spatial.transform import Rotation

import neuromorph as nm
from neuromorph.dendrite.search import search_dendrite
from neuromorph.synthetic.dendrites import PlantedShaft
from neuromorph.synthetic.solids import Grid
from tests.dendrite.planted import matched_gaps
from tests.spine.phantoms import surface_of, turned

DEFAULTS = nm.Parameters()


def search(mesh):
    return search_dendrite(mesh, DEFAULTS)


def bases(found):
    return np.array([spine.base for spine in found.spines])


def tube(*rods, reach=(5.2, 2.6, 2.6), voxel=0.06):
    """A shaft of radius 0.45 along X from −5 to 5, with these rods."""
    grid = Grid(reach, voxel)
    for x in np.arange(-5.5, 5.5):
        grid.add_rod(np.array([x, 0, 0]), np.array([x + 1, 0, 0]), 0.45)
    for start, end, radius in rods:
        grid.add_rod(np.array(start, float), np.array(end, float), radius)
    grid.keep_between(-5, 5)
    return grid


def spine_at(x, neck_from=0.0):
    return [([x, neck_from, 0], [x, 1.4, 0], 0.1), ([x, 1.4, 0], [x, 1.4, 0], 0.3)]


def test_spines_are_cut_at_the_shaft_and_measured_in_any_pose():
    shape = nm.SpineShape(1.5, 0.6, 0.24)
    made, pose = nm.spiny_dendrite(3, [shape] * 8, voxel=0.04), Rotation.random(rng=1)
    inside_out = trimesh.Trimesh(
        pose.apply(np.array(made.mesh.vertices)) * 1e3, made.mesh.faces[:, ::-1]
    )
    found = nm.find_spines(inside_out, scale=1e-3)
    assert found.verdict.status == "ok" and not found.failed and len(found.spines) == 8
    assert found.descriptors["length"] == pytest.approx(made.length, rel=0.02)
    assert found.descriptors["density"] == pytest.approx(8 / made.length, rel=0.02)
    assert found.descriptors["shaft_diameter"] == pytest.approx(0.9, rel=0.1)
    points = [spine.repaired.base.point for spine in found.spines.values()]
    assert (matched_gaps(pose.apply(made.bases), points) < 0.1).sum() == 8
    for spine in found.spines.values():
        sizes = [spine.descriptors[name] for name in ("length", "head_diameter", "neck_diameter")]
        assert spine.verdict.status == "ok" and spine.mesh.is_watertight
        assert sizes == pytest.approx([1.5, 0.6, 0.24], rel=0.08)


@settings(max_examples=8)
@given(st.integers(0, 2**31 - 1), st.floats(0.5, 2))
def test_a_bare_shaft_has_no_spines(seed, diameter):
    shaft = PlantedShaft(np.random.default_rng(seed), 10, diameter, 0.3, 0.07)
    shaft.grid.add_rod(shaft.line[20], shaft.line[22], 0.75 * diameter, blend=0.2)  # A swelling.
    found = search(turned(shaft.surface(), seed))
    assert found.verdict.status == "ok" and found.measures["density"] == 0
    assert found.centreline.length == pytest.approx(shaft.length, rel=0.05)


def test_numbers_follow_the_shaft_whatever_the_order_of_the_file():
    mesh = tube(*spine_at(-3), *spine_at(0.5), *spine_at(4.5)).surface()
    shuffled = np.random.default_rng(0).permutation(mesh.faces)
    for found in map(search, (mesh, trimesh.Trimesh(mesh.vertices, shuffled, process=False))):
        assert [spine.position for spine in found.spines] == pytest.approx([2, 5.5, 9.5], abs=0.15)


@pytest.mark.parametrize(
    ("rods", "more_length"),
    [
        ([([2, 0, 0], [2, -3.5, 0], 0.35)], 3.8),  # A side branch.
        ([([4, 0, 0], [6, 0, 1.6], 0.3)], 0),  # One that the image's border cuts short.
        ([([2, -4, 0.5], [2, 4, 0.5], 0.1)], 0),  # An axon that grazes the shaft.
        ([([2, -2, 0.45], [2, 2, 0.45], 0.1)], 0),
        ([([2, -2, 0.9], [2, 2, 0.9], 0.1)], 0),  # One that passes by.
    ],
)
def test_what_is_no_spine(rods, more_length):
    found = search(tube(*spine_at(-2), *rods, reach=(5.2, 4.4, 2.6)).surface())
    assert bases(found) == pytest.approx(np.array([[-2, 0.45, 0]]), abs=0.1)
    assert found.centreline.length == pytest.approx(10 + more_length, rel=0.05)


def test_a_thin_shaft_goes_on_past_a_swelling_and_across_breaks():
    grid = Grid((6, 2, 1.2), 0.05)
    for start, end, radius in (
        ([-7, 0, 0], [7, 0, 0], 0.25),
        ([-2.5, 0, 0], [-2.5, 0, 0], 0.7),
        *spine_at(-5),
        *spine_at(2.5),
    ):
        grid.add_rod(np.array(start, float), np.array(end, float), radius)
    for x in (1.5, 3.5):
        grid.carve_rod(np.array([x, 0, -1]), np.array([x, 0, 1]), 0.3)
    grid.keep_between(-5.8, 5.8)
    found = search(grid.surface())
    assert sorted(bases(found)[:, 0]) == pytest.approx([-5, 2.5], abs=0.1)
    assert found.centreline.length == pytest.approx(11.6 - 1.2, rel=0.05)


def test_an_open_surface_with_an_inner_shell():
    mesh = tube(*spine_at(-2)).surface()
    mesh.update_faces(np.abs(mesh.triangles_center[:, 0]) < 4.8)
    shell = trimesh.creation.capsule(
        3, 0.25, transform=trimesh.geometry.align_vectors([0, 0, 1], [1, 0, 0])
    )
    found = search(mesh + shell)
    assert len(found.spines) == 1 and found.centreline.length == pytest.approx(9.6, rel=0.03)
    assert found.measures["shaft_diameter"] == pytest.approx(0.9, rel=0.03)


def test_loose_heads_are_joined_within_reach():
    stump = [([0, 0, 0], [0, 0.85, 0], 0.1), ([0, 1.45, 0], [0, 1.45, 0], 0.3)]
    near, far = ([3, 1.2, 0], [3, 1.2, 0], 0.3), ([-3, -2.1, 0], [-3, -2.1, 0], 0.3)
    found = nm.find_spines(tube(*stump, near, far).surface())
    on_stump, alone = (spine.descriptors for spine in found.spines.values())
    assert (on_stump["length"], alone["length"]) == pytest.approx((1.3, 1.05), abs=0.1)
    assert "joined 2 pieces" in on_stump["repair"] and "loose" in found.spines[1].verdict.reason


def test_fused_branched_and_clipped_spines_are_counted_and_for_review():
    fused = [*spine_at(-3.25), *spine_at(-2.7)]
    fork, tips = [0, 1.0, 0], ([-0.7, 1.8, 0], [0.7, 1.8, 0])
    branched = [
        ([0, 0, 0], fork, 0.11),
        *((fork, t, 0.1) for t in tips),
        *((t, t, 0.25) for t in tips),
    ]
    clipped = [([3.9, 0, 0], [4.9, 1.3, 0], 0.1), ([4.9, 1.3, 0], [4.9, 1.3, 0], 0.35)]
    found = nm.find_spines(tube(*fused, *branched, *clipped, voxel=0.04).surface())
    reasons = [spine.verdict.reason for spine in found.spines.values()]
    for word, reason in zip(("fused", "fused", "branched", "clipped"), reasons, strict=True):
        assert word in reason


def test_under_blur_the_ridge_is_no_spine_and_the_shaft_keeps_its_width():
    mask = tube(
        *spine_at(-2), *spine_at(2), ([0, 0, 0], [0, 0, 0.9], 0.12), reach=(5.2, 2.2, 3)
    ).mask
    mesh = surface_of(minimum_filter1d(0.5 - mask.T, 49, axis=2), "slices")
    found = search(turned(mesh.apply_scale(0.06), 2))
    assert len(found.spines) == 2 and found.stretch.factor == pytest.approx(4.2, rel=0.1)
    assert found.measures["shaft_diameter"] == pytest.approx(0.9, rel=0.08)
    assert found.centreline.length == pytest.approx(10, rel=0.05)


def test_on_a_whole_cell_distance_runs_from_the_somas_surface():
    grid = Grid((13, 6, 3.5), 0.1)
    rods = [
        ([0, 0, 0], [0, 0, 0], 3),
        ([-12, 0, 0], [12, 0, 0], 0.5),
        ([-5, 0, 0], [-9, -4, 0], 0.45),
    ]
    for start, end, radius in (*rods, *spine_at(7), *spine_at(-10), ([0, 0, 0], [0, 4, 0], 0.12)):
        grid.add_rod(np.array(start, float), np.array(end, float), max(radius, 0.13))
    found = search(grid.surface())
    assert sorted(spine.distance_to_soma for spine in found.spines) == pytest.approx(
        [4, 7], abs=0.4
    )
    assert found.measures["soma_radius"] == pytest.approx(3, rel=0.05)
    assert found.centreline.length == pytest.approx(2 * 9.5 + 6.1, rel=0.05)


def test_a_coarse_mesh_has_no_density():
    found = search(tube(*spine_at(0), voxel=0.3).surface())
    assert (
        "too coarse" in found.verdict.reason and not {"spines", "density"} & found.measures.keys()
    )


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        (trimesh.creation.icosphere(4, 5), "a soma with no dendrite"),
        (trimesh.Trimesh([[0, 0, 0], [9, 0, 0], [0, 9, 0]], [[0, 1, 2]]), "encloses no shaft"),
        (trimesh.creation.cylinder(500, 20_000), "probably in nm"),
    ],
)
def test_what_is_no_dendrite_is_refused(mesh, message):
    with pytest.raises(nm.NeuromorphError, match=message):
        nm.find_spines(mesh)
