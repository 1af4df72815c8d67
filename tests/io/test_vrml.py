import gzip
import resource
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuromorph import NeuromorphError, read_mesh
from neuromorph.io.vrml.shapes import read_insertion_points, read_shapes
from tests.commands import call

POINTS = (
    "point [ 0 0 0, 1 0 0, 1 1 0, 0 1 0, # a ] in a comment\n 0 0 1, 1 0 1, 1 1 1, 0 1 1, 9 9 9 ]"
)
QUADS = "coordIndex [ 0 3 2 1 -1 4 5 6 7 -1 0 1 5 4 -1 1 2 6 5 -1 2 3 7 6 -1 3 0 4 7 ]"
CUBE = f"Shape {{ geometry IndexedFaceSet {{ coord Coordinate {{ {POINTS} }} {QUADS} }} }}"
OLD_CUBE = f"Coordinate3 {{ {POINTS} }} IndexedFaceSet {{ {QUADS} }}"
MOVED = "translation 5 0 0 rotation 0 0 1 1.5707963268"
NESTED = f"Transform {{ {MOVED} children Transform {{ scale 2 3 4 children [ DEF A {CUBE} ] }} }}"


def written(folder, body, name="a.wrl"):
    text = f"#VRML V2.0 utf8\n{body}".encode()
    (folder / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    return folder / name


@pytest.mark.parametrize(
    ("body", "low", "volume"),
    [
        (CUBE, 0, 1),
        (NESTED, 2, 24),
        (NESTED.replace("Transform", "VRMLTransform").replace("Shape", "VRMLShape"), 2, 24),
        (f"{NESTED} USE A", 0, 25),
        (f"Transform {{ scale 2 2 2 }} {CUBE}", 0, 1),
        (f"Transform {{ center 1 1 1 scale 2 2 2 children {CUBE} }}", -1, 8),
        (f"Transform {{ scale -1 1 1 children {CUBE} }}", -1, 1),
        (CUBE.replace("coordIndex", "ccw FALSE coordIndex"), 0, -1),
        (f"Switch {{ whichChoice 1 choice [ {CUBE} {NESTED} ] }}", 2, 24),
        (f'WorldInfo {{ title "a }} # \\" [" }} {CUBE} ROUTE a.b TO c.d', 0, 1),
        (
            f"Separator {{ Transform {{ {MOVED} }} Scale {{ scaleFactor 2 3 4 }} {OLD_CUBE} }}",
            2,
            24,
        ),
        (f"Separator {{ Separator {{ Scale {{ scaleFactor 2 2 2 }} }} {OLD_CUBE} }}", 0, 1),
        (f"Separator {{ ShapeHints {{ vertexOrdering CLOCKWISE }} {OLD_CUBE} }}", 0, -1),
        (
            "Separator "
            f"{{ MatrixTransform {{ matrix 1 0 0 0 0 1 0 0 0 0 1 0 7 0 0 1 }} {OLD_CUBE} }}",
            7,
            1,
        ),
    ],
    ids=range(14),
)
def test_cubes_stand_where_the_file_puts_them(tmp_path, body, low, volume):
    mesh = read_mesh(written(tmp_path, body, "a.iv.gz"))
    assert (mesh.bounds[0, 0], mesh.volume) == pytest.approx((low, volume), abs=1e-6)
    assert len(mesh.vertices) % 8 == 0


def test_a_concave_polygon_keeps_its_area(tmp_path):
    points = "point [ 2 1 0, 1 1 0, 1 2 0, 0 2 0, 0 0 0, 2 0 0 ]"
    mesh = read_mesh(
        written(
            tmp_path, f"Coordinate3 {{ {points} }} IndexedFaceSet {{ coordIndex [ 0 1 2 3 4 5 ] }}"
        )
    )
    assert mesh.area == pytest.approx(3) and mesh.face_normals[:, 2].min() > 0


def test_geometry_that_is_not_read_is_named(tmp_path):
    with pytest.warns(UserWarning, match="1 Sphere, 1 EXTERNPROTO Blob"):
        read_mesh(
            written(
                tmp_path,
                f'EXTERNPROTO Blob [] "b.wrl" {CUBE} Shape {{ geometry Sphere {{}} }} Blob {{}}',
            )
        )
    with pytest.raises(NeuromorphError, match="only geometry that is not read: 1 Inline"):
        read_mesh(written(tmp_path, 'Inline { url "other.wrl" }'))


def test_markers_are_insertion_points_and_not_shapes(tmp_path):
    markers = " ".join(f"Transform {{ translation {x} 2 3 children {CUBE} }}" for x in (0, 1))
    path = written(
        tmp_path, f"DEF bpMeasurementPointsInventor Group {{ children [ {markers} ] }} {CUBE}"
    )
    assert read_insertion_points(path).tolist() == [[0, 2, 3], [1, 2, 3]]
    assert len(read_shapes(path).parts) == 1


@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 400),
            st.integers(0, 9),
            st.sampled_from([*'{}[]"#,-', "", " USE A ", " DEF ", "1e999", " PROTO ", "\xff"]),
        ),
        max_size=4,
    )
)
def test_any_damage_gives_a_mesh_or_a_message(tmp_path_factory, edits):
    text = f"{NESTED} USE A"
    for position, length, insert in edits:
        text = text[:position] + insert + text[position + length :]
    with suppress(NeuromorphError), np.errstate(all="ignore"):
        vertices, faces = read_shapes(written(tmp_path_factory.getbasetemp(), text)).whole()
        assert np.isfinite(vertices).all() and faces.max() < len(vertices)


