"""TIFF, OME-TIFF and OME-Zarr volumes, opened without reading their voxels."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import zarr
from zarr.storage import LocalStore

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import check_file
from neuromorph.io.limits import MAX_VOLUME_BYTES
from neuromorph.units import MICROMETRES

_UNITS = MICROMETRES | {
    **dict.fromkeys(("μm", "\\u00b5m", "micron", "microns", "micrometer", "micrometre"), 1.0),
    **dict.fromkeys(("nanometer", "nanometre"), 1e-3),
    **dict.fromkeys(("millimeter", "millimetre"), 1e3),
    **dict.fromkeys(("å", "angstrom"), 1e-4),
    "meter": 1e6,
}
_STACKED = "IQT"  # What a writer that was not told calls the planes of a stack.


@dataclass(frozen=True)
class Image:
    """``shape``, ``chunk`` and what is ``read`` are (z, y, x); the rest is (x, y, z) in µm."""

    shape: tuple[int, ...]
    chunk: tuple[int, ...]
    read: Callable[[tuple[slice, ...]], np.ndarray]
    voxel: Floats | None
    origin: Floats


@contextmanager
def open_image(path: Path) -> Iterator[Image]:
    """Whatever goes wrong in the libraries while it is open is put down to the file."""
    try:
        with ExitStack() as files:
            yield _open_zarr(path) if path.is_dir() else _open_tiff(path, files)
    except (NeuromorphError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each codec has errors of its own.
        raise NeuromorphError(
            f"it cannot be read as a volume ({error}). Copy or export it again"
        ) from error


def _open_tiff(path: Path, files: ExitStack) -> Image:
    check_file(path, MAX_VOLUME_BYTES)
    complaints = files.enter_context(_logged_errors())
    tiff = files.enter_context(tifffile.TiffFile(path))
    if len(tiff.series) > 1 and all(s.shape == tiff.series[0].shape[-2:] for s in tiff.series):
        tiff = files.enter_context(tifffile.TiffFile(path, is_shaped=False))  # Plane by plane.
    if len(tiff.series) != 1:
        raise NeuromorphError(f"it holds {len(tiff.series)} images. Save the one mask alone")
    series = tiff.series[0]
    stated = (tiff.imagej_metadata or {}).get("images", 1)
    planes = series.size // (series.keyframe.imagelength * series.keyframe.imagewidth)
    if complaints or planes < stated or any(page is None for page in series.pages):
        raise NeuromorphError(
            "it is truncated or damaged: planes are missing. Copy or export it again"
        )
    store = files.enter_context(series.aszarr(level=0, chunkmode="page"))
    axes = series.axes
    if "Z" not in axes and axes[0] in _STACKED + "C" * (tiff.is_imagej and len(axes) == 3):
        axes = "Z" + axes[1:]
    return _image(zarr.open_array(store, mode="r"), axes, _tiff_voxel(tiff), np.zeros(3))


@contextmanager
def _logged_errors() -> Iterator[list[str]]:
    """tifffile only logs that the chain of planes breaks off, and goes on with those it has."""
    errors: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return False

    tifffile.logger().addFilter(keep)
    try:
        yield errors
    finally:
        tifffile.logger().removeFilter(keep)


def _tiff_voxel(tiff: tifffile.TiffFile) -> Floats | None:
    if tiff.is_ome:
        pixels = tifffile.xml2dict(tiff.ome_metadata or "")["OME"]["Image"]["Pixels"]
        sizes = [pixels.get(f"PhysicalSize{axis}") for axis in "XYZ"]
        return _in_micrometres(sizes, [pixels.get(f"PhysicalSize{a}Unit", "um") for a in "XYZ"])
    stated, tags = tiff.imagej_metadata or {}, tiff.pages.first.tags
    if "unit" not in stated or "XResolution" not in tags:
        return None
    sizes = [1 / tiff.pages.first.resolution[axis] for axis in (0, 1)] + [stated.get("spacing")]
    units = [stated.get(key, stated["unit"]) for key in ("unit", "yunit", "zunit")]
    return _in_micrometres(sizes, units)


def _in_micrometres(sizes: Sequence[float | None], units: Sequence[str | None]) -> Floats | None:
    factors = [_UNITS.get(str(unit).casefold(), np.nan) for unit in units]
    voxel = np.array(sizes, float) * factors
    return voxel if (voxel > 0).all() else None


def _open_zarr(path: Path) -> Image:
    node = zarr.open(LocalStore(path, read_only=True), mode="r")
    if isinstance(node, zarr.Array):
        return _image(node, "ZYX" if node.ndim == 3 else "?" * node.ndim, None, np.zeros(3))
    if isinstance(labels := node.get("labels"), zarr.Group):  # Beside the intensities.
        names = _ome(labels).get("labels", [])
        if len(names) != 1:
            raise NeuromorphError(
                f"it has the labels {', '.join(names)}. Give one as its own store"
            )
        node = labels[names[0]]
    if not _ome(node).get("multiscales") or not isinstance(node, zarr.Group):
        raise NeuromorphError("it is a Zarr store, but not OME-Zarr. Export it as that, or as TIFF")
    pyramid = _ome(node)["multiscales"][0]
    finest = pyramid["datasets"][0]
    axes = [a if isinstance(a, dict) else {"name": a} for a in pyramid.get("axes", "tczyx")]
    names = "".join(axis["name"][0].upper() for axis in axes)
    sizes, shifts = np.ones(len(axes)), np.zeros(len(axes))
    for step in (
        s for part in (finest, pyramid) for s in part.get("coordinateTransformations", ())
    ):
        sizes = sizes * step.get("scale", 1)
        shifts = shifts * step.get("scale", 1) + step.get("translation", 0)
    order = [names.find(axis) for axis in "XYZ"]
    voxel = _in_micrometres(sizes[order].tolist(), [axes[n].get("unit") for n in order])
    origin = np.zeros(3) if voxel is None else shifts[order] * voxel / sizes[order]
    return _image(node[finest["path"]], names, voxel, origin)


def _ome(node: Any) -> Any:
    return node.attrs.get("ome", node.attrs)


def _image(array: Any, axes: str, voxel: Floats | None, origin: Floats) -> Image:
    sizes = dict(zip(axes, array.shape, strict=True))
    if min(sizes.get(axis, 1) for axis in "ZYX") < 2:
        raise NeuromorphError("it is no stack of planes. Give a 3D mask in one file")
    if array.size > sizes["Z"] * sizes["Y"] * sizes["X"]:
        raise NeuromorphError(
            "it has several channels, colours or times. Save the one mask alone, in grey"
        )
    kept = [axis for axis in axes if axis in "ZYX"]

    def read(box: tuple[slice, ...]) -> np.ndarray:
        block = array[tuple(box["ZYX".index(axis)] if axis in kept else 0 for axis in axes)]
        return block.transpose([kept.index(axis) for axis in "ZYX"])

    shape, chunk = (tuple(s[axes.index(a)] for a in "ZYX") for s in (array.shape, array.chunks))
    return Image(shape, chunk, read, voxel, origin)
