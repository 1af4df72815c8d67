"""The surface of a mask or of one label in a volume, which is read in blocks."""

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import product
from math import prod
from pathlib import Path

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.geometry.voxels import TILE, SparseMask, mask_surface
from neuromorph.io.files import naming
from neuromorph.io.formats.images import Image, open_image
from neuromorph.io.limits import MAX_FACES, MAX_VOXELS
from neuromorph.units import Scale, scale_of

_BLOCK_VOXELS = 2**25
_PLAUSIBLE = (0.5, 50_000)  # µm
_EVEN = 0.5  # In a label, more voxels than this equal the next.
_INTENSITIES = (
    "it holds intensities, and not a mask or labels. Segment it first, as with ilastik or "
    "Labkit, and give the mask"
)


def read_volume(
    path: str | Path, label: int | Sequence[int] = (), *, scale: Scale | None = None
) -> Trimesh:
    """The surface in µm of a mask or a ``label``, or of several together, in TIFF or OME-Zarr.

    A ``scale`` wins over the voxel size in the file, with a warning if they differ.
    """
    with naming(Path(path)):
        labels = np.ravel(label).tolist()
        mesh, notes = read_with_notes(
            Path(path), None if scale is None else scale_of(scale), labels
        )
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return mesh


def read_with_notes(
    path: Path, scale: Scale | None, labels: Sequence[int]
) -> tuple[Trimesh, list[str]]:
    """The surface, and what is to be said of it."""
    with open_image(path) as image:
        if prod(image.shape) > MAX_VOXELS or max(image.shape) > 100_000:
            raise NeuromorphError(
                f"it has {' × '.join(map(str, image.shape[::-1]))} voxels, past the limit of "
                f"{MAX_VOXELS:,}. Crop it"
            )
        voxel = image.voxel if scale is None else np.broadcast_to(scale, 3)
        if voxel is None:
            raise NeuromorphError(
                "it does not state its voxel size. Give that in µm as the scale: X,Y,Z"
            )
        if not _PLAUSIBLE[0] < (across := max(voxel * image.shape[::-1])) < _PLAUSIBLE[1]:
            raise NeuromorphError(
                f"wrong voxel size: at {_in_words(voxel)} µm the image is {across:.3g} µm across. "
                "Give the true one in µm as the scale: X,Y,Z"
            )
        mask = _read_mask(image, labels)
    surface = mask_surface(mask, MAX_FACES)
    if surface is None:
        raise NeuromorphError(
            f"its surface has over {MAX_FACES:,} faces, the limit. Crop it, or downsample it"
        )
    notes = []
    if image.voxel is not None and not np.allclose(voxel, image.voxel, rtol=1e-3):
        stated = _in_words(image.voxel)
        notes.append(f"{path.name} states voxels of {stated} µm, and the given scale is used")
    return Trimesh(surface[0] * voxel + image.origin, surface[1], process=False), notes


def _in_words(voxel: Floats) -> str:
    return ",".join(f"{side:g}" for side in voxel)


def _read_mask(image: Image, labels: Sequence[int]) -> SparseMask:
    mask, sizes = SparseMask(image.shape), Counter[int]()
    steps, corners = _block_shape(image), 0
    for corner in product(*map(range, (0, 0, 0), image.shape, steps)):
        block = image.read(tuple(slice(a, a + b) for a, b in zip(corner, steps, strict=True)))
        if not (block.any() or 0 in labels):
            continue
        _refuse_intensities(block)
        inside = block == labels[0] if labels else block != 0
        for label in labels[1:]:
            inside |= block == label
        if not labels:
            sizes.update(_sizes(block[inside]))
        if len(sizes) < 2:
            mask.add(corner, inside)
        for voxel in product(*((0, side - 1) for side in image.shape)):
            local = np.subtract(voxel, corner)
            corners += bool((local >= 0).all() and (local < steps).all() and inside[tuple(local)])
    if len(sizes) > 1:
        largest = some_of((str(label) for label, _ in sizes.most_common()), 8)
        raise NeuromorphError(
            f"it has {len(sizes):,} labels, the largest first: {largest}. "
            "Name the cell's with --label, or in a volume_label column"
        )
    if not mask.tiles:
        what = f"no voxel has the label {some_of(map(str, labels))}" if labels else "it is all 0"
        raise NeuromorphError(f"{what}. Check the segmentation")
    if corners == 8:
        raise NeuromorphError(
            "it fills every corner of the image, as a background does. Give the cell's label, "
            "which is 0 in an inverted mask"
        )
    return mask


def _block_shape(image: Image) -> tuple[int, ...]:
    """Whole tiles, and as far as may be whole chunks of the file."""
    steps = [-(-side // TILE) * TILE for side in image.chunk]
    for axis in (2, 1, 0):
        while steps[axis] < image.shape[axis] and 2 * prod(steps) <= _BLOCK_VOXELS:
            steps[axis] *= 2
    return tuple(steps)


def _sizes(values: np.ndarray) -> dict[int, int]:
    """Counted by runs, since labels come in long ones."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    labels, runs = np.unique(values[starts], return_inverse=True)
    counts = np.bincount(runs, np.diff(starts, append=len(values)))
    return dict(zip(map(int, labels), map(int, counts), strict=True))


def _refuse_intensities(block: np.ndarray) -> None:
    plane = block[len(block) // 2]
    both = (plane[:, 1:] != 0) & (plane[:, :-1] != 0)
    is_uneven = both.sum() > 100 and (plane[:, 1:] == plane[:, :-1])[both].mean() < _EVEN
    if is_uneven or (block.dtype.kind == "f" and (block != np.round(block)).any()):
        raise NeuromorphError(_INTENSITIES)
