import numpy as np
import pandas as pd
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from trimesh.intersections import slice_faces_plane

import neuromorph as nm
from neuromorph.geometry.topology import is_closed, keep_faces, weld_seams
from neuromorph.spine.columns import PUBLISHED_COLUMNS
from neuromorph.spine.dendrite import bases_on_dendrite
from neuromorph.spine.measure import describe_on_base
from neuromorph.synthetic.solids import Grid
from tests.spine.raters import class_agreement

SIZES = ("length", "head_diameter", "neck_diameter")


def beyond(mesh, origin, direction):
    vertices, faces, _ = slice_faces_plane(mesh.vertices, mesh.faces, direction, origin)
    return trimesh.Trimesh(*weld_seams(vertices, faces), process=False)


def broken(mesh, base, axis):
    """Without its lowest third, and with a slab out of its neck."""
    height = ((mesh.vertices - base) @ axis).max() * axis
    return [
        beyond(mesh, base + height / 3, axis),
        beyond(mesh, base + 0.3 * height, axis) + beyond(mesh, base + 0.2 * height, -axis),
    ]


def upright():
    spine = nm.dendritic_spine()
    return spine.mesh, spine.base, (spine.mesh.vertices[-1] - spine.base) / 1.6


def rods(*ends):
    grid = Grid(2.4, 0.05)
    for start, end, radius in ends:
        grid.add_rod(np.array(start, float), np.array(end, float), radius)
    return grid.surface()


@given(
    st.integers(0, 999),
    st.floats(1.1, 2.5),
    st.floats(0.4, 0.9),
    st.floats(0.1, 0.3),
    st.floats(0, 0.6),
)
def test_generated_spines_measure_true(seed, length, head, neck, curvature):
    shape = nm.SpineShape(length, head, neck, round(curvature, 2) * (length - head))
    truth = nm.dendritic_spine(seed, shape)
    spine = nm.measure_spine(truth.mesh)
    assert spine.verdict.status == "ok" and spine.descriptors["repair"] == ""
    assert spine.repaired.base.point == pytest.approx(truth.base, abs=1e-6)
    assert [spine.descriptors[name] for name in SIZES] == pytest.approx(
        [length, head, neck], rel=0.05
    )
    assert sum(spine.descriptors[f"A_{i}"] for i in range(1, 8)) == pytest.approx(truth.mesh.area)


@pytest.mark.parametrize(
    ("sizes", "name"),
    [
        ((1.5, 0.7, 0.2), "mushroom"),
        ((0.7, 0.6, 0.55), "stubby"),
        ((1.5, 0.3, 0.15), "thin"),
        ((3, 0.2, 0.2), "filopodia"),
    ],
)
def test_classical_shapes_get_their_names(sizes, name):
    assert (
        nm.measure_spine(nm.dendritic_spine(0, nm.SpineShape(*sizes)).mesh).descriptors[
            "shape_class"
        ]
        == name
    )


def test_pose_winding_and_tessellation_do_not_matter():
    mesh = nm.dendritic_spine(4, nm.SpineShape(bend=0.8), roughness=0.05, meridians=36).mesh
    moved = trimesh.Trimesh(
        Rotation.random(rng=1).apply(mesh.vertices) + 1e4, mesh.faces[:, ::-1], process=False
    )
    found, *others = (
        nm.measure_spine(each).descriptors for each in (mesh, moved, mesh.subdivide())
    )
    sizes = [name for name, kind in PUBLISHED_COLUMNS.items() if kind.domain.low == 0]
    for other, names, tolerance in zip(
        others, (PUBLISHED_COLUMNS, sizes), (0.005, 0.03), strict=True
    ):
        assert [other[n] for n in names] == pytest.approx(
            [found[n] for n in names], rel=tolerance, abs=1e-3
        )


def test_descriptors_rebuild_the_spine():
    found = nm.measure_spine(nm.dendritic_spine(0, nm.SpineShape(bend=1)).mesh).descriptors
    again = nm.measure_spine(nm.rebuild_spine(found), insertion_point=[0, 0, 0]).descriptors
    assert [again["length"], again["volume"]] == pytest.approx(
        [found["length"], found["volume"]], rel=0.06
    )


