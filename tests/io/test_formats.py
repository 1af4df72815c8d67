"""Files as their specifications allow them, with volumes and areas that are known."""

import json
import struct
from contextlib import suppress

import DracoPy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuromorph import NeuromorphError, read_mesh
from neuromorph.io.meshes import read_contents

CORNERS = np.array([[x, y, z] for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))], float)
QUADS = [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]
TRIANGLES = [[q[0], q[i], q[i + 1]] for q in QUADS for i in (1, 2)]
MIXED = TRIANGLES[:2] + QUADS[1:]


def obj(size=1.0, offset=1, vertex="v {} {} {}", corner="{}", face="f {}"):
    lines = [vertex.format(*point) for point in CORNERS * size]
    lines += [face.format(" ".join(corner.format(i + offset) for i in quad)) for quad in QUADS]
    return "\n".join(lines) + "\n"


def rows(faces):
    return "".join(f"{len(face)} {' '.join(map(str, face))}\n" for face in faces)


def off(header="OFF\n8 7 0", after=""):
    return f"{header}\n" + "".join(f"{x} {y} {z}{after}\n" for x, y, z in CORNERS) + rows(MIXED)


def ply(form, faces=MIXED, comment=b"", flag=False):
    header = f"ply\nformat {form} 1.0\n".encode() + comment
    header += b"element vertex 8\nproperty double x\nproperty double y\nproperty double z\n"
    header += b"element face %d\nproperty list uint8 int32 vertex_index\n" % len(faces)
    header += b"property short flag\n" * flag + b"end_header\n"
    if form == "ascii":
        return header + ("".join(f"{x} {y} {z}\n" for x, y, z in CORNERS) + rows(faces)).encode()
    order = "<" if "little" in form else ">"
    body = (struct.pack(f"{order}B{len(f)}i", len(f), *f) + b"\7\7" * flag for f in faces)
    return header + CORNERS.astype(f"{order}f8").tobytes() + b"".join(body)


def glb(nodes=({"mesh": 0},), points=None, indices=TRIANGLES, mode=4, more=(), **tree):
    points = CORNERS.astype("<f4") if points is None else points
    arrays = [points, np.array(indices, "<u4").reshape(-1, 1), *more]
    views, accessors, binary = [], [], b""
    for array in arrays:
        accessors.append(
            {
                "bufferView": len(views),
                "count": len(array),
                "type": "SCALAR" if array.shape[1] == 1 else "VEC3",
                "componentType": {"<f4": 5126, "<u4": 5125, "|u1": 5121}[array.dtype.str],
                "normalized": array.dtype.itemsize == 1,
            }
        )
        view = {"buffer": 0, "byteOffset": len(binary), "byteLength": array.nbytes}
        views.append(view | {"byteStride": array.strides[0]})
        binary += array.tobytes()
    primitive = {"attributes": {"POSITION": 0}, "indices": 1, "mode": mode}
    tree = {"nodes": nodes, "meshes": [{"primitives": [primitive]}], "buffers": [{}]} | tree
    text = json.dumps(tree | {"accessors": accessors, "bufferViews": views}).encode()
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return b"glTF" + struct.pack("<2I", 2, 12 + len(chunks)) + chunks


def draco_glb():
    packed = DracoPy.encode(CORNERS * 3, np.array(TRIANGLES))
    compressed = {"KHR_draco_mesh_compression": {"bufferView": 2}}
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}, "extensions": compressed}]}]
    more = [np.frombuffer(packed, "u1")[:, None]]
    return glb(meshes=meshes, more=more, extensionsRequired=list(compressed))


