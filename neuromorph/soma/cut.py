"""Cut the soma out of a neuron."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull, KDTree
from trimesh import Trimesh

from neuromorph.arrays import Floats, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.measures import feret_diameter, signed_volume
from neuromorph.geometry.rays import RayCaster
from neuromorph.geometry.sampling import Faces, vertex_shares
from neuromorph.geometry.star import DirectionSphere, direction_sphere
from neuromorph.geometry.topology import crop, group_labels, groups_holding
from neuromorph.geometry.vectors import norms, unit
from neuromorph.parameters import CutParameters, Parameters
from neuromorph.soma.diameter import diameter_thresholds, shape_diameter
from neuromorph.soma.evidence import CutEvidence, judge
from neuromorph.soma.locate import Ball, find_somas, require_soma
from neuromorph.soma.outline import flat_share_and_groove
from neuromorph.soma.repair import RepairedNeuron, repair_neuron
from neuromorph.soma.steps import without_steps
from neuromorph.units import Scale, check_size
from neuromorph.verdict import Verdict

_OUTLINE_SUBDIVISIONS = 4
_SURELY_SOMA = 1.1  # Of the highest threshold: the cut's sensitivity is tried that far.


@dataclass(frozen=True)
class Soma:
    """One closed, outward-facing ``mesh``, in µm and in the neuron's frame."""

    mesh: Trimesh
    made_up: Mask
    """Which vertices close a hole or the foot of a dendrite."""
    verdict: Verdict
    evidence: CutEvidence
    apical_direction: Floats | None
    """Unit vector towards the one thickest dendrite, if there is one."""
    diameter_histogram: tuple[float, ...]
    """Share of the nearby area in 30 equal bins from 0 to 1.5 times the soma's diameter."""


def cut_soma(mesh: Trimesh, parameters: Parameters | None = None, *, scale: Scale = 1.0) -> Soma:
    """Repair a neuron and cut out its soma. ``scale`` is µm per unit of the mesh."""
    return segment_soma(repair_neuron(mesh, parameters, scale=scale), parameters, scale=scale)


def segment_soma(
    neuron: RepairedNeuron, parameters: Parameters | None = None, *, scale: Scale = 1.0
) -> Soma:
    """Cut the soma out of a repaired neuron. ``scale`` serves only to word a wrong unit."""
    parameters = parameters or Parameters()
    search, caster = parameters.soma_search, RayCaster(neuron.mesh)
    balls = find_somas(Faces(neuron.mesh), caster, search.second_soma_share)
    radius = require_soma(balls, search.min_radius).radius
    check_size("the soma's radius", radius, (search.min_radius, search.max_radius), scale)
    balls = [ball for ball in balls if ball.radius >= search.min_radius]
    somas = [_cut_around(ball, len(balls), neuron, caster, parameters.soma_cut) for ball in balls]
    return max(somas, key=lambda soma: soma.evidence.volume)


def _cut_around(
    ball: Ball, somas: int, neuron: RepairedNeuron, caster: RayCaster, parameters: CutParameters
) -> Soma:
    sphere = direction_sphere()
    wall = caster.hits(ball.centre, sphere.directions)
    if np.isinf(wall.distances).mean() > 0.001:
        raise NeuromorphError("no soma: the largest ball lies in the open, between dendrites")
    wall_radii = np.where(np.isfinite(wall.distances), wall.distances, ball.radius)
    wall_points = ball.centre + wall_radii[:, None] * sphere.directions
    wall_diameters = _wall_diameters(caster, wall_points, wall.normals, parameters)
    soma_diameter = float(np.median(wall_diameters))
    if soma_diameter < 0.5 * ball.radius:
        raise NeuromorphError("no soma: the cell body is an open shell, too damaged to repair")

    points, diameters = _nearby_diameters(ball, neuron.mesh, caster, parameters)
    basal, apical = diameter_thresholds(diameters, soma_diameter, parameters)
    wall_diameters = sphere.smooth(wall_diameters, rounds=2)
    thin = wall_diameters < soma_diameter / 2
    stepped, tighter = (
        _close_over_dendrites(sphere, wall_radii, wall_diameters > threshold, thin)
        for threshold in (apical, min(1.1 * apical, wall_diameters.mean()))
    )
    radii, roughness = without_steps(sphere, stepped, parameters.max_roughness)

    vertices = radii[:, None] * sphere.directions
    volume = signed_volume(vertices, sphere.faces)
    shares = vertex_shares(vertices, sphere.faces)
    patched = neuron.patched[neuron.mesh.faces[wall.faces]].all(axis=1)
    is_cap = stepped < wall_radii
    made_up = patched | is_cap
    # An icosphere lists its coarser levels first.
    coarse = direction_sphere(_OUTLINE_SUBDIVISIONS)
    outline = slice(len(coarse.directions))
    flat_share, groove_depth = flat_share_and_groove(
        vertices[outline], coarse.faces, ~is_cap[outline]
    )
    length = feret_diameter(vertices[: len(direction_sphere(_OUTLINE_SUBDIVISIONS - 1).directions)])
    evidence = CutEvidence(
        volume=volume,
        area=sphere.area(radii),
        removed_share=neuron.removed_share,
        basal_threshold=basal,
        apical_threshold=apical,
        made_up_share=float(shares[made_up].sum()),
        patched_share=float(shares[patched].sum()),
        left_out_share=_share_outside(points[diameters > apical], sphere, radii, ball.radius),
        sensitivity=float(1 - np.sum(tighter**3) / np.sum(stepped**3)),
        elongation=length / (2 * ball.radius),
        convexity=float(volume / ConvexHull(vertices[outline]).volume),
        soma_diameter=soma_diameter,
        somas_found=somas,
        flat_share=flat_share,
        groove_depth=groove_depth,
        roughness=roughness,
    )
    histogram = np.histogram(diameters, 30, (0, 1.5 * soma_diameter))[0] / len(diameters)
    return Soma(
        Trimesh(vertices + ball.centre, sphere.faces.copy(), process=False),
        made_up,
        judge(evidence, parameters),
        evidence,
        _apical_direction(points, diameters, radii.max()),
        tuple(histogram.tolist()),
    )


