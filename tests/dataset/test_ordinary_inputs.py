"""Sub-folders, copies, scales, files of several spines, and reference cuts."""

import numpy as np
import pandas as pd
import pytest
import trimesh

import neuromorph as nm
from neuromorph.geometry.copies import find_copies, signature_of
from neuromorph.units import scale_of
from tests.datasets import add_dendrite, add_neuron, small_dataset

pytestmark = pytest.mark.usefixtures("without_dagster")


def test_a_folder_for_each_animal(run, tmp_path):
    root = small_dataset(tmp_path / "set", "a")
    for seed, animal in enumerate(("ko/m1", "m2"), 1):
        (root / "data/raw/neurons" / animal).mkdir(parents=True)
        add_neuron(root, f"{animal}/cell", seed)
    assert nm.run_dataset(root).computed["somas"] == ["a", "ko/m1/cell", "m2/cell"]
    found = nm.open_dataset(root)
    assert found.somas.individual.values.tolist() == ["", "ko/m1", "m2"]
    assert found.mesh("m2/cell").is_volume
    run("soma", "cut", root / "data/raw/neurons", "-o", "out")
    cut = "ko/m1/cell.ply"
    assert (tmp_path / "out" / cut).read_bytes() == (root / "data/derived/somas" / cut).read_bytes()

    (root / "data/derived/somas/m2/notes.txt").write_text("mine")
    (root / "data/raw/neurons/ko/m1/cell.ply").unlink()
    assert list(nm.run_dataset(root).set_aside) == ["data/derived/somas/m2/notes.txt"]
    assert not list(root.glob("data/derived/*/ko")) and not nm.dataset_status(root).stale


def test_copies_in_any_format_enter_once(tmp_path):
    root = small_dataset(tmp_path, "ab")
    raw = root / "data/raw"
    add_dendrite(root, "d", 1)
    neuron = nm.read_mesh(raw / "neurons/a.ply")
    neuron.export(raw / "neurons/a (1).stl")
    neuron.apply_scale([1, 1, 0.5]).export(raw / "neurons/Copy of a.obj")
    (raw / "neurons.csv").write_text("id;scale;decision\nCopy of a;1,1,2;accept\n")
    nm.dendritic_spine(11).mesh.export(raw / "spines/d/again.off", digits=4)
    review = nm.run_dataset(root).review
    assert (
        review.keys() == {"a (1)", "Copy of a", "d/again"} and "copy of d/s1" in review["d/again"]
    )
    found = nm.open_dataset(root)
    assert found.somas.id[found.somas.included].values.tolist() == ["a", "b"]
    (raw / "neurons/a.ply").unlink()
    assert "a (1)" not in nm.run_dataset(root).review


def test_the_same_shape_elsewhere_is_no_copy():
    spine = nm.dendritic_spine(0).mesh
    turn = trimesh.transformations.rotation_matrix(0.01, [1, 0, 0], spine.centroid)
    meshes = {
        "spine": spine,
        "moved": spine.copy().apply_translation([0, 0, 0.002]),
        "turned": spine.copy().apply_transform(turn),
        "reversed": trimesh.Trimesh(spine.vertices[::-1], len(spine.vertices) - 1 - spine.faces),
    }
    signatures = {name: signature_of(mesh, 1.0) for name, mesh in meshes.items()}
    assert find_copies(signatures) == {"reversed": "spine"}


@pytest.mark.parametrize(
    ("typed", "scale"),
    [
        ("0,5", 0.5),
        ("1,1,1.5", (1, 1, 1.5)),
        ("0,1; 0,1; 0,5", (0.1, 0.1, 0.5)),
        ("[0.1, 0.1, 0.5]", (0.1, 0.1, 0.5)),
        ("1x1x3", (1, 1, 3)),
        ("2 2 2", 2),
        *((typed, None) for typed in ("1,1,1,5", "1;2", "0", "#N/A", "1,000,000", "inf", "2 um")),
    ],
)
def test_a_scale_as_people_type_it(typed, scale):
    if scale:
        assert scale_of(typed) == scale
    else:
        with pytest.raises(nm.NeuromorphError, match="X,Y,Z"):
            scale_of(typed)


def test_a_scale_for_each_axis(run, tmp_path):
    neuron = nm.pyramidal_neuron(0)
    neuron.mesh.apply_scale([5, 5, 2]).export(tmp_path / "voxels.ply")
    run("soma", "cut", "voxels.ply", "--scale", "0.2,0.2,0.5", "-o", "out")
    assert nm.compare_somas(nm.read_mesh(tmp_path / "out/voxels.ply"), neuron.soma).rmse < 0.15


def test_a_bad_scale_fails_one_spine_and_a_file_of_several_is_several(tmp_path):
    add_dendrite(root := small_dataset(tmp_path, ""), "d", 1)
    raw = root / "data/raw"
    spines = {name: nm.dendritic_spine(seed).mesh for seed, name in enumerate("wxyz")}
    trimesh.Scene({name: spines[name] for name in "wx"}).export(raw / "spines/e.glb")
    trimesh.Scene({name: spines[name] for name in "yz"}).export(raw / "spines/d/pair.obj")
    (raw / "spines.csv").write_text("id,scale\nd/s0,#N/A\nd/s1,2\n")
    assert list(nm.run_dataset(root).failed) == ["d/s0"]
    volumes = nm.open_dataset(root).spines.volume.sel(id=["e/w", "e/x", "d/pair_y", "d/pair_z"])
    assert list(volumes) == pytest.approx([mesh.volume for mesh in spines.values()], rel=1e-4)


def test_a_reference_of_another_cell_stays_out_of_the_mean(tmp_path):
    root = small_dataset(tmp_path, "ab")
    nm.run_dataset(root)
    (folder := root / "data/raw/reference_somas/eva").mkdir(parents=True)
    for name, shift in (("a", 0.5), ("b", 160)):
        soma = nm.read_mesh(root / f"data/derived/somas/{name}.ply")
        soma.apply_translation([shift, 0, 0]).export(folder / f"{name}.ply")
    assert list(nm.run_dataset(root).review) == ["reference_somas/eva/b"]
    agreement = pd.read_csv(root / "data/derived/soma_validation/agreement.csv")
    assert list(agreement.id) == ["a"]
    assert agreement.rmse[0] == pytest.approx(0.5 / np.sqrt(3), rel=0.15)
