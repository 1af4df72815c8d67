"""Repair a neuron's surface: drop what it encloses, and close it."""

from dataclasses import dataclass

import numpy as np
from trimesh import Trimesh
from trimesh.util import append_faces

from neuromorph.arrays import Floats, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.poisson import box_volume, reconstruct
from neuromorph.geometry.rays import RayCaster
from neuromorph.geometry.sampling import Faces, SurfacePoints, group_into_patches
from neuromorph.geometry.topology import crop, group_labels, is_closed
from neuromorph.geometry.validity import check_surface, extent
from neuromorph.geometry.vectors import norms
from neuromorph.parameters import Parameters, RepairParameters, SearchParameters
from neuromorph.soma.locate import Ball, find_somas, require_soma
from neuromorph.soma.occlusion import ambient_occlusion, hidden_patches
from neuromorph.units import Scale, check_size, scale_of

PLAUSIBLE_NEURON_SIZE = (3.0, 15_000.0)
_MAX_VOXELS = 20e6
_MAX_POINTS = 8e6
_STRAY_WINDING_SHARE = 1e-4  # Slivers have normals that point anywhere.
# Before repair, a nucleus or a cavity can leave a soma no ball of more than half its radius.
_HOLLOWED_RADIUS_SHARE = 0.6


@dataclass(frozen=True)
class RepairedNeuron:
    """A closed, outward-facing ``mesh`` in µm, and what it took to get it."""

    mesh: Trimesh
    patched: Mask
    """Which vertices close a hole in the input."""
    removed_share: float
    """Of the input's area, within the part that was repaired."""
    cropped: bool = False
    """Whether only the soma's neighbourhood was kept."""
    occlusion_histogram: tuple[float, ...] = ()
    """Share of the area in each twentieth of the occlusion's range."""
    rebuilt: bool = False
    """Whether it took a Poisson reconstruction. A sound, closed mesh does not."""


def repair_neuron(
    mesh: Trimesh, parameters: Parameters | None = None, *, scale: Scale = 1.0
) -> RepairedNeuron:
    """Remove cavities, inner shells and the injection track, and close the holes.

    A sound neuron comes back as it is. ``scale`` is µm per unit of the mesh.
    """
    parameters = parameters or Parameters()
    scale = scale_of(scale)
    check_surface(np.asarray(mesh.vertices), np.asarray(mesh.faces))
    mesh = Trimesh(np.asarray(mesh.vertices) * scale, mesh.faces, process=False)
    check_size("the neuron's length", extent(mesh.vertices), PLAUSIBLE_NEURON_SIZE, scale)
    faces = Faces(mesh)
    if faces.area == 0:
        raise NeuromorphError("its faces have no area. Export the surface again")
    caster = RayCaster(mesh)
    balls = _possible_somas(faces, caster, parameters.soma_search, scale)
    if box_volume(faces.sample(4000).points) <= parameters.repair.whole_cell_volume:
        return _repair_region(mesh, faces, caster, parameters.repair)
    return _repair_around(balls, mesh, parameters.repair)


def _possible_somas(
    faces: Faces, caster: RayCaster, search: SearchParameters, scale: Scale
) -> list[Ball]:
    """Refuse a mesh with no soma now: repair could make one up from a tangle of dendrites."""
    balls = find_somas(faces, caster, search.second_soma_share)
    smallest = search.min_radius * _HOLLOWED_RADIUS_SHARE
    if not balls or balls[0].radius < smallest:
        require_soma(balls, search.min_radius)
    check_size("the soma's radius", balls[0].radius, (smallest, search.max_radius), scale)
    return [ball for ball in balls if ball.radius >= smallest]


def _repair_around(somas: list[Ball], mesh: Trimesh, settings: RepairParameters) -> RepairedNeuron:
    """Repair only the parts of a whole cell that lie near a soma."""
    reaches = [Ball(ball.centre, max(settings.neighbourhood, 5 * ball.radius)) for ball in somas]
    parts, areas = [], []
    for group in _overlapping(reaches):
        near = np.any([norms(mesh.vertices - b.centre) < b.radius for b in group], axis=0)
        region = crop(mesh, near)
        faces = Faces(region)
        parts.append(_repair_region(region, faces, RayCaster(region), settings))
        areas.append(faces.area)
    joined = append_faces([p.mesh.vertices for p in parts], [p.mesh.faces for p in parts])
    histogram = np.average([part.occlusion_histogram for part in parts], axis=0, weights=areas)
    return RepairedNeuron(
        Trimesh(*joined, process=False),
        np.concatenate([part.patched for part in parts]),
        float(np.average([part.removed_share for part in parts], weights=areas)),
        cropped=True,
        rebuilt=any(part.rebuilt for part in parts),
        occlusion_histogram=tuple(histogram.tolist()),
    )


def _overlapping(balls: list[Ball]) -> list[list[Ball]]:
    centres, radii = np.array([b.centre for b in balls]), np.array([b.radius for b in balls])
    touching = norms(centres[:, None] - centres) < radii[:, None] + radii
    groups = group_labels(len(balls), *np.nonzero(touching))
    return [[balls[i] for i in np.flatnonzero(groups == group)] for group in np.unique(groups)]


def _repair_region(
    mesh: Trimesh, faces: Faces, caster: RayCaster, parameters: RepairParameters
) -> RepairedNeuron:
    voxel = max(
        parameters.voxel,
        np.cbrt(box_volume(faces.sample(4000).points) / _MAX_VOXELS),
        2 * np.sqrt(faces.area / _MAX_POINTS),
    )
    surface = faces.cover(voxel / 2)
    patches, patch_of = group_into_patches(surface, max(parameters.patch_size, voxel))
    exposure = ambient_occlusion(patches, caster, parameters.occlusion_rays)
    hidden = hidden_patches(patches, exposure.occlusion, parameters)
    removed_share = float(patches.areas[hidden].sum() / faces.area)
    histogram = _histogram(exposure.occlusion, patches.areas)

    backwards = patches.areas[exposure.backwards].sum() / faces.area
    one_winding = min(backwards, 1 - backwards) < _STRAY_WINDING_SHARE
    is_sound = not hidden.any() and one_winding and is_closed(mesh.faces)
    if is_sound:
        outward = mesh.faces[:, ::-1] if backwards > 0.5 else mesh.faces
        repaired = Trimesh(mesh.vertices, outward, process=False)
        patched = np.zeros(len(mesh.vertices), bool)
    else:
        signs = np.where(exposure.backwards, -1.0, 1.0)[patch_of, None]
        outer = SurfacePoints(surface.points, surface.normals * signs, surface.areas)
        repaired, patched = reconstruct(outer[~hidden[patch_of]], voxel)
    return RepairedNeuron(
        repaired, patched, removed_share, occlusion_histogram=histogram, rebuilt=not is_sound
    )


def _histogram(occlusion: Floats, areas: Floats) -> tuple[float, ...]:
    return tuple(np.histogram(occlusion, 20, (0, 1), weights=areas / areas.sum())[0].tolist())
