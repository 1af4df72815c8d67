"""Measure awkward meshes. It is run as a program, so that the kernels can check their bounds."""

import sys
import warnings

import numpy as np
import trimesh
from scipy.ndimage import gaussian_filter

import neuromorph as nm
from tests.spine.phantoms import surface_of


def rough_mesh(rng):
    """Marching cubes or voxels of noise, and then one kind of damage."""
    field = gaussian_filter(rng.normal(size=rng.integers(4, 11, 3)), rng.uniform(0.6, 2))
    field = np.pad((field - np.median(field)).round(rng.choice([2, 9])), 1, constant_values=1)
    field[2, 2, 2] = -1
    mesh = surface_of(field, rng.choice(["smooth", "cubes", "slices"]))
    vertices, faces = mesh.vertices * rng.uniform(0.03, 0.3, 3), np.array(mesh.faces)
    some = rng.integers(len(faces), size=rng.integers(1, 20))
    match rng.choice(["none", "empty edges", "needles", "snapped", "welded", "doubled", "torn"]):
        case "empty edges":
            vertices[faces[some, 0]] = vertices[faces[some, 1]] + rng.choice([0, 1e-15, 1e-9])
        case "needles":
            vertices[faces[some, 0]] = vertices[faces[some, 1:]].mean(axis=1)
        case "snapped":
            vertices = (vertices * 4).round() / 4
        case "welded":
            faces[some, 0] = rng.integers(len(vertices), size=len(some))
        case "doubled":
            faces = np.vstack([faces, faces[some, :: rng.choice([1, -1])]])
        case "torn":
            faces = np.delete(faces, some[: len(faces) // 2], axis=0)
    return trimesh.Trimesh(vertices, faces, process=False)


def measured(seed):
    rng = np.random.default_rng(seed)
    mesh = rough_mesh(rng)
    point = [None, rng.choice(mesh.vertices), rng.choice(mesh.triangles_center)][seed % 3]
    try:
        found = nm.measure_spine(mesh, insertion_point=point).descriptors
    except nm.NeuromorphError:
        return False
    assert np.isfinite([value for value in found.values() if not isinstance(value, str)]).all()
    assert 0 <= found["neck_diameter"] <= found["head_diameter"], seed
    assert 0 <= found["neck_length"] <= found["length"], seed
    assert 0 <= found["head_volume"] <= found["volume"], seed
    return True


def searched(seed):
    mesh = rough_mesh(np.random.default_rng(seed))
    try:
        found = nm.find_spines(mesh, scale=(6, 2, 2))
    except nm.NeuromorphError:
        return False
    assert found.descriptors["length"] > 0 and found.descriptors["shaft_diameter"] > 0, seed
    assert set(found.spine_of_face) <= {-1, *found.spines, *found.failed}, seed
    return True


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    seeds = range(int(sys.argv[1]))
    print(sum(map(measured, seeds)), sum(map(searched, seeds[: len(seeds) // 2])))
