import igl
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from neuromorph import SpineShape, dendritic_spine, read_mesh
from neuromorph.geometry.geodesic import geodesic_distances
from neuromorph.geometry.halfedges import HalfEdgeMesh
from neuromorph.geometry.levels import level_curves
from neuromorph.geometry.poisson import reconstruct
from neuromorph.geometry.rings import fit_rings
from neuromorph.geometry.sampling import Faces
from neuromorph.geometry.topology import close_holes, is_closed

SPHERE = trimesh.creation.icosphere(4)
seeds = st.integers(0, 10_000)


def assert_near_exact(vertices, faces):
    exact = igl.exact_geodesic(vertices, faces, VS=np.array([5]), VT=np.arange(len(vertices)))
    ours = geodesic_distances(HalfEdgeMesh.of(vertices, faces), None, vertices[5])
    assert np.abs(ours - exact).max() < 0.02 * exact.max()
    assert np.abs(ours - exact).mean() < 0.002 * exact.mean()


@given(seeds)
def test_geodesics_are_near_exact(seed):
    mesh = dendritic_spine(seed, SpineShape(bend=1), roughness=0.1, meridians=12).mesh
    assert_near_exact(np.array(mesh.vertices), np.array(mesh.faces))


def test_geodesics_on_real_spines(data):
    for path in sorted((data / "confocal_spines/spines/1").iterdir()):
        mesh = read_mesh(path)
        # The exact method does not survive equal vertices.
        jitter = np.random.default_rng(0).normal(0, 1e-3, mesh.vertices.shape)
        assert_near_exact(np.array(mesh.vertices) + jitter, np.array(mesh.faces))


def test_distance_from_a_flat_base_is_height():
    prism = trimesh.creation.cylinder(1, 2, sections=5).subdivide().subdivide()
    mesh = HalfEdgeMesh.of(prism.vertices, prism.faces)
    distances, heights = (
        geodesic_distances(mesh, mesh.centroids[:, 2] < -0.999),
        mesh.vertices[:, 2] + 1,
    )
    assert distances[heights < 1.9] == pytest.approx(heights[heights < 1.9], abs=1e-3)


def test_what_lies_above_a_sphere_s_levels():
    levels = np.array([-0.5, 0.1, 0.7])
    curves = level_curves(
        HalfEdgeMesh.of(SPHERE.vertices, SPHERE.faces), np.array(SPHERE.vertices[:, 2]), levels
    )
    assert curves.areas_above == pytest.approx(2 * np.pi * (1 - levels), rel=0.01)
    assert curves.volumes_above == pytest.approx(
        np.pi * (1 - levels) ** 2 * (2 + levels) / 3, rel=0.01
    )


@given(seeds, st.floats(1.1, 20))
def test_part_of_an_ellipse_gives_it_back(seed, major):
    angles, turn = np.linspace(0, 4, 40), Rotation.random(rng=seed)
    points = turn.apply(np.column_stack([major * np.cos(angles), np.sin(angles), 0 * angles])) + 100
    stack = fit_rings(turn.apply([[0, 0, -1], [0, 0, 1]]) + 100, points[None], np.ones((1, 40)))
    assert stack.semi_axes[0] == pytest.approx([major, 1], rel=1e-6)
    assert stack.skeleton[1] == pytest.approx([100] * 3)
    assert stack.normals[0] == pytest.approx(turn.apply([0, 0, 1]), abs=1e-6)


@given(seeds)
def test_any_holes_are_closed(seed):
    faces = np.array(SPHERE.faces)[np.random.default_rng(seed).random(len(SPHERE.faces)) > 0.1]
    assert is_closed(close_holes(np.array(SPHERE.vertices), faces)[1])


def test_poisson_closes_a_hole_and_says_where():
    surface = Faces(trimesh.creation.icosphere(4, 5)).cover(0.1)
    mesh, made_up = reconstruct(surface[surface.points[:, 2] < 4.6], 0.25)
    assert is_closed(mesh.faces) and mesh.volume == pytest.approx(500 * np.pi / 3, rel=0.015)
    assert made_up.any() and mesh.vertices[made_up, 2].min() > 4.3
