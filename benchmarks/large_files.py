"""Reading VRML against pymeshlab, and cutting very large cells."""

import tempfile
from pathlib import Path

import pymeshlab

from benchmarks.timing import neuromorph, public_data, seconds, show
from neuromorph import read_mesh
from neuromorph.io.ply import write_ply


def main(work: Path) -> None:
    """The large VRML files repeat the sample's scene; the large cell is a real one, subdivided."""
    path = next(public_data().glob("vrml/imaris_layout/human*.vrml"))
    (work / "peer.wrl").write_bytes(path.read_bytes())
    theirs = seconds(lambda: pymeshlab.MeshSet().load_new_mesh(str(work / "peer.wrl")), 2)
    ours = seconds(lambda: read_mesh(path), 3)
    show("reading VRML, 7 MB", f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.1f}×", "≥ 2×")
    for copies in (7, 74):
        (work / "large.wrl").write_bytes(path.read_bytes() * copies)
        megabytes = (work / "large.wrl").stat().st_size / 1e6
        show(
            f"  {megabytes:.0f} MB",
            f"{seconds(lambda: read_mesh(work / 'large.wrl')):.1f} s",
            "linear",
        )

    cells = public_data() / "em_neurons"
    whole = cells / "mouse_864691134918210058.glb"
    mesh = read_mesh(whole).subdivide().subdivide().subdivide().subdivide()
    write_ply(work / "fine.ply", mesh.vertices, mesh.faces)
    for name, file, scale in (
        ("a cropped cell", cells / "mouse_cropped.obj", 0.001),
        ("a cell 0.64 mm across", whole, 400),
        (f"the same in {len(mesh.faces):,} faces", work / "fine.ply", 400),
    ):
        cost = neuromorph("soma", "cut", file, "--scale", scale, "-o", work / "out")
        show(f"soma cut, {name}", f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
