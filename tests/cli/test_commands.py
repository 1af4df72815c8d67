import json
import sys

import networkx as nx
import pandas as pd
import pytest

import neuromorph as nm
from tests.commands import call
from tests.datasets import neuron_bytes


def test_help_loads_no_science():
    program = (
        "import sys, neuromorph.cli.main; print({'numpy', 'pydantic', 'dagster'} "
        "& set(sys.modules))"
    )
    assert call(sys.executable, "-c", program).stdout.strip() == "set()"


def test_cut_and_compare(run, tmp_path):
    neuron = nm.pyramidal_neuron(0)
    neuron.mesh.apply_scale(1000).export(tmp_path / "=cell.stl")
    neuron.soma.export(tmp_path / "truth.ply")
    (tmp_path / "empty.obj").touch()
    assert "1 ok, 0 review, 1 failed" in run(
        "soma", "cut", "=cell.stl", "empty.obj", "-o", "out", "--units", "nm", code=1
    )
    table = pd.read_csv(tmp_path / "out/somas.csv")
    assert list(table.id) == ["'=cell", "empty"] and table.volume[0] == pytest.approx(
        neuron.soma.volume, rel=0.02
    )
    assert (
        json.loads(run("soma", "compare", "out/=cell.ply", "truth.ply", "--json"))["compared"][
            "=cell"
        ]["rmse"]
        < 0.15
    )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        ".neuromorph-soma-cut.json",
        "=cell.ply",
        "somas.csv",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("soma cut a.ply -o .", "is an input"),
        ("soma cut a.ply -o out --scale 2 --units nm", "not both"),
        ("soma cut missing.ply -o out", "there is no mesh at"),
        ("soma model a.ply -o out", "not a table format"),
        ("soma model t.csv -o out", "the row Total is no soma"),
        ("soma simulate . -o out", "is not a model"),
        ("spine cluster t.csv -o out --k 5-2", "min_k must not be above"),
        ("spine measure nowhere -o out", "there is nothing at"),
        ("run", "is not a dataset"),
        ("demo .", "is not empty"),
    ],
)
def test_what_cannot_run_says_why_and_loses_nothing(run, tmp_path, arguments, message):
    (tmp_path / "a.ply").write_bytes(neuron_bytes(0))
    (tmp_path / "t.csv").write_text("id,height1\na,1\nTotal,1\n")
    assert message in run(*arguments.split(), code=2)
    assert (tmp_path / "a.ply").read_bytes() == neuron_bytes(0)


def test_measure_from_vrml_as_from_files(run, data, tmp_path):
    vrml, confocal = data / "vrml/imaris_layout", data / "confocal_spines"
    run(
        "spine",
        "measure",
        vrml / "spines_shared_points.vrml",
        "--bases",
        vrml / "insertion_points.vrml",
        "-o",
        "a",
    )
    run("spine", "measure", confocal / "spines/1", "--bases", confocal / "truth.csv", "-o", "b")
    run(
        "spine",
        "measure",
        confocal / "spines/1/spine_3.off",
        "--surfaces",
        confocal / "dendrite_surfaces",
        "-o",
        "c",
    )
    a, b, c = (pd.read_csv(tmp_path / name / "spines.csv") for name in "abc")
    assert list(a.length) == pytest.approx(list(b.length), rel=0.02)
    assert (c.id[0], c.base_source[0]) == ("1/spine_3", "dendrite surface")

    lines = (vrml / "insertion_points.vrml").read_text().splitlines()
    first = next(i for i, line in enumerate(lines) if "PointSet" in line)
    swapped = [*lines[:first], lines[first + 1], lines[first], *lines[first + 2 :]]
    for text, message in (
        (swapped, "in place, for spine_0, spine_1"),
        (lines[:first] + lines[first + 1 :], "19 insertion points for 20"),
    ):
        (tmp_path / "points.vrml").write_text("\n".join(text))
        assert message in run(
            "spine", "measure", confocal / "spines/1", "--bases", "points.vrml", "-o", "d", code=1
        )


def test_model_assign_and_simulate_somas(run, data, tmp_path):
    folder = data / "human_soma_table"
    table = pd.read_csv(folder / "descriptors.csv", index_col=0)
    table.rename(columns=str.upper).to_csv(tmp_path / "t.csv", sep=";", decimal=",", index_label="")
    assert "40 somas" in run(
        "soma", "model", "t.csv", "-o", "m", "--metadata", folder / "metadata.csv", "--k", "1-3"
    )
    assert nx.read_graphml(tmp_path / "m/network.graphml").number_of_edges() == len(
        pd.read_csv(tmp_path / "m/arcs.csv")
    )
    assert list(pd.read_csv(tmp_path / "m/selection.csv").k) == [1, 2, 3]
    run("soma", "assign", "m", folder / "descriptors.csv", "-o", "again")
    again, fitted = (pd.read_csv(tmp_path / name / "assignments.csv") for name in ("again", "m"))
    assert again.drop(columns="poor_fit").equals(fitted) and not again.poor_fit.any()
    assert "rejected" in run("soma", "simulate", "m", "-n", 3, "-o", "s")
    assert len(list(tmp_path.glob("s/*.ply"))) == 3
    assert "model of somas" in run("spine", "simulate", "m", "-o", "s", code=2)


def test_cluster_and_analyse_spines(run, data, tmp_path):
    folder = data / "human_spine_table"
    table = folder / "descriptors.csv"
    run(
        "spine",
        "cluster",
        table,
        "-o",
        "m",
        "--k",
        "2-3",
        "--keep",
        2,
        "--linear",
        "--restarts",
        1,
        "--covariance",
        "full",
    )
    assert pd.read_csv(tmp_path / "m/selection.csv").bic[0] == pytest.approx(
        384_021, abs=2
    )  # As scikit-learn's.
    printed = run(
        "spine",
        "analyse",
        table,
        "--assignments",
        "m/k2/assignments.csv",
        "--metadata",
        folder / "metadata.csv",
        "-o",
        "a",
    )
    assert "continuum" in printed and "one individual for each age" in printed
    assert set(pd.read_csv(tmp_path / "a/rules.csv").cluster) == {1, 2}


def test_a_table_s_own_status_is_not_our_verdict(run, data, tmp_path):
    table = pd.read_csv(data / "human_soma_table/descriptors.csv", index_col=0)
    table.assign(status=["control", "treated"] * 20).to_csv(tmp_path / "t.csv")
    assert "40 somas" in run("soma", "model", "t.csv", "--k", 1, "-o", "m")
    table.assign(status=["ok", "bad"] * 20).to_csv(tmp_path / "t.csv")
    assert "rename the column" in run("soma", "model", "t.csv", "-o", "m", code=2)


def test_a_model_refuses_descriptors_that_were_made_otherwise(run, data, tmp_path):
    seven = pd.read_csv(data / "human_soma_table/descriptors.csv", index_col=0)
    five = seven.drop(columns=[c for c in seven if c[-1] in "567" and c != "height5"])
    five.to_csv(tmp_path / "five.csv")
    seven.to_csv(tmp_path / "seven.csv")
    five.rename(columns=lambda c: c.replace("b_", "depth_")).to_csv(tmp_path / "ours.csv")
    run("soma", "model", "five.csv", "--k", 1, "-o", "m")
    assert "7 sections" in run("soma", "assign", "m", "seven.csv", "-o", "a", code=2)
    assert "depth terms" in run("soma", "assign", "m", "ours.csv", "-o", "a", code=2)
    with pytest.raises(nm.NeuromorphError, match="7 sections"):
        nm.load_model(tmp_path / "m").assign(seven)
