import os
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import neuromorph as nm
from neuromorph.dataset.params_file import parse_parameters
from neuromorph.synthetic.solids import Grid
from tests.spine.phantoms import KINDS, MESHINGS, other_forms, phantom, turned

SIZES = ("length", "head_diameter", "neck_diameter")
MEASURES = (*SIZES, "neck_length", "head_volume")
ORIGIN = [0, 0, 0]


def values(spine, names=SIZES):
    return np.array([spine.descriptors[name] for name in names])


def errors(drawn, names=SIZES):
    spine = nm.measure_spine(drawn.mesh, insertion_point=ORIGIN)
    return spine.verdict, np.abs(values(spine, names) / [drawn.truth[n] for n in names] - 1)


@pytest.mark.parametrize("meshing", MESHINGS)
@pytest.mark.parametrize("kind", KINDS)
def test_known_shapes_in_any_pose_and_meshing(kind, meshing):
    for seed in (5000, 5001):
        drawn = phantom(seed, kind, meshing)
        verdict, off = errors(drawn, list(drawn.truth))
        assert verdict.status == "ok" and (off <= [0.07, 0.1, 0.2, 0.15, 0.1][: len(off)]).all()


def test_known_shapes_under_blur():
    rng, measured = np.random.default_rng(6000), []
    kinds = product(["ball", "bent", "stub", "filopodium"], [*MESHINGS] * 2)
    for seed, (kind, meshing) in enumerate(kinds, 6000):
        drawn = phantom(seed, kind, meshing, rng.uniform(0.25, 0.5), rng.uniform(-45, 45))
        verdict, off = errors(drawn)
        measured.append(verdict.status == "ok")
        assert verdict.status == "review" or (off <= [0.15, 0.15, 0.3]).all()
    assert np.mean(measured) >= 0.9


@pytest.mark.parametrize("kind", ["flattened", "ball"])
def test_a_head_that_is_tilted_into_the_blur_keeps_its_thickness_and_its_neck(kind):
    for seed, elevation in enumerate([-43, -30, 35, 43], 6100):
        verdict, off = errors(phantom(seed, kind, "smooth", 0.4, elevation))
        assert verdict.status == "ok" and (off <= [0.15, 0.15, 0.3]).all()


@pytest.mark.parametrize("elevation", [60, 75, 90])
def test_a_spine_along_the_blur_is_right_or_for_review(elevation):
    for seed in range(7000, 7003):
        verdict, off = errors(phantom(seed, "ball", "smooth", 0.4, elevation))
        assert "blur" in verdict.reason or (off <= [0.15, 0.15, 0.3]).all()


def test_a_base_that_is_off_centre_does_not_pinch_the_neck():
    for seed in range(8000, 8006):
        drawn = phantom(seed)
        on_cut = drawn.mesh.vertices[np.linalg.norm(drawn.mesh.vertices, axis=1) < 0.08]
        point = on_cut[np.linalg.norm(on_cut, axis=1).argmax()]
        found = nm.measure_spine(drawn.mesh, insertion_point=point).descriptors
        assert found["neck_diameter"] == pytest.approx(drawn.truth["neck_diameter"], rel=0.2)


@pytest.mark.parametrize("meshing", MESHINGS)
def test_from_the_mesh_alone_a_spine_is_right_or_for_review(meshing):
    for seed, (blur, elevation) in enumerate([(0, 0), (0, 30), (0.25, 10), (0.4, -35)], 9000):
        drawn = phantom(seed, "ball", meshing, blur, elevation)
        spine = nm.measure_spine(drawn.mesh)
        off = np.abs(values(spine) / [drawn.truth[name] for name in SIZES] - 1)
        assert spine.verdict.status == "review" or (off <= [0.15, 0.15, 0.3]).all()


def solid(*rods, top=None):
    grid = Grid(2.0, 0.03)
    for start, end, radius in rods:
        grid.add_rod(np.array(start, float), np.array(end, float), radius)
    if top:  # The side of a rod so thick that it is a plane.
        grid.carve_rod(np.array([0, 0, top + 1e3]), np.array([0, 0, top + 1e3]), 1e3)
    return grid.surface()


def test_two_heads_and_a_clipped_head_are_for_review():
    stalk, left, right = ([0, 0, 0.1], [0, 0, 0.9], 0.1), [-0.35, 0, 1.1], [0.35, 0, 1.1]
    one = [stalk, (stalk[1], left, 0.1), (left, left, 0.28)]
    for reason, mesh in (
        ("", solid(*one)),
        ("two heads", solid(*one, (stalk[1], right, 0.1), (right, right, 0.22))),
        ("clipped", solid(*one, top=1.25)),
    ):
        verdict = nm.measure_spine(turned(mesh, 1), insertion_point=ORIGIN).verdict
        assert reason in verdict.reason and bool(reason) == bool(verdict.reason)


def test_a_base_in_the_middle_of_one_large_face():
    box = trimesh.creation.box([0.5, 0.5, 1.5])
    spine = nm.measure_spine(box, insertion_point=[0.25, 0.1, -0.4])
    assert spine.descriptors["head_diameter"] == pytest.approx(0.5, rel=0.03)


@pytest.mark.slow
def test_no_mesh_takes_a_kernel_out_of_bounds(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "tests.spine.rough_meshes", "300"],
        env={**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    measured, searched = map(int, done.stdout.split())
    assert measured > 150 and searched > 75


def test_the_class_rules_of_format_1_are_passed_over_unless_changed():
    assert parse_parameters({"spine_shape": {"stubby_ratio": 1.6}}) == nm.Parameters()
    with pytest.raises(nm.NeuromorphError, match="stubby_ratio is no longer used"):
        parse_parameters({"spine_shape": {"stubby_ratio": 2}})


def test_real_spines_keep_their_measures_and_show_their_base(data):
    kept, found, misplaced = [], [], []
    for seed, path in enumerate(sorted(data.glob("rooted_spines/*.obj"))):
        mesh = nm.read_mesh(path)
        given = values(nm.measure_spine(mesh, insertion_point=ORIGIN))
        for form in other_forms(mesh, seed):
            again = values(nm.measure_spine(form, insertion_point=ORIGIN))
            kept.append((np.abs(again / given - 1) <= [0.05, 0.1, 0.2]).all())
            alone = nm.measure_spine(form)
            is_near = np.linalg.norm(alone.repaired.base.point) <= 0.15 * given[0]
            found.append(alone.verdict.status == "ok" and is_near)
            misplaced.append(alone.verdict.status == "ok" and not is_near)
    assert len(kept) == 54 and np.mean(kept) >= 0.9
    assert np.mean(found) >= 0.75 and np.mean(misplaced) <= 0.02


def test_a_turn_changes_nothing(data):
    for seed, path in enumerate([*data.glob("em_spines/*/*"), *data.glob("rooted_spines/*.obj")]):
        mesh = nm.read_mesh(path)
        quarter = mesh.copy()
        quarter.vertices = Rotation.from_euler("x", 90, degrees=True).apply(mesh.vertices)
        first, *others = map(nm.measure_spine, (mesh, quarter, turned(mesh, seed)))
        for other in others:
            assert other.verdict == first.verdict
            assert other.descriptors["shape_class"] == first.descriptors["shape_class"]
            assert values(other, MEASURES) == pytest.approx(values(first, MEASURES), rel=0.02)