POINTS = f"point [{' '.join(map(str, CORNERS.ravel()))}]"
INDICES = " ".join(f"{i}" for quad in QUADS for i in (*quad, -1))
FACES = f"IndexedFaceSet {{ coord Coordinate {{ {POINTS} }} coordIndex [{INDICES}] }}"
SHAPE = f"Shape {{ geometry {FACES} }}"
INVENTOR = f"Coordinate3 {{ {POINTS} }} IndexedFaceSet {{ coordIndex [{INDICES}] }}"
VRML = "#VRML V2.0 utf8\n"
GROWN = (
    "PROTO Grown [ field SFVec3f by 2 2 2 exposedField MFNode kids [] ] "
    "{ Transform { scale IS by children IS kids } Shape { geometry Box {} } }"
)
INSTANCES = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2}}}
GOOD = {
    "relative.obj": (f"o a\n{obj(2, -8)}o b\n{obj(1, -8)}", 9),
    "spaced.obj": (obj(vertex=" \tv\t{}  {} {} # a corner", face="  f {}#side"), 1),
    "attributes.obj": (obj(vertex="vn 0 0 1\nv {} {} {} 1 0 0\nvt 0 0", corner="{0}/{0}/{0}"), 1),
    "continued.obj": ("\ufeff" + obj(face="f \\\n {}").replace("\n", "\r\n"), 1),
    "old_mac.obj": (obj(corner="{0}//1").replace("\n", "\r").rstrip(), 1),
    "commas.obj": (obj(1.5).replace(".", ","), 3.375),
    "polygons.off": (off(), 1),
    "coloured.off": ("# made here\n" + off("COFF 8 7 12 # counts\n", " 255 0 0 255"), 1),
    "meshlab.off": (off("NCOFF\n8\n7\n0", " 0 0 1 255 0 0 255"), 1),
    "run_on.off": (f"OFF8 7 0\n{' '.join(map(str, CORNERS.ravel()))}\n{rows(MIXED)}", 1),
    "text.ply": (ply("ascii").replace(b"\n", b"\r\n"), 1),
    "mixed.ply": (ply("binary_little_endian", flag=True), 1),
    "big_endian.ply": (ply("binary_big_endian", QUADS) + b"\n\0tail", 1),
    "comment.ply": (ply("ascii", comment=b"comment \xb5m, element face 99 end_header\n"), 1),
    "mirror.glb": (
        glb([{"mesh": 0}, {"mesh": 0, "scale": [-2, 2, 2], "translation": [9, 0, 0]}]),
        9,
    ),
    "nested.glb": (
        glb([{"children": [1], "scale": [2, 1, 1]}, {"mesh": 0, "rotation": [0, 0, 1, 1]}]),
        2,
    ),
    "unshown.glb": (glb([{"mesh": 0}, {"mesh": 0, "scale": [5] * 3}], scenes=[{"nodes": [0]}]), 1),
    "quantized.glb": (glb(points=np.pad(CORNERS * 255, [(0, 0), (0, 1)]).astype("u1")), 1),
    "strip.glb": (glb(indices=[7, 6, 3, 2, 1, 6, 5, 7, 4, 3, 0, 1, 4, 5], mode=5), 1),
    "instanced.glb": (
        glb([{"mesh": 0, "extensions": INSTANCES}], more=[np.eye(3, dtype="<f4") * 4]),
        3,
    ),
    "draco.glb": (draco_glb(), 27),
    "hexadecimal.wrl": (VRML + SHAPE.replace("[0 3 2", "[0x0 0X3 2"), 1),
    "proto.wrl": (
        f"{VRML}{GROWN} Grown {{ kids {SHAPE} }} Grown {{ by 3 1 1 kids [{SHAPE}] }}",
        11,
    ),
    "proto_in_proto.wrl": (
        f"{VRML}{GROWN} PROTO Cube2 [ field SFVec3f s 1 1 1 ] "
        f"{{ Grown {{ by IS s kids {SHAPE} }} }} "
        "Cube2 { s 1 1 5 }",
        5,
    ),
    "script.wrl": (f"{VRML}DEF S {SHAPE} Script {{ field SFNode s USE S }} ROUTE S.a TO S.b", 1),
    "ignored.iv": (
        f"#Inventor V2.1 ascii\nSeparator {{ Scale {{ scaleFactor 2 2 2~ }} {INVENTOR} }}",
        1,
    ),
    "units.iv": (
        f"#Inventor V2.1 ascii\nSeparator {{ Units {{ units NANOMETERS }} "
        f"Scale {{ scaleFactor 2e3 2e3 2e3 }} {INVENTOR} }} Units {{ units MICRONS }} {INVENTOR}",
        9,
    ),
}


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", GOOD)
def test_a_good_file_has_its_volume(tmp_path, name):
    content, volume = GOOD[name]
    assert read_mesh(written(tmp_path, name, content)).volume == pytest.approx(volume, rel=1e-4)


