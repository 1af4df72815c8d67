"""Spines of known size, drawn at random and meshed as microscopes' software would."""

from dataclasses import dataclass

import igl
import numpy as np
import trimesh
from scipy.ndimage import minimum_filter1d
from scipy.spatial.transform import Rotation
from skimage.measure import marching_cubes

KINDS = ("ball", "bent", "flattened", "stub", "filopodium")
MESHINGS = {
    "smooth": (0.03, 0.03, 0.03),
    "cubes": (0.025, 0.025, 0.025),
    "slices": (0.02, 0.02, 0.06),
}


@dataclass
class Phantom:
    """Its base is at the origin."""

    mesh: trimesh.Trimesh
    truth: dict


def phantom(seed, kind="ball", meshing="smooth", blur=0.0, elevation=None):
    """``blur`` draws it out each way in Z. ``elevation`` is from the XY plane, in degrees."""
    rng = np.random.default_rng(seed)
    head, neck = rng.uniform(0.45, 0.9), rng.uniform(0.16, 0.3)
    stalk, bend, thickness = rng.uniform(0.4, 1.6), 1e-6, head
    if kind == "bent":
        stalk, bend = rng.uniform(0.8, 1.6), rng.uniform(0.4, 1.3)
    elif kind == "flattened":
        head = rng.uniform(0.65, 0.9)
        thickness = head * rng.uniform(0.6, 0.8)
    elif kind == "stub":
        neck, stalk = head, rng.uniform(0.1, 0.3)
    elif kind == "filopodium":
        head = thickness = neck
        stalk, bend = rng.uniform(2, 3), rng.uniform(0.01, 0.8)

    # The stalk is an arc that leaves the origin along X and bends towards Y.
    radius = stalk / bend
    heading = np.array([np.cos(bend), np.sin(bend), 0])
    end = radius * np.array([np.sin(bend), 1 - np.cos(bend), 0])
    centre = end + thickness / 2 * heading

    def outside(points):
        x, y, z = np.moveaxis(points, -1, 0)
        angles = np.arctan2(x, radius - y).clip(0, bend)
        to_arc = np.hypot(x - radius * np.sin(angles), y - radius * (1 - np.cos(angles)))
        beyond = ((points - end) @ heading).clip(0, thickness / 2)
        to_rod = np.linalg.norm(points - end - beyond[..., None] * heading, axis=-1)
        along = (points - centre) @ heading
        aside = np.linalg.norm(points - centre - along[..., None] * heading, axis=-1)
        to_head = (np.hypot(along * head / thickness, aside) - head / 2) * thickness / head
        return np.minimum(np.minimum(np.hypot(to_arc, z), to_rod) - neck / 2, to_head)

    pose = Rotation.random(rng=rng)
    if elevation is not None:
        angles = [rng.uniform(0, 360), -elevation, rng.uniform(0, 360)]
        chord = Rotation.align_vectors([1, 0, 0], centre)[0]
        pose = Rotation.from_euler("xyz", angles, degrees=True) * chord
    voxel = np.array(MESHINGS[meshing])
    landmarks = pose.apply([np.zeros(3), centre, radius * np.array([np.tan(bend / 2), 0, 0])])
    margin = head / 2 + 3 * voxel + [0, 0, blur] + rng.uniform(0, voxel)
    low, high = landmarks.min(axis=0) - margin, landmarks.max(axis=0) + margin
    grid = np.stack(np.meshgrid(*map(np.arange, low, high, voxel), indexing="ij"), axis=-1)
    points = grid @ pose.as_matrix()
    field = outside(points)
    if steps := round(blur / voxel[2]):
        field = minimum_filter1d(field, 2 * steps + 1, axis=2)
    field = np.maximum(field, -points[..., 0])
    mesh = surface_of(field, meshing)
    mesh.vertices = mesh.vertices * voxel + low

    truth = {"length": stalk + thickness, "head_diameter": thickness, "neck_diameter": neck}
    if neck < head:
        truth |= {"neck_length": stalk, "head_volume": np.pi / 6 * head**2 * thickness}
    return Phantom(mesh, truth)


def surface_of(field, meshing):
    """Of where the field is negative, in voxels."""
    if meshing == "cubes":
        return cubes(field < 0)
    values = field if meshing == "smooth" else np.sign(field - 1e-9)
    return trimesh.Trimesh(*marching_cubes(values, 0)[:2], process=False)


def cubes(mask):
    """The outer faces of voxels, each as two triangles."""
    quads = []
    for axis in range(3):
        u, v, w = np.roll(np.eye(3), -axis - 1, axis=0)
        steps = np.diff(mask.astype(np.int8), axis=axis)
        corners = np.array([w - u - v, w + u - v, w + u + v, w - u + v]) / 2
        quads += [
            np.argwhere(steps == -1)[:, None] + corners,
            np.argwhere(steps == 1)[:, None] + corners[::-1],
        ]
    vertices, numbers = np.unique(np.vstack(quads).reshape(-1, 3), axis=0, return_inverse=True)
    faces = numbers.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return trimesh.Trimesh(vertices, faces, process=False)


def voxelised(mesh, pitch, meshing="slices"):
    """The same solid, as a mask of that pitch would give it back."""
    low, high = mesh.bounds + np.array([[-2.3], [2.3]]) * pitch
    grid = np.stack(np.meshgrid(*map(np.arange, low, high, [pitch] * 3), indexing="ij"), axis=-1)
    vertices, faces = np.array(mesh.vertices), np.array(mesh.faces)
    windings = igl.fast_winding_number(vertices, faces, grid.reshape(-1, 3))
    stepped = surface_of(0.5 - np.abs(windings).reshape(grid.shape[:3]), meshing)
    stepped.vertices = stepped.vertices * pitch + low
    return stepped


def turned(mesh, seed):
    """About the origin."""
    vertices = Rotation.random(rng=seed).apply(np.array(mesh.vertices))
    return trimesh.Trimesh(vertices, mesh.faces, process=False)


def other_forms(mesh, seed):
    """Turned; decimated to a third; and turned and voxelised at 20 nm."""
    fewer = igl.qslim(np.array(mesh.vertices), np.array(mesh.faces), len(mesh.faces) // 3)[:2]
    moved = turned(mesh, seed)
    return moved, trimesh.Trimesh(*fewer, process=False), voxelised(moved, 0.02)
