"""A command deletes or overwrites only what it wrote itself and nobody has changed since."""

import shutil

import numpy as np
import pandas as pd
import pytest
import trimesh

import neuromorph as nm
from neuromorph.spine.columns import PUBLISHED_COLUMNS
from tests.datasets import neuron_bytes, snapshot


def names(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


@pytest.fixture
def lab(tmp_path):
    for folder in ("meshes", "C", "d1", "surfaces", "data/raw", "links"):
        (tmp_path / folder).mkdir(parents=True)
    for seed, name in enumerate(["a.ply", "meshes/b.ply", "C/n1.ply"]):
        (tmp_path / name).write_bytes(neuron_bytes(seed))
    shutil.copyfile(tmp_path / "meshes/b.ply", tmp_path / "copy.ply")
    trimesh.load(tmp_path / "a.ply").export(tmp_path / "C/n1.obj")
    (tmp_path / "links/b.ply").symlink_to(tmp_path / "meshes/b.ply")
    nm.dendritic_spine(0).mesh.export(tmp_path / "d1/s0.ply")
    trimesh.creation.cylinder(0.5, 4).export(tmp_path / "surfaces/d1.ply")
    (tmp_path / "data/raw/spines.csv").write_text("id,animal\nd1/s0,7\n")
    return tmp_path


@pytest.fixture
def table(tmp_path):
    values = np.random.default_rng(0).uniform(0.2, 0.4, (120, len(PUBLISHED_COLUMNS)))
    values[::2] += 0.4
    frame = pd.DataFrame(values, columns=list(PUBLISHED_COLUMNS))
    frame.to_csv(tmp_path / "t.csv", index_label="id")
    return ("spine", "cluster", "t.csv", "--k", "2-3", "--covariance", "diagonal", "--restarts", 1)


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("soma cut a.ply b.ply -o meshes", "meshes/b.ply"),
        ("soma cut C/n1.obj -o C --units nm", "C/n1.ply"),
        ("soma cut C/n1.obj -o C", "C/n1.ply"),
        ("soma cut links/b.ply -o meshes", "meshes/b.ply"),
        ("soma cut links/b.ply -o links", "links/b.ply"),
        ("spine measure d1 -o data/raw", "data/raw/spines.csv"),
        ("spine measure d1 -o surfaces", "surfaces/d1.ply"),
        ("spine measure d1 --surfaces surfaces -o surfaces", "surfaces/d1.ply"),
    ],
)
def test_a_file_in_the_way_stops_the_command_before_any_work(run, lab, command, file):
    before = snapshot(lab)
    assert file in run(*command.split(), code=2)
    assert snapshot(lab) == before


def test_a_second_run_replaces_and_clears_its_own_files_alone(run, lab):
    run("soma", "cut", "a.ply", "meshes", "copy.ply", "-o", "out")
    (lab / "out/notes.txt").write_text("mine")
    (lab / "out/copy.ply").write_text("edited by hand")
    assert "out/copy.ply" in run("soma", "cut", "copy.ply", "-o", "out", code=2)
    assert "is an input" in run("soma", "cut", "out/a.ply", "-o", "out", code=2)
    assert "cleared" in run("soma", "cut", "a.ply", "b.ply", "-o", "out", code=1)
    assert names(lab / "out") == ["a.ply", "copy.ply", "notes.txt", "somas.csv"]
    assert (lab / "out/copy.ply").read_text() == "edited by hand"


@pytest.mark.parametrize("command", ["spine measure d1 -o d1", "soma cut stl -o stl"])
def test_a_command_does_not_take_its_own_results_for_input(run, lab, command):
    (lab / "stl").mkdir()
    trimesh.load(lab / "a.ply").export(lab / "stl/a.stl")
    first = run(*command.split())
    before = snapshot(lab)
    assert run(*command.split()) == first and snapshot(lab) == before


def test_a_broken_link_among_the_inputs_costs_no_result(run, lab):
    shutil.copyfile(lab / "a.ply", lab / "links/a.ply")
    run("soma", "cut", "links", "-o", "out")
    (lab / "meshes/b.ply").unlink()
    before = snapshot(lab)
    assert "links/b.ply" in run("soma", "cut", "links", "-o", "out", code=2)
    assert snapshot(lab) == before


def test_commands_share_a_folder_with_one_another_and_with_notes(run, table, tmp_path):
    run(*table, "--keep", 2, "--keep", 3, "-o", "m")
    (tmp_path / "m/k2/notes.txt").write_text("mine")
    run("spine", "assign", "m", "t.csv", "-o", "m/new")
    assert "m/assignments.csv" in run("spine", "assign", "m", "t.csv", "-o", "m", code=2)
    run(*table, "--keep", 2, "-o", "m")
    assert not (tmp_path / "m/k3").exists()
    run(*table, "-o", "m")
    tables = ("assignments", "clusters", "families", "learned_arcs", "selection")
    own = ["model.npz", *(f"{name}.csv" for name in tables)]
    assert names(tmp_path / "m") == sorted([*own, "k2/notes.txt", "new/assignments.csv"])


def test_simulate_clears_its_surplus_and_no_other_shape(run, data, tmp_path):
    run("soma", "model", data / "human_soma_table/descriptors.csv", "--k", 1, "-o", "m")
    run("soma", "simulate", "m", "-n", 3, "-o", "s")
    (tmp_path / "s/soma_00004.ply").write_text("mine")
    assert "soma_00004.ply" in run("soma", "simulate", "m", "-n", 4, "-o", "s", code=2)
    run("soma", "simulate", "m", "-n", 1, "-o", "s")
    assert names(tmp_path / "s") == ["simulated.csv", "soma_00001.ply", "soma_00004.ply"]


def test_a_failed_command_leaves_the_earlier_results(run, table, tmp_path):
    run(*table, "-o", "m")
    before = snapshot(tmp_path / "m")
    pd.read_csv(tmp_path / "t.csv").head(9).to_csv(tmp_path / "t.csv", index=False)
    assert "too few spines" in run(*table, "-o", "m", code=2)
    assert snapshot(tmp_path / "m") == before


def test_the_demo_does_not_write_over_a_dataset_that_began_as_one(run, tmp_path):
    raw = nm.make_demo(tmp_path / "d", neurons=1, dendrites=1, spines=1).raw
    (tmp_path / "d/planted.csv").unlink()
    (raw / "neurons.csv").write_text("id,animal\nreal,7\n")
    before = snapshot(tmp_path)
    assert "is not a demo" in run("demo", "d", code=2)
    assert snapshot(tmp_path) == before


def test_a_saved_model_replaces_only_a_model(run, table, tmp_path):
    run(*table, "-o", "m")
    model = nm.load_model(tmp_path / "m")
    nm.save_model(model, tmp_path / "m")
    np.savez(tmp_path / "model.npz", weights=[1, 2])
    with pytest.raises(nm.NeuromorphError, match="would be lost"):
        nm.save_model(model, tmp_path)
    assert list(np.load(tmp_path / "model.npz")) == ["weights"]