def doubling(first, times):
    return f"DEF N0 {first} " + " ".join(
        f"DEF N{i + 1} Group {{ children [ USE N{i} USE N{i} ] }}" for i in range(times)
    )


@pytest.mark.skipif(sys.platform != "linux", reason="memory caps work on Linux only")
def test_limits_are_enforced_within_little_memory(tmp_path):
    large = CUBE.replace("coordIndex [", "coordIndex [" + "0 1 2 -1 " * 20_000)
    paths = [
        written(tmp_path, "Group { children " * 100_000, "deep.wrl"),
        written(tmp_path, doubling(CUBE, 60), "uses.wrl"),
        written(tmp_path, doubling(large, 12), "faces.wrl"),
        tmp_path / "bomb.wrl.gz",
        tmp_path / "huge.ply",
    ]
    paths[3].write_bytes(gzip.compress(b" " * 50_000_000) * 40)
    with paths[4].open("wb") as file:
        file.truncate(3_000_000_000)
    program = (
        "import sys; from neuromorph.io.meshes import read_mesh, NeuromorphError\n"
        "for path in sys.argv[1:]:\n"
        "    try: read_mesh(path)\n"
        "    except NeuromorphError as error: print(error)"
    )
    done = call(
        sys.executable,
        "-c",
        program,
        *paths,
        env={"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (700_000_000,) * 2),
    )
    assert done.stdout.count("the limit of") == len(paths)


def test_imaris_layouts_and_public_files(data):
    folder = data / "vrml/imaris_layout"
    originals = [read_mesh(data / f"confocal_spines/spines/1/spine_{i}.off") for i in range(20)]
    for name in ("spines_own_points.vrml", "spines_shared_points.vrml"):
        parts = read_shapes(folder / name).parts
        assert [len(faces) for _, faces in parts] == [len(mesh.faces) for mesh in originals]
        assert sum(len(vertices) for vertices, _ in parts) == 12_492
    assert read_insertion_points(folder / "insertion_points.vrml").shape == (20, 3)
    neuron = "humantempidm16porta1secc1somacel10"
    expected = read_mesh(data / f"human_neurons/damaged/{neuron}.ply").area
    assert read_mesh(folder / f"{neuron}.vrml").area == pytest.approx(expected, rel=1e-3)
    counts = {"Wuson.wrl": 3732, "indexedfaceset.iv": 40 * 6, "indexedfaceset.wrl": 28 * 6}
    assert {name: len(read_mesh(data / "vrml/public" / name).faces) for name in counts} == counts
