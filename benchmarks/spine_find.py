"""Finding spines: against meshmash's features, on a whole cell, and in a large volume.

meshmash needs Python 3.12. Give the path of one that has it, if this one does not.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from scipy.spatial.transform import Rotation

import neuromorph as nm
from benchmarks.timing import neuromorph, public_data, seconds, show
from neuromorph.geometry.voxels import SparseMask, mask_surface
from neuromorph.io.ply import write_ply
from neuromorph.io.tables import read_own_csv
from neuromorph.synthetic.dendrites import PlantedShaft

_PEER = """
import sys, timeit, numpy, meshmash
mesh = numpy.load(sys.argv[1])
work = lambda: meshmash.condensed_hks_pipeline((mesh["vertices"], mesh["faces"]), verbose=False)
print(min(timeit.repeat(work, number=1, repeat=3)))
"""
_VOXEL = 0.11  # µm, for about 1,000 faces to a spine.
_REPEAT = 32  # µm


def against_meshmash(work: Path, python: str) -> None:
    """Both warm."""
    mesh = nm.read_mesh(public_data() / "em_dendrites/surfaces/harris.ply")
    ours = seconds(lambda: nm.find_spines(mesh), repeats=4)
    np.savez(work / "harris.npz", vertices=mesh.vertices * 1000, faces=mesh.faces)
    command = [python, "-c", _PEER, work / "harris.npz"]
    theirs = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])
    figure = f"{ours:.2f} s: {ours / theirs:.2f} of {theirs:.2f} s"
    show("harris, found and measured, against meshmash", figure, "≤ 0.5")


def _spiny_stretch() -> np.ndarray:
    """A mask (z, y, x) of straight shaft with one spine to a µm, which can be laid end to end."""
    rng = np.random.default_rng(0)
    shaft = PlantedShaft(rng, _REPEAT, 0.9, 1.6, _VOXEL, sway=0)
    for base, outward in zip(*shaft.roots(_REPEAT), strict=True):
        head = base + rng.uniform(0.7, 1.2) * outward
        shaft.grid.add_rod(base - 0.2 * outward, head, 0.11)
        shaft.grid.add_rod(head, head, rng.uniform(0.22, 0.35))
    return shaft.grid.mask[:, :, 3:-3]


def whole_cell(work: Path, spines: int) -> None:
    """A comb: a trunk, with branches of about 125 µm."""
    tooth = np.tile(_spiny_stretch(), 4)
    teeth, depth, wide = spines // (4 * _REPEAT), len(tooth), 64
    mask = SparseMask((depth, teeth * wide, tooth.shape[2] + 32))
    z, x = np.ogrid[:depth, : mask.shape[2]]
    block = np.zeros((depth, wide, mask.shape[2]), bool)
    block[:, : tooth.shape[1], 16:-16] = tooth[:, :wide]
    block |= (np.hypot(z - depth // 2, x - 16) < 6)[:, None]
    for number in range(teeth):
        mask.add((0, number * wide, 0), block)
    vertices, faces = mask_surface(mask, 10**8)
    write_ply(work / "cell.ply", Rotation.random(rng=0).apply(vertices * _VOXEL), faces)
    cost = neuromorph("spine", "find", work / "cell.ply", "-o", work / "cell")
    [row] = read_own_csv(work / "cell/dendrites.csv")
    what = f"{len(faces):,} faces, {row['spines']:,} of {teeth * 4 * _REPEAT:,} spines"
    show(what, f"{cost.seconds:.0f} s, {cost.megabytes:,.0f} MB", "linear, ≤ 4 GB")


def large_volume(work: Path, side: int = 2048) -> None:
    """One dendrite runs through it."""
    dendrite = np.tile(_spiny_stretch(), 8)[:, :, :side]

    def planes() -> object:
        for z in range(side):
            plane = np.zeros((side, side), np.uint8)
            if 0 <= z - side // 2 < len(dendrite):
                plane[1000 : 1000 + dendrite.shape[1]] = dendrite[z - side // 2]
            yield plane

    options = {"shape": (side,) * 3, "dtype": np.uint8, "compression": "zlib", "bigtiff": True}
    tifffile.imwrite(work / "large.tif", planes(), **options)
    cost = neuromorph("spine", "find", work / "large.tif", "--scale", _VOXEL, "-o", work / "large")
    [row] = read_own_csv(work / "large/dendrites.csv")
    what = f"{side}³ voxels, {row['spines']} spines"
    show(what, f"{cost.seconds:.0f} s, {cost.megabytes:,.0f} MB", "≤ 4 GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        against_meshmash(Path(folder), sys.argv[1] if len(sys.argv) > 1 else sys.executable)
        for count in (1024, 10_240):
            whole_cell(Path(folder), count)
        large_volume(Path(folder))
