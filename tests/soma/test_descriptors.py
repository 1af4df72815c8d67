from itertools import product
from math import log, pi, sqrt

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import neuromorph as nm
from neuromorph.parameters import RayGraphParameters

PHI = (1 + sqrt(5)) / 2
CUBE = list(product((-1, 1), repeat=3))


def cyclic(a, b):
    return [np.roll((0, i * a, j * b), n) for i, j in product((-1, 1), repeat=2) for n in range(3)]


# Corners, volume, area and the largest distance between corners.
SOLIDS = {
    "tetrahedron": ([c for c in CUBE if np.prod(c) > 0], 8 / 3, 8 * sqrt(3), sqrt(8)),
    "cube": (CUBE, 8, 24, sqrt(12)),
    "octahedron": ([*np.eye(3), *-np.eye(3)], 4 / 3, 4 * sqrt(3), 2),
    "dodecahedron": (CUBE + cyclic(1 / PHI, PHI), 14.472136, 31.543867, sqrt(12)),
    "icosahedron": (cyclic(1, PHI), 17.453560, 20 * sqrt(3), 2 * sqrt(1 + PHI**2)),
}


def posed(mesh, seed=0):
    return trimesh.Trimesh(
        Rotation.random(rng=seed).apply(mesh.vertices) + 500, mesh.faces, process=False
    )


def ellipsoid(*semi_axes):
    return trimesh.creation.icosphere(5).apply_scale(semi_axes)


@pytest.mark.parametrize("name", SOLIDS)
def test_platonic_solids(name):
    corners, volume, area, feret = SOLIDS[name]
    solid = posed(trimesh.convex.convex_hull(np.array(corners, float)))
    found = nm.global_descriptors(solid)
    expected = {
        "volume": volume,
        "area": area,
        "feret_diameter": feret,
        f"{name}_area_ratio": 1,
        "solidity": 1,
        "sphericity": (36 * pi * volume**2) ** (1 / 3) / area,
        "area_volume_index": 4 * pi * area / volume**2,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-6)
    assert found["likeness_class"] == name
    finer = nm.global_descriptors(solid.subdivide().subdivide())
    assert finer["mean_radius"] == pytest.approx(found["mean_radius"], rel=1e-3)
    if name == "cube":
        assert (found["min_diameter"], found["aspect_ratio"]) == pytest.approx((2, 1), rel=1e-4)
        assert found["rms_radius"] == pytest.approx(sqrt(5 / 3))
        assert found["mean_radius"] == pytest.approx(
            sqrt(3) / 3 + 2 * log(2 + sqrt(3)) / 3 - pi / 18, rel=1e-3
        )


def test_sphere_and_spheroid():
    sphere = nm.global_descriptors(posed(ellipsoid(4, 4, 4)))
    assert [
        sphere[key] for key in ("mean_radius", "rms_radius", "sphericity", "ellipticity")
    ] == pytest.approx([4, 4, 1, 0.25], rel=1e-3)
    found = nm.global_descriptors(posed(ellipsoid(3, 3, 5)))
    area = 2 * pi * 9 * (1 + 5 / (3 * 0.8) * np.arcsin(0.8))
    expected = {
        "volume": 60 * pi,
        "area": area,
        "feret_diameter": 10,
        "min_diameter": 6,
        "aspect_ratio": 5 / 3,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=2e-3)


def test_an_open_mesh_is_refused():
    sphere = ellipsoid(1, 1, 1)
    with pytest.raises(nm.NeuromorphError, match="not a closed"):
        nm.global_descriptors(trimesh.Trimesh(sphere.vertices, sphere.faces[1:], process=False))


@given(st.integers(3, 12), st.integers(0, 99))
def test_the_rings_of_a_spheroid(sections, seed):
    graph = nm.trace_ray_graph(
        posed(ellipsoid(4, 4, 7), seed), None, RayGraphParameters(sections=sections)
    )
    colatitudes = np.linspace(0, pi, sections + 1)
    radii = 1 / np.hypot(np.sin(colatitudes) / 4, np.cos(colatitudes) / 7)
    heights = [graph.descriptors[f"height{i + 1}"] for i in range(sections)]
    assert len(graph.descriptors) == 11 * (sections - 1) + 1
    assert heights == pytest.approx(-np.diff(radii * np.cos(colatitudes)), abs=0.02)
    assert graph.stack.semi_axes[:, 0] == pytest.approx(
        (radii * np.sin(colatitudes))[1:-1], rel=0.01
    )


def test_a_soma_that_is_not_star_shaped_is_flagged():
    banana = ellipsoid(3, 3, 10)
    banana.vertices[:, 0] += 0.1 * banana.vertices[:, 2] ** 2
    assert "not star-shaped" in nm.trace_ray_graph(banana).verdict.reason


def test_real_somas_in_any_pose_at_any_tessellation(data):
    for path in sorted((data / "human_neurons/neurons").iterdir()):
        soma = nm.cut_soma(nm.read_mesh(path))
        found = nm.global_descriptors(soma.mesh)
        finer = nm.global_descriptors(soma.mesh.subdivide()) | {
            "vertex_count": found["vertex_count"]
        }
        assert finer.pop("likeness_class") == found.pop("likeness_class")
        assert finer == pytest.approx(found, rel=0.01)

        graph = nm.trace_ray_graph(soma.mesh)
        assert len(graph.descriptors) == 67
        assert nm.trace_ray_graph(posed(soma.mesh)).descriptors == pytest.approx(
            graph.descriptors, rel=0.01
        )
        rebuilt = nm.rebuild_soma(graph.descriptors)
        rebuilt.vertices = rebuilt.vertices @ graph.stack.pose() + graph.stack.skeleton[0]
        assert nm.compare_somas(rebuilt, soma.mesh).rmse < 0.1 * np.cbrt(
            found["volume"] * 3 / (4 * pi)
        )
