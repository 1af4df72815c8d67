import numpy as np
import pytest
import tifffile
import zarr

import neuromorph as nm

VOXEL = np.array([0.1, 0.1, 0.25])
CENTRE, RADIUS = np.array([3.3, 3.1, 8.1]), 2.0
OME = {"axes": "ZYX", "PhysicalSizeX": 0.1, "PhysicalSizeY": 0.1, "PhysicalSizeZ": 0.25}
IN_NM = {**{k: v * 1000 for k, v in OME.items() if k != "axes"}, "axes": "ZYX"}
IN_NM |= {f"PhysicalSize{axis}Unit": "nm" for axis in "XYZ"}


def ball():
    """Across the seams of tiles."""
    places = np.stack(np.indices((45, 60, 70))[::-1], axis=-1) * VOXEL
    return (np.linalg.norm(places - CENTRE, axis=-1) < RADIUS).astype(np.uint8)


def ome_zarr(path, mask, version):
    group = zarr.open_group(path, mode="w", zarr_format=version)
    group.create_array("0", data=mask[None], chunks=(1, 20, 32, 50))
    axes = [{"name": "c"}, *({"name": name, "unit": "micrometer"} for name in "zyx")]
    scale = [{"type": "scale", "scale": [1, 0.25, 0.1, 0.1]}]
    pyramid = {
        "multiscales": [
            {"axes": axes, "datasets": [{"path": "0", "coordinateTransformations": scale}]}
        ]
    }
    group.attrs.update({"ome": pyramid} if version == 3 else pyramid)


def beside_intensities(path, mask):
    zarr.open_group(path, mode="w", zarr_format=2).create_group("labels").attrs["labels"] = ["cell"]
    ome_zarr(path / "labels/cell", mask, 2)


def plane_by_plane(path, mask):
    for plane in mask:
        tifffile.imwrite(path, plane, append=True)


IMAGEJ = {
    "imagej": True,
    "resolution": (10, 10),
    "metadata": {"axes": "ZYX", "spacing": 0.25, "unit": "micron"},
}
WRITERS = {
    "a.ome.tif": lambda path, mask: tifffile.imwrite(
        path, 7 * mask, metadata=OME, compression="lzw"
    ),
    "nm.OME.TIFF": lambda path, mask: tifffile.imwrite(
        path, mask, ome=True, metadata=IN_NM, tile=(32, 32)
    ),
    "fiji.tif": lambda path, mask: tifffile.imwrite(path, 255 * mask, **IMAGEJ),
    "two.zarr": lambda path, mask: ome_zarr(path, mask, 2),
    "three.ome.zarr": lambda path, mask: ome_zarr(path, mask, 3),
    "image.zarr": beside_intensities,
    "plain_bits.tif": lambda path, mask: tifffile.imwrite(path, mask > 0),
    "plain_floats.tif": lambda path, mask: tifffile.imwrite(path, mask.astype("f4"), metadata=None),
    "plain_planes.tif": plane_by_plane,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_ball_comes_back_smooth_and_in_place(tmp_path, name):
    WRITERS[name](path := tmp_path / name, ball())
    if name.startswith("plain"):
        with pytest.raises(nm.NeuromorphError, match="does not state its voxel size"):
            nm.read_volume(path)
    mesh = nm.read_volume(path, scale=VOXEL if name.startswith("plain") else None)
    assert mesh.is_watertight and mesh.center_mass == pytest.approx(CENTRE, abs=0.02)
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * RADIUS**3, rel=0.01)
    assert mesh.area == pytest.approx(4 * np.pi * RADIUS**2, rel=0.01)


@pytest.mark.parametrize("radius", [1, 2])
def test_a_neck_of_a_few_voxels_keeps_its_width(tmp_path, radius):
    places, axis = np.stack(np.indices((60,) * 3), axis=-1) - 29.3, np.array([2, 3, 6]) / 7
    rod = (np.linalg.norm(np.cross(places, axis), axis=-1) < radius) & (np.abs(places @ axis) < 25)
    tifffile.imwrite(tmp_path / "rod.tif", rod)
    mesh = nm.read_volume(tmp_path / "rod.tif", scale=1)
    assert mesh.body_count == 1 and np.sqrt(mesh.volume / 50 / np.pi) == pytest.approx(
        radius, abs=0.15
    )


def two_labels(mask):
    return mask * (1 + (np.arange(70) > 33)).astype(np.uint8)


def test_labels_are_taken_alone_or_together(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.ome.tif", two_labels(ball()), metadata=OME)
    volumes = [nm.read_volume(path, label).volume for label in (1, 2, [1, 2])]
    assert volumes == pytest.approx([17.4, 16.1, 33.5], rel=0.02)
    with pytest.raises(nm.NeuromorphError, match="no voxel has the label 3"):
        nm.read_volume(path, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (two_labels, "2 labels, the largest first: 1, 2"),
        (lambda mask: np.random.default_rng(0).poisson(5 + 90 * mask).astype("u2"), "intensities"),
        (lambda mask: 0.9 * mask.astype("f4"), "intensities"),
        (lambda mask: 1 - mask, "inverted"),
        (lambda mask: 0 * mask, "all 0"),
        (lambda mask: mask[30], "no stack"),
        (lambda mask: np.stack([mask] * 3, axis=-1), "several channels"),
    ],
)
def test_what_is_no_mask_is_refused(tmp_path, change, message):
    tifffile.imwrite(tmp_path / "a.tif", change(ball()))
    with pytest.raises(nm.NeuromorphError, match=f"a.tif: .*{message}"):
        nm.read_volume(tmp_path / "a.tif", scale=0.1)


@pytest.mark.parametrize("name", ["a.ome.tif", "fiji.tif", "plain_floats.tif"])
@pytest.mark.parametrize("share", [0.001, 0.7])
def test_a_truncated_file_is_refused(tmp_path, name, share):
    WRITERS[name](path := tmp_path / name, ball())
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(nm.NeuromorphError, match="export it again"):
        nm.read_volume(path, scale=VOXEL)
