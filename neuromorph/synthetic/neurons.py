"""Pyramidal neurons with a known soma, and the damage that a dye injection does to them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.geometry.topology import keep_faces
from neuromorph.geometry.vectors import norms, unit
from neuromorph.synthetic.solids import Grid


@dataclass(frozen=True)
class NeuronShape:
    """The plan of a neuron, in µm. The apical dendrite leaves along +Z."""

    semi_axes: tuple[float, float, float] = (7.5, 6.5, 10.0)
    taper: float = 0.2
    """How much narrower the soma is towards its apical end; 0 is an ellipsoid."""
    apical_radius: float = 2.0
    """0 leaves the apical dendrite out."""
    basal_dendrites: int = 5
    dendrite_length: float = 22.0
    bow: tuple[float, float] = (0.0, 0.0)
    """How far the soma's middle is pushed along X and Y, in semi-axes."""


@dataclass(frozen=True)
class SyntheticNeuron:
    """A neuron's ``mesh`` and the ``soma`` that it was grown from, in the same frame."""

    mesh: Trimesh
    soma: Trimesh
    apical_direction: Floats


def pyramidal_neuron(
    seed: int = 0, shape: NeuronShape | None = None, *, damage: float = 0.0, voxel: float = 0.5
) -> SyntheticNeuron:
    """A neuron in a random pose. The same seed gives the same cell at every ``damage``.

    At a damage of 1 it has a pipette track, a cavity, bubbles, an inner shell and holes, all
    repairable. They grow with it, until at 3 much of the soma is gone.
    """
    shape, rng = shape or NeuronShape(), np.random.default_rng(seed)
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.random(rng=rng).as_matrix(), rng.uniform(50, 150, 3)
    grid = Grid(max(shape.semi_axes) + shape.dendrite_length + 4, voxel)
    grid.add(lambda points: _soma_distance(points, shape), np.zeros(3), 1.4 * max(shape.semi_axes))
    soma = grid.surface()
    _grow_dendrites(grid, shape, rng)
    if damage:
        _inject(grid, min(shape.semi_axes), damage, rng)
    mesh = grid.surface()
    if damage:
        mesh = _tear(mesh, soma, damage, rng)
    return SyntheticNeuron(mesh.apply_transform(pose), soma.apply_transform(pose), pose[:3, 2])


def _soma_distance(points: Floats, shape: NeuronShape) -> Floats:
    scaled = points / shape.semi_axes
    scaled[..., :2] -= np.multiply(shape.bow, 1 - scaled[..., 2:].clip(-1, 1) ** 2)
    scaled[..., :2] /= 1 - shape.taper * scaled[..., 2:].clip(-1, 1)
    return (norms(scaled) - 1) * min(shape.semi_axes)


def _grow_dendrites(grid: Grid, shape: NeuronShape, rng: np.random.Generator) -> None:
    count = shape.basal_dendrites
    azimuths = 2 * np.pi * (np.arange(count) + rng.uniform(-0.25, 0.25, count)) / max(count, 1)
    headings = unit(np.column_stack([np.cos(azimuths), np.sin(azimuths), -rng.random(count)]))
    dendrites = list(zip(headings, rng.uniform(0.8, 1.3, count), strict=True))
    if shape.apical_radius:
        dendrites.append((np.array([0.0, 0.0, 1.0]), shape.apical_radius))
    for heading, radius in dendrites:
        start, step = 0.7 * heading * shape.semi_axes, shape.dendrite_length / 5
        for part in range(5):
            end = start + step * heading
            grid.add_rod(start, end, radius * (1 - 0.05 * part), blend=1.0 if part < 2 else 0.0)
            start, heading = end, unit(heading + rng.normal(0, 0.12, 3))


def _inject(grid: Grid, soma_radius: float, damage: float, rng: np.random.Generator) -> None:
    """Carve the pipette's track, the cavity at its tip and bubbles; leave a shell in the cavity."""
    entry, tip = unit(rng.normal(size=3) * (1, 1, 0.2)), rng.normal(0, 0.08 * soma_radius, 3)
    cavity = soma_radius * (0.25 + 0.15 * damage)
    grid.carve_rod(tip, tip + 2 * soma_radius * entry, 0.9 * damage)
    grid.carve_rod(tip, tip, cavity)
    for bubble in unit(rng.normal(size=(6, 3))) * 0.6 * soma_radius:
        grid.carve_rod(bubble, bubble, rng.uniform(0.08, 0.15) * soma_radius)
    grid.add_rod(tip, tip, 0.5 * cavity)


def _tear(mesh: Trimesh, soma: Trimesh, damage: float, rng: np.random.Generator) -> Trimesh:
    holes = soma.vertices[rng.integers(len(soma.vertices), size=3)]
    distances = norms(mesh.triangles_center[:, None] - holes).min(axis=1)
    return keep_faces(mesh, distances > 1.2 * damage**1.4)[0]