def test_a_concave_polygon_keeps_its_area(tmp_path):
    outline = [(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]
    text = "".join(f"v {x} {y} 0\n" for x, y in outline) + "f 1 2 3 4 5 6\n"
    assert read_mesh(written(tmp_path, "l.obj", text)).area == 3


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.glb", glb(extensionsRequired=["EXT_meshopt_compression"]), "EXT_meshopt_compression"),
        ("a.glb", glb(buffers=[{"uri": "cell.bin"}]), "another file, cell.bin"),
        ("a.glb", glb([{"mesh": 0, "skin": 0}]), "skinned"),
        ("a.glb", glb([{"mesh": 7}]), "not valid glTF"),
        ("a.off", off("4OFF\n8 7 0"), "4OFF, which is not read"),
        (
            "a.ply",
            ply("ascii").replace(b"face", b"tristrips").replace(b"index", b"indices"),
            "tristrips",
        ),
        ("a.ply", ply("ascii").replace(b"double", b"real"), "line 'property real x'"),
        ("a.obj", obj().replace("v 1.0 1.0 0.0", "v 1.0 one 0.0"), "'one' where a number"),
        ("a.obj", obj().replace("f 1 4 3 2", "f 1 4"), "fewer than three"),
        ("a.ply", ply("ascii").replace(b"face 7", b"face 6"), "more numbers than its header"),
        ("a.obj", obj(offset=0), "bad index 0"),
        ("a.obj", "v 0 0 0\ncstype bezier\nsurf 0 1 0 1 1\n", "1 free-form surface"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_whole_file_is_refused_by_its_cause_and_not_as_truncated(tmp_path, name, content, cause):
    with pytest.raises(NeuromorphError, match=cause) as refusal:
        read_mesh(written(tmp_path, name, content))
    assert "truncated" not in str(refusal.value)


@settings(max_examples=400)
@given(st.sampled_from(list(GOOD)), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=3))
def test_any_damage_gives_a_mesh_or_a_message(tmp_path_factory, name, where, lost, inserted):
    content = GOOD[name][0]
    content = content.encode() if isinstance(content, str) else content
    start = int(where * len(content))
    damaged = content[:start] + inserted + content[start + (lost if lost > 20 else len(inserted)) :]
    with suppress(NeuromorphError):
        contents = read_contents(written(tmp_path_factory.getbasetemp(), name, damaged))
        vertices, faces = contents.whole()
        assert contents.objects() and np.isfinite(vertices[faces]).all()


@pytest.mark.parametrize(
    ("name", "content", "objects"),
    [
        ("a.obj", f"o left\n{obj(2, -8)}o a/b\n{obj(1, -8)}", ["left", "a_b"]),
        ("a.obj", f"g s\n{obj(2, -8)}g S\n{obj(1, -8)}", ["spine_0", "spine_1"]),
        ("a.obj", f"o s#1\n{obj(2, -8)}o s#2 # small\n{obj(1, -8)}", ["s_1", "s_2"]),
        ("a.obj", f"o s\n{obj(2, -8)}o s\n{obj(1, -8)}", ["spine_0", "spine_1"]),
        ("a.obj", f"o all\ng x\n{obj(2, -8)}g y\n{obj(1, -8)}", ["x", "y"]),
        ("a.obj", obj(face="g {0}\nf {0}"), ["1 4 3 2"]),
        (
            "a.glb",
            glb([{"mesh": 0, "name": n, "scale": [len(n)] * 3} for n in ("x", "yy")]),
            ["x", "yy"],
        ),
        ("a.wrl", VRML + SHAPE * 2, ["spine_0", "spine_1"]),
    ],
    ids=[
        "objects",
        "groups",
        "numbered",
        "repeated",
        "grouped",
        "a group for each face",
        "nodes",
        "shapes",
    ],
)
def test_objects_are_apart_unless_they_are_sewn_together(tmp_path, name, content, objects):
    assert list(read_contents(written(tmp_path, name, content)).objects()) == objects
