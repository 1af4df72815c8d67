"""Real spines, planted on a drawn shaft."""

from dataclasses import dataclass
from functools import cache

import igl
import numpy as np
import trimesh
from scipy.ndimage import maximum_filter, minimum_filter
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import neuromorph as nm
from neuromorph.geometry.voxels import SparseMask, mask_surface
from neuromorph.synthetic.dendrites import PlantedShaft

_SUNK = 0.06  # µm, so that a rounded root joins the shaft.


@dataclass
class Planted:
    shaft: PlantedShaft
    mesh: object
    roots: np.ndarray


@cache
def rooted_spines(data):
    return [nm.read_mesh(path) for path in sorted(data.glob("rooted_spines/*.obj"))]


def planted(data, seed, diameter=None, span=12, voxel=0.035):
    """About one a µm, each leaning by up to 25°."""
    rng, spines = np.random.default_rng(seed), rooted_spines(data)
    shaft = PlantedShaft(rng, span, diameter or rng.uniform(0.5, 1.3), 3.2, voxel)
    roots, directions = shaft.roots(span - 1)
    for root, outward in zip(roots, directions, strict=True):
        spine = spines[rng.integers(len(spines))]
        pose = Rotation.align_vectors(outward + rng.uniform(-0.27, 0.27, 3), [0, 0, 1])[0]
        pose = pose * Rotation.from_rotvec([0, 0, rng.uniform(0, 7)])
        vertices = pose.apply(np.array(spine.vertices)) + root - _SUNK * outward
        low, high = vertices.min(axis=0) - 2 * voxel, vertices.max(axis=0) + 2 * voxel

        def outside(points, vertices=vertices, spine=spine, low=low, high=high):
            field, near = np.ones(points.shape[:3]), ((points > low) & (points < high)).all(axis=-1)
            arrays = vertices, np.array(spine.faces)
            is_inside = np.abs(igl.fast_winding_number(*arrays, points[near])) > 0.5
            field[near] = np.where(is_inside, -1, 1)
            close = near & (maximum_filter(field, 3) > minimum_filter(field, 3))
            field[close] *= np.sqrt(igl.point_mesh_squared_distance(points[close], *arrays)[0])
            return field

        shaft.grid.add(outside, (low + high) / 2, (high - low).max() / 2)
    return Planted(shaft, shaft.surface(), roots)


def as_mask(made):
    """Through a mask with slices twice as thick as its pixels."""
    grid, slices = made.shaft.grid, made.shaft.grid.mask[::2]
    mask = SparseMask(slices.shape)
    mask.add((0, 0, 0), slices)
    vertices, faces = mask_surface(mask, 10**7)
    return trimesh.Trimesh(vertices * (1, 1, 2) * grid.voxel + grid.corner, faces, process=False)


def matched_gaps(roots, bases, within=0.6):
    """The distance from each root that has a base near it to that base, one to one."""
    gaps = cdist(roots, np.reshape(bases, (-1, 3))).clip(max=2 * within)
    gaps = gaps[linear_sum_assignment(gaps)]
    return gaps[gaps < within]
