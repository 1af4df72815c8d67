import unicodedata

import numpy as np
import pytest
import trimesh

from neuromorph import NeuromorphError, read_mesh
from neuromorph.geometry.topology import is_closed
from neuromorph.io.listing import list_meshes
from neuromorph.io.ply import write_ply

SPHERE = trimesh.creation.icosphere(2)
TRIANGLE = "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 {}\n3 0 1 {}\n"


def exported(kind, **options):
    content = SPHERE.export(file_type=kind, **options)
    return content.encode() if isinstance(content, str) else content


@pytest.mark.parametrize("kind", ["ply", "obj", "off", "stl", "stl_ascii", "glb"])
def test_each_format_gives_the_closed_surface(tmp_path, kind):
    (path := tmp_path / f"célula 1.v2.{kind[:3].upper()}").write_bytes(exported(kind))
    mesh = read_mesh(path)
    assert is_closed(mesh.faces) and mesh.volume == pytest.approx(SPHERE.volume, rel=1e-6)


def test_a_scene_s_transforms_are_applied(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(SPHERE, transform=np.diag([2.0, 2, 2, 1]))
    scene.export(tmp_path / "a.glb")
    assert read_mesh(tmp_path / "a.glb").volume == pytest.approx(8 * SPHERE.volume, rel=1e-6)


def test_our_files_keep_every_digit(tmp_path):
    write_ply(tmp_path / "far.ply", SPHERE.vertices + 1e8, SPHERE.faces)
    assert np.array_equal(read_mesh(tmp_path / "far.ply").vertices, SPHERE.vertices + 1e8)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ply", b"", "empty"),
        ("a.ply", exported("ply")[:-500], "truncated"),
        ("a.ply", exported("ply", encoding="ascii")[:-500], "truncated"),
        ("a.off", exported("off")[:-500], "truncated"),
        ("a.stl", exported("stl")[:-500], "truncated"),
        ("a.stl", exported("stl_ascii")[:-500], "truncated"),
        ("a.glb", exported("glb")[:-500], "truncated"),
        ("a.obj", exported("ply"), "mislabelled: its content is .ply"),
        ("a.ply", b"<html>", "does not start as"),
        ("a.wrl", exported("obj"), "mislabelled"),
        ("a.off", TRIANGLE.format("nan", 2).encode(), "NaN"),
        ("a.off", TRIANGLE.format(0, 7).encode(), "bad index"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "bad index"),
        ("a.ply", trimesh.PointCloud(SPHERE.vertices).export(file_type="ply"), "point cloud"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\n", "point cloud"),
        ("a.ply", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.off", b"OFF\n3 900000000 0\n", "past the limit"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_bad_file_is_refused_with_its_name_and_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(NeuromorphError, match=f"^{name}: .*{cause}"):
        read_mesh(tmp_path / name)


def test_a_folder_s_listing(tmp_path):
    accented = unicodedata.normalize("NFD", "é.1.WRL.GZ")
    for name in (
        accented,
        "a.ply",
        "A.obj",
        ".DS_Store",
        "._b.ply",
        "~$x.xlsx",
        "b.ply.lock",
        "notes.doc",
    ):
        (tmp_path / name).touch()
    listing = list_meshes(tmp_path)
    assert list(listing.files) == ["é.1"] and [path.name for path in listing.unknown] == [
        "notes.doc"
    ]
    assert listing.unusable == {
        "A": "A.obj and a.ply have the same id. Rename or remove all but one"
    }