def test_broken_spines_are_joined_and_given_a_neck():
    mesh, base, axis = upright()
    for damaged, repair in zip(
        broken(mesh, base, axis), ("grew a neck of 0.53", "joined 2 pieces"), strict=True
    ):
        spine = nm.measure_spine(damaged, insertion_point=base)
        assert repair in spine.descriptors["repair"]
        assert is_closed(spine.mesh.faces) and spine.mesh.body_count == 1
        assert [spine.descriptors[name] for name in SIZES] == pytest.approx(
            [1.6, 0.6, 0.2], rel=0.07
        )
    with pytest.raises(nm.NeuromorphError, match="5 µm from its insertion point"):
        nm.measure_spine(mesh, insertion_point=base - 5 * axis)


def test_the_base_from_a_rim_a_shaft_or_the_shape():
    mesh, base, axis = upright()
    shaft = trimesh.creation.icosphere(4, 1.0).apply_translation(base - 0.98 * axis)
    rounded = rods(([0, 0, 0], [0, 0, 1.3], 0.13), ([0, 0, 1.3], [0, 0, 1.3], 0.4))
    for spine, source, point in (
        (nm.measure_spine(beyond(mesh, base + 0.01 * axis, axis)), "rim", base),
        (nm.measure_spine(mesh, dendrite=shaft), "dendrite surface", base),
        (nm.measure_spine(rounded), "shape", [0, 0, -0.13]),
    ):
        assert (spine.descriptors["base_source"], spine.verdict.status) == (source, "ok")
        assert spine.repaired.base.point == pytest.approx(point, abs=0.08)


def test_doubtful_spines_say_why():
    mesh, base, axis = upright()
    fork = rods(
        ([0, 0, 0], [0, 0, 0.8], 0.13),
        ([0, 0, 0.8], [0.9, 0, 1.7], 0.13),
        ([0, 0, 0.8], [-0.9, 0, 1.6], 0.13),
    )
    torn = keep_faces(mesh, (mesh.triangles_center - base) @ axis < 1.4)[0]
    for reason, spine in (
        ("two ends", nm.measure_spine(rods(([0, 0, 0], [0, 0, 1.5], 0.2)))),
        ("two ends", nm.measure_spine(trimesh.creation.cylinder(0.2, 1.5).subdivide())),
        ("two ends", nm.measure_spine(torn)),
        ("open", nm.measure_spine(torn, insertion_point=base)),
        ("branched", nm.measure_spine(fork, insertion_point=[0, 0, -0.13])),
        ("tiny", nm.measure_spine(mesh, scale=0.1)),
    ):
        assert spine.verdict.status == "review" and reason in spine.verdict.reason


def test_a_base_placed_half_way_up_is_flagged_and_one_at_an_end_is_not():
    rod = trimesh.creation.capsule(1.5, 0.15, count=[16, 16]).subdivide_to_size(0.1)
    repaired = nm.measure_spine(rod).repaired
    end, middle = (
        describe_on_base(repaired, p, nm.Parameters()) for p in ([0, 0, 0.9], [0.15, 0, 0])
    )
    assert "its new base" in middle.verdict.reason and end.verdict.status == "ok"


def test_a_base_placed_on_top_of_a_real_blurred_spine_is_flagged(confocal):
    """From there the way to the tip can be longer than from the foot."""
    for mesh in confocal.mesh[::20]:
        spine = nm.measure_spine(mesh)
        line, vertices = spine.landmarks.line, spine.mesh.vertices
        middle = line[np.linalg.norm(line - line[[0, -1]].mean(axis=0), axis=1).argmin()]
        column = vertices[np.argsort(np.linalg.norm((vertices - middle)[:, :2], axis=1))[:10]]
        moved = describe_on_base(spine.repaired, column[column[:, 2].argmax()], nm.Parameters())
        assert "its new base" in moved.verdict.reason