def _wall_diameters(
    caster: RayCaster, points: Floats, normals: Floats, parameters: CutParameters
) -> Floats:
    """Rays are cast from every fourth point, and from the rest only where a threshold may run."""
    sphere, coarse = direction_sphere(), len(direction_sphere(_OUTLINE_SUBDIVISIONS).directions)
    diameters = shape_diameter(caster, points[:coarse], normals[:coarse], parameters)
    starts, ends = sphere.edges
    is_split = (starts >= coarse) & (ends < coarse)  # Each finer point halves a coarse edge.
    sides = diameters[ends[is_split][np.argsort(starts[is_split], kind="stable")]].reshape(-1, 2)
    finer = sides.mean(axis=1)
    plainly_thick = _SURELY_SOMA * parameters.max_threshold_share * np.median(diameters)
    near = np.flatnonzero(sides.min(axis=1) < plainly_thick)
    finer[near] = shape_diameter(caster, points[coarse + near], normals[coarse + near], parameters)
    return np.concatenate([diameters, finer])


def _nearby_diameters(
    ball: Ball, mesh: Trimesh, caster: RayCaster, parameters: CutParameters
) -> tuple[Floats, Floats]:
    """Points near the soma, relative to its centre, and their shape diameters.

    A fixed reach keeps the thresholds independent of how much dendrite was imaged.
    """
    near = norms(mesh.vertices - ball.centre) < parameters.reach * ball.radius
    surface = Faces(crop(mesh, near)).sample(parameters.samples)
    diameters = shape_diameter(caster, surface.points, surface.normals, parameters)
    return surface.points - ball.centre, diameters


def _without_islands(sphere: DirectionSphere, thick: Mask) -> Mask:
    """Drop small thick spots, such as a branch point seen down the length of a dendrite."""
    starts, ends = sphere.edges
    within = thick[starts] & thick[ends]
    labels = group_labels(len(thick), starts[within], ends[within])
    sizes = np.bincount(labels)
    return thick & (sizes[labels] >= 0.1 * sizes.max())


def _close_over_dendrites(sphere: DirectionSphere, wall: Floats, thick: Mask, thin: Mask) -> Floats:
    """The soma's radii: the wall's, except for a smooth cap inside the foot of each dendrite."""
    thick = _without_islands(sphere, thick)
    # Inverse radii are linear on a plane, so bending them least continues the wall's tangents.
    caps = 1 / np.maximum(sphere.fill(1 / wall, thick), 1 / wall)
    # A gap that leads to nothing thin or far is only a pointed end of the soma.
    dendrites = groups_holding(thin | (wall > 1.25 * caps), ~thick, *sphere.edges)
    return np.where(dendrites, np.minimum(caps, wall), wall)


def _share_outside(points: Floats, sphere: DirectionSphere, radii: Floats, size: float) -> float:
    _, nearest = KDTree(sphere.directions).query(unit(points))
    return float(np.mean(norms(points) > radii[nearest] + 0.2 * size)) if len(points) else 1.0


def _apical_direction(points: Floats, diameters: Floats, soma_reach: float) -> Floats | None:
    """Where the thickest dendrite leaves, if it is clearly thicker than the rest."""
    beyond = np.abs(norms(points) / soma_reach - 1.6) < 0.3
    if beyond.sum() < 30:
        return None
    thickest = beyond & (diameters >= np.quantile(diameters[beyond], 0.85))
    direction = unit(unit(points[thickest]).mean(axis=0))
    others = diameters[beyond & (unit(points) @ direction < 0.7)]
    rival = np.quantile(others, 0.9) if len(others) else 0.0
    return direction if np.median(diameters[thickest]) > 1.2 * rival else None
