"""A run sets aside whatever it did not write, and only that."""

import json
import shutil

import pytest

import neuromorph as nm
from tests.commands import call
from tests.datasets import add_neuron, results, small_dataset, snapshot

pytestmark = pytest.mark.usefixtures("without_dagster")


def set_aside(root):
    folders = sorted(root.glob("set_aside/*"))
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and path.suffix not in ("", ".0") and path.name != ".gitignore"
    }


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_an_existing_project_loses_nothing(run, tmp_path):
    theirs = {
        "data/derived/somas/a.ply": "an earlier cut",
        "data/derived/somas/2019/cuts.txt": "older still",
        "data/derived/report/manifest.json": '{"pages": 3}',
        "data/derived/report/index.html": "<p>Ours</p>",
        "data/derived/recipes.json": '{"fixative": "PFA"}',
        "metrics.json": '{"somas": {"accuracy": 0.9}}',
    }
    write(tmp_path, theirs | {"data/derived/mine.csv": "not in the way"})
    small_dataset(tmp_path, "a")
    printed = run("run")
    assert set_aside(tmp_path) == theirs
    assert "metrics.json" in printed and "set_aside/" in printed
    assert (tmp_path / "data/derived/mine.csv").read_text() == "not in the way"
    assert "Everything is up to date" in run("run")
    assert "set_aside/ holds" in run("status")


def test_edits_are_set_aside_and_our_own_files_never(tmp_path):
    root = small_dataset(tmp_path, "abc")
    nm.run_dataset(root)
    add_neuron(root, "a", 3)
    shutil.rmtree(root / ".neuromorph")
    assert nm.run_dataset(root).set_aside == {} and not (root / "set_aside").exists()

    edits = {
        "data/derived/somas/b.ply": "edited by hand",
        "data/derived/somas/c.ply": "edited, and then its neuron goes",
        "data/derived/report/figures/.notes.txt": "hidden",
        "metrics.json": (root / "metrics.json").read_text().replace("3", "4"),
    }
    write(root, edits)
    (root / "data/raw/neurons/c.ply").unlink()
    report = nm.run_dataset(root)
    assert edits.items() <= set_aside(root).items() and len(report.set_aside) == len(edits)
    assert (root / report.set_aside["data/derived/somas/b.ply"]).read_text() == "edited by hand"
    assert nm.read_mesh(root / "data/derived/somas/b.ply").is_volume


def test_a_lost_manifest_sets_aside_no_result_that_comes_out_the_same(tmp_path):
    nm.run_dataset(root := small_dataset(tmp_path, "a"))
    before = results(root)
    (root / "data/derived/somas/manifest.json").write_text("{")
    assert list(nm.run_dataset(root).set_aside) == ["data/derived/somas/manifest.json"]
    assert results(root) == before


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("stages:\n<<<<<<< HEAD\n  a: 1\n=======\n>>>>>>> other\n", "line 2 has a merge marker"),
        ("stages:\n  report:\n    cmd: make paper\n", "name of stage report"),
        ("- a list\n", "must list `stages`"),
    ],
)
def test_a_pipeline_that_cannot_be_updated_is_left_alone(run, tmp_path, pipeline, message):
    (small_dataset(tmp_path, "") / "dvc.yaml").write_text(pipeline)
    before = snapshot(tmp_path)
    assert message in run("init", code=2) and "dvc.yaml" in run("step", "recipes", code=2)
    assert snapshot(tmp_path) == before


def test_an_edit_to_one_of_our_dvc_stages_is_kept_aside(tmp_path):
    path = small_dataset(tmp_path, "") / "dvc.yaml"
    path.write_text(
        edited := path.read_text().replace("  somas:\n", "  somas:\n    frozen: true\n")
    )
    nm.init_dataset(tmp_path, versioned=False)
    assert set_aside(tmp_path) == {"dvc.yaml": edited}


def test_a_plain_commit_has_analytics_off(tmp_path):
    nm.init_dataset(tmp_path)
    call("git", "commit", "--message", "Start", cwd=tmp_path)
    assert "analytics = false" in call("git", "show", "HEAD:.dvc/config", cwd=tmp_path).stdout


def test_json_names_what_went(run, tmp_path):
    nm.run_dataset(small_dataset(tmp_path, "ab"))
    (tmp_path / "data/raw/neurons/b.ply").unlink()
    assert json.loads(run("run", "--json"))["removed"] == ["b"]