def test_unusable_spines_fail():
    mesh = nm.dendritic_spine().mesh
    with pytest.raises(nm.NeuromorphError, match="degenerate"):
        nm.measure_spine(mesh.copy().apply_scale([1, 1, 1e-9]))
    with pytest.raises(nm.NeuromorphError, match="probably in nm"):
        nm.measure_spine(mesh.copy().apply_scale(1000))


@pytest.fixture(scope="module")
def confocal(data):
    truth = pd.read_csv(data / "confocal_spines/truth.csv", index_col=0).dropna(subset="base_x")
    truth["mesh"] = [
        nm.read_mesh(data / f"confocal_spines/spines/{item}.off") for item in truth.index
    ]
    truth["base"] = list(truth[["base_x", "base_y", "base_z"]].to_numpy())
    return truth


@pytest.mark.parametrize("subdivided", [False, True])
def test_real_spines_alone(confocal, subdivided):
    spines = [nm.measure_spine(mesh.subdivide() if subdivided else mesh) for mesh in confocal.mesh]
    found = pd.DataFrame([spine.descriptors for spine in spines], confocal.index)
    ok = np.array([spine.verdict.status == "ok" for spine in spines])
    errors = (
        np.linalg.norm(found[["base_x", "base_y", "base_z"]] - np.stack(confocal.base), axis=1)
        / found.length
    )
    assert ok.mean() >= 0.85 and not found.isna().any(axis=None)
    assert list(found.volume) == pytest.approx(list(confocal.volume), rel=0.01)
    assert np.mean(errors <= 0.25) >= 0.9 and errors[ok].max() < 0.75
    agrees = found.shape_class.replace("filopodia", "thin") == confocal.consensus3
    assert agrees[confocal.consensus3.notna()].mean() >= 0.8


def test_real_heads_fit_their_outline_and_classes_hold_on_other_dendrites(confocal):
    spines = [nm.measure_spine(mesh) for mesh in confocal.mesh]
    found = pd.DataFrame([spine.descriptors for spine in spines], confocal.index)
    assert np.mean([spine.verdict.status == "ok" for spine in spines]) >= 0.935
    angles = np.radians(np.arange(180))
    across = np.array([np.cos(angles), np.sin(angles)])
    outlines = [np.ptp(mesh.vertices[:, :2] @ across, axis=0).min() for mesh in confocal.mesh]
    assert (found.head_diameter <= outlines).all()
    assert class_agreement(found, confocal.consensus3) >= 0.82
    assert (found.shape_class[confocal.consensus == "filopodia"] == "filopodia").mean() > 0.5


def test_real_bases_from_the_dendrite(data, confocal):
    for path in (data / "confocal_spines/dendrite_surfaces").iterdir():
        own = confocal[confocal.index.str.startswith(f"{path.stem}/")]
        points = bases_on_dendrite(list(own.mesh), nm.read_mesh(path))
        assert np.linalg.norm(points - np.stack(own.base), axis=1).max() < 0.05


@pytest.mark.slow
def test_real_spines_are_mended(confocal):
    ratios = []
    for mesh, base in zip(confocal.mesh[::8], confocal.base[::8], strict=True):
        outward = (mesh.center_mass - base) * [1, 1, 0]
        intact = nm.measure_spine(mesh, insertion_point=base).descriptors["length"]
        for damaged in broken(mesh, base, outward / np.linalg.norm(outward)):
            spine = nm.measure_spine(damaged, insertion_point=base)
            assert is_closed(spine.mesh.faces) and spine.mesh.body_count == 1
            ratios.append(spine.descriptors["length"] / intact)
    assert np.mean(np.abs(np.array(ratios) - 1) <= 0.1) >= 0.9


def test_electron_microscopy_spines_run(data):
    volumes = [
        nm.measure_spine(nm.read_mesh(p)).descriptors["volume"] for p in data.glob("em_spines/*/*")
    ]
    assert len(volumes) == 24 and min(volumes) > 0
