"""Somas that the microscope cut off, ran together, or saw in steps."""

import igl
import numpy as np
import pytest
import trimesh
from scipy.ndimage import gaussian_filter
from skimage.measure import marching_cubes

import neuromorph as nm

VOXEL = 0.3


def voxels_of(mesh, centre):
    axis = np.arange(-18, 18, VOXEL)
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1).reshape(-1, 3) + centre
    inside = igl.fast_winding_number(np.array(mesh.vertices), np.array(mesh.faces), grid)
    return (np.abs(inside) > 0.5).reshape(3 * [len(axis)])


def cut(voxels, blur=1):
    values = gaussian_filter(np.pad(voxels, 3).astype(float), blur)
    vertices, faces, _, _ = marching_cubes(values, 0.5, spacing=3 * [VOXEL])
    return nm.cut_soma(trimesh.Trimesh(vertices, faces, process=False))


@pytest.fixture(scope="module", params=["synthetic", "human"])
def cell(request):
    if request.param == "synthetic":
        mesh = nm.pyramidal_neuron(5).mesh
    else:
        folder = request.getfixturevalue("data") / "human_neurons/neurons"
        mesh = nm.read_mesh(sorted(folder.iterdir())[3])
    soma = nm.cut_soma(mesh).mesh
    return voxels_of(mesh, soma.center_mass), soma


@pytest.mark.parametrize(("axis", "kept"), [(0, 0.0), (1, 0.55), (2, 0.55), (2, 0.2)])
def test_a_soma_cut_by_the_border_is_for_review(cell, axis, kept):
    voxels, soma = cell[0].copy(), cell[1]
    reach = (soma.vertices - soma.center_mass)[:, axis].max()
    np.moveaxis(voxels, axis, 0)[int((18 + kept * reach) / VOXEL) :] = False
    assert "border" in cut(voxels).verdict.reason


@pytest.mark.parametrize("axis", [0, 2])
def test_two_fused_somas_are_for_review(cell, axis):
    """Side by side. Shifted along its own length, the human cell leaves no groove to find."""
    voxels, apart = np.moveaxis(cell[0], axis, 0), round(8 / VOXEL)
    first, second = (np.pad(voxels, [ends, (0, 0), (0, 0)]) for ends in ((0, apart), (apart, 0)))
    assert "fused" in cut(first | second).verdict.reason


@pytest.mark.parametrize("step", [(1, 1, 1), (1, 1, 4), (3, 3, 3)])
def test_steps_do_not_inflate_the_area(cell, step):
    voxels = cell[0][:: step[0], :: step[1], :: step[2]]
    for axis, count in enumerate(step):
        voxels = voxels.repeat(count, axis)
    soma = cut(voxels, blur=0)
    assert soma.verdict.status == "ok"
    assert soma.mesh.area == pytest.approx(cell[1].area, rel=0.04)
