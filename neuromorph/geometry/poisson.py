"""Poisson reconstruction: a closed surface through oriented points, solved by FFT."""

from itertools import product

import numpy as np
from scipy import fft
from skimage.measure import marching_cubes
from trimesh import Trimesh

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.measures import cone_volumes
from neuromorph.geometry.sampling import SurfacePoints
from neuromorph.geometry.topology import face_pieces, keep_faces

_MARGIN_VOXELS = 4


def principal_axes(points: Floats, weights: Floats | None = None) -> Floats:
    """A rotation (3, 3) whose rows are the points' principal axes, longest last."""
    axes = np.linalg.eigh(np.cov(points.T, aweights=weights, bias=True))[1].T
    return axes * np.sign(np.linalg.det(axes))


def box_volume(points: Floats) -> float:
    """Volume of the box, along the principal axes, that a reconstruction would fill."""
    return float(np.ptp(principal_axes(points) @ points.T, axis=1).prod())


def reconstruct(surface: SurfacePoints, voxel: float) -> tuple[Trimesh, Mask]:
    """The closed, outward-facing surface of the solid that the points bound.

    Also returns which of its vertices are made up: over a voxel from every point.
    """
    some = slice(None, None, 1 + len(surface.areas) // 20_000)
    axes = principal_axes(surface.points[some], surface.areas[some])
    local = axes @ (surface.points - surface.points[0]).T / voxel
    corner = local.min(axis=1) - _MARGIN_VOXELS
    local -= corner[:, None]
    shape = tuple(fft.next_fast_len(int(top) + _MARGIN_VOXELS + 2, True) for top in local.max(1))

    flux = axes @ surface.normals.T * surface.areas / voxel**2
    inside = _solve_poisson(_divergence(local, flux, shape))
    if np.count_nonzero(inside > 0.5) < 27:
        raise NeuromorphError("the surface encloses no volume: it is flat or too torn to close")
    vertices, faces, _, _ = marching_cubes(inside, 0.5, gradient_direction="ascent")

    world = (vertices + corner) * voxel @ axes + surface.points[0]
    solid, used = keep_faces(Trimesh(world, faces, process=False), _on_solids(vertices, faces))
    return solid, ~_near(vertices[used].T, local, shape)


def _divergence(positions: Floats, flux: Floats, shape: tuple[int, ...]) -> Floats:
    """Divergence of the points' flux (3, n), spread trilinearly on a staggered grid."""
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    divergence = np.zeros(np.prod(shape), np.float32)
    field = np.empty_like(divergence)
    for axis in range(3):
        shifted = positions - 0.5 * np.eye(3)[axis][:, None]
        cells = shifted.astype(np.intp)
        upper = (shifted - cells).astype(np.float32)
        shares = np.array([1 - upper, upper])
        first, amounts = strides @ cells, flux[axis].astype(np.float32)
        field.fill(0)
        for i, j, k in product((0, 1), repeat=3):
            spread = amounts * shares[i, 0] * shares[j, 1] * shares[k, 2]
            np.add.at(field[strides @ (i, j, k) :], first, spread)
        divergence += field
        divergence[strides[axis] :] -= field[: -strides[axis]]
    return divergence.reshape(shape)


def _solve_poisson(divergence: Floats) -> Floats:
    """The field that is 1 inside the surface and 0 outside it."""
    shape = divergence.shape
    frequencies = [fft.fftfreq(shape[0]), fft.fftfreq(shape[1]), fft.rfftfreq(shape[2])]
    x, y, z = np.ix_(*((4 * np.sin(np.pi * f) ** 2).astype(np.float32) for f in frequencies))
    laplacian = x + y + z
    laplacian[0, 0, 0] = np.inf
    spectrum = fft.rfftn(divergence)
    # The constant undoes, to second order, the blur of the grid, which would thin the dendrites.
    spectrum *= 1 / laplacian + 1 / 6
    inside: Floats = fft.irfftn(spectrum, shape, overwrite_x=True)
    inside -= np.median([np.median(inside[0]), np.median(inside[:, 0]), np.median(inside[..., 0])])
    # An empty outer layer closes the surface whatever the points were.
    inside[[0, -1]] = inside[:, [0, -1]] = inside[..., [0, -1]] = 0
    return inside


def _on_solids(vertices: Floats, faces: Ints) -> Mask:
    """Which faces belong to a piece that holds at least a voxel: not a speck, not a bubble."""
    pieces = face_pieces(faces)
    volumes = np.bincount(pieces, cone_volumes(vertices.astype(float).take(faces.T, axis=0)))
    return volumes[pieces] >= 1


def _near(queries: Floats, positions: Floats, shape: tuple[int, ...]) -> Mask:
    """Whether each query (3, m) has one of the positions (3, n) in a voxel next to it."""
    occupied = np.zeros(shape, bool)
    occupied[tuple(np.rint(positions).astype(np.intp))] = True
    x, y, z = queries.astype(np.intp)
    return np.any([occupied[x + i, y + j, z + k] for i, j, k in product((0, 1), repeat=3)], axis=0)
