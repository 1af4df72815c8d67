"""The smooth surface of a mask that is too large to hold whole."""

from itertools import product

import igl
import numpy as np
from scipy.sparse import csr_array
from skimage.measure import marching_cubes

from neuromorph.arrays import Floats, Ints, Mask
from neuromorph.geometry.topology import directed_edges
from neuromorph.geometry.vectors import dot

TILE = 32
_ROUNDS = 12  # Of averaging with neighbours: over about two voxels each way.
_LEEWAY = 0.45  # Voxels. The surface stays between the centres inside and those outside.


class SparseMask:
    """A mask (z, y, x), of which only the tiles that hold something are kept."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self.tiles: dict[tuple[int, ...], np.ndarray] = {}

    def add(self, corner: tuple[int, ...], block: Mask) -> None:
        """Take in a block whose ``corner`` is that of a tile."""
        for z in range(0, len(block), TILE):
            rows, columns = np.nonzero(block[z : z + TILE].any(axis=0))
            for place in np.unique(rows // TILE << 32 | columns // TILE).tolist():
                y, x = (place >> 32) * TILE, (place & 0xFFFFFFFF) * TILE
                part = block[z : z + TILE, y : y + TILE, x : x + TILE]
                tile = np.zeros((TILE,) * 3, bool)
                tile[tuple(map(slice, part.shape))] = part
                key = tuple((a + b) // TILE for a, b in zip(corner, (z, y, x), strict=True))
                self.tiles[key] = np.packbits(tile, axis=2)

    def with_margin(self, key: tuple[int, ...]) -> Mask:
        """A tile, and the first layer of the next one along each axis."""
        block = np.zeros((TILE + 1,) * 3, bool)
        for steps in product((0, 1), repeat=3):
            packed = self.tiles.get(tuple(a + b for a, b in zip(key, steps, strict=True)))
            if packed is not None:
                z, y, x = (slice(1 if step else TILE) for step in steps)
                there = tuple(slice(TILE, None) if step else slice(TILE) for step in steps)
                block[there] = np.unpackbits(packed[z, y], axis=2)[:, :, x]
        return block


def mask_surface(mask: SparseMask, max_faces: int) -> tuple[Floats, Ints] | None:
    """Closed, as (x, y, z) in voxels from the first one's centre; or None if it is too large.

    Blurring the mask would erase thin necks, so its surface is smoothed, and only within a voxel.
    """
    keys = {
        tuple(a - b for a, b in zip(key, steps, strict=True))
        for key in mask.tiles
        for steps in product((0, 1), repeat=3)
    }
    places, faces, count = [], [], 0
    for key in sorted(keys):
        block = mask.with_margin(key)
        if block.any() and not block.all():
            # Just under a half, so that voxels that share only an edge are joined.
            points, own = marching_cubes(block.astype(np.float32), 0.499)[:2]
            sixteenths = np.rint(16 * (points + TILE * np.array(key) + 1)).astype(np.int64)
            places.append(sixteenths @ (1 << 42, 1 << 21, 1))
            faces.append(own + count)
            count += len(points)
            if 2 * count > 1.2 * max_faces:
                return None
    joined, numbers = np.unique(np.concatenate(places), return_inverse=True)
    vertices = (joined[:, None] >> np.array([0, 21, 42]) & (1 << 21) - 1) / 16 - 1
    triangles = numbers[np.vstack(faces)]
    return _smoothed(vertices, triangles, np.array(mask.shape[::-1])), triangles


def _smoothed(vertices: Floats, faces: Ints, shape: Ints) -> Floats:
    """Averaging takes out the steps. What it also takes off a thin neck all round is put back.

    Where the image ends the surface stays flat, so that a clipped shape still shows it.
    """
    starts, ends = (indices.astype(np.int32) for indices in directed_edges(faces))
    shares = (1 / np.bincount(starts)).astype(np.float32)[starts]
    averaging = csr_array((shares, (starts, ends)), shape=(len(vertices),) * 2)
    del starts, ends, shares
    roughness = (averaging @ vertices - vertices).astype(np.float32)
    moves = np.zeros_like(roughness)
    for _ in range(_ROUNDS):
        moves = roughness + averaging @ moves
    normals = igl.per_vertex_normals(vertices + 0.8 * moves, faces)
    normals = np.nan_to_num(normals, copy=False)
    shrinkage = outward = dot(moves, normals).astype(np.float32)
    for _ in range(_ROUNDS):
        shrinkage = averaging @ shrinkage
    leeway = _LEEWAY * ((vertices >= 0) & (vertices <= shape - 1))
    return vertices + ((outward - shrinkage)[:, None] * normals).clip(-leeway, leeway)
