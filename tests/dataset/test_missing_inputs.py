"""An input that has gone missing is not an empty one."""

import shutil

import pytest

import neuromorph as nm
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.run import open_run
from neuromorph.pipeline.stages import STAGES
from tests.commands import call
from tests.datasets import add_dendrite, add_neuron, results, small_dataset, snapshot

pytestmark = pytest.mark.usefixtures("without_dagster")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = small_dataset(tmp_path_factory.mktemp("built") / "set", "ab")
    add_dendrite(root, "d1", 1)
    add_dendrite(root, "d2", 2)
    (folder := root / "data/raw/reference_somas").mkdir()
    shutil.copyfile(root / "data/raw/neurons/a.ply", folder / "a.ply")
    nm.run_dataset(root)
    return root


@pytest.fixture
def root(built, tmp_path):
    return shutil.copytree(built, tmp_path, dirs_exist_ok=True)


def empty(path):
    shutil.rmtree(path)
    path.mkdir()


def break_link(path):
    path.rename(path.with_name(".elsewhere"))
    path.symlink_to("unmounted")


@pytest.mark.parametrize(
    ("lose", "place", "result"),
    [
        (shutil.rmtree, "", "somas/a.ply"),
        (empty, "", "somas/a.ply"),
        (break_link, "", "somas/a.ply"),
        (empty, "neurons", "somas/a.ply"),
        (shutil.rmtree, "spines", "repaired_spines/d1.ply"),
        (empty, "reference_somas", "soma_validation/agreement.csv"),
        (break_link, "spines/d1", "repaired_spines/d1.ply"),
        (break_link, "neurons/b.ply", "somas/b.ply"),
    ],
)
def test_nothing_is_touched_until_pruned(run, root, lose, place, result):
    lose(root / "data/raw" / place)
    before = snapshot(root)
    assert "--prune" in run("run", code=2) and "--prune" in run("step", "recipes", code=2)
    assert "would refuse" in run("status") and snapshot(root) == before
    run("run", "--prune")
    assert not (root / "data/derived" / result).exists()
    assert "Everything is up to date" in run("run")


def test_removing_some_items_just_works(run, root):
    (root / "data/raw/neurons/b.ply").unlink()
    (root / "data/raw/spines/d1/s1.ply").unlink()
    shutil.rmtree(root / "data/raw/spines/d2")
    assert "removed  the results of b, d1/s1, d2" in run("run")


def test_a_table_that_has_gone_is_named(run, root):
    (root / "data/raw/neurons.csv").write_text("id,animal\na,1\nb,2\n")
    run("run")
    (root / "data/raw/neurons.csv").unlink()
    assert "neurons.csv is gone" in run("run")


def test_a_share_that_drops_out_during_a_run_costs_no_result(root):
    before = results(root)
    with (
        pytest.raises(nm.NeuromorphError, match="went missing"),
        open_run(Dataset(root), STAGES) as run,
    ):
        shutil.rmtree(root / "data/raw")
        run.update()
    assert results(root) == before


@pytest.mark.slow
def test_a_clone_that_is_not_pulled_says_so_and_can_still_be(tmp_path):
    root, clone = small_dataset(tmp_path / "set", "ab", versioned=True), tmp_path / "clone"
    call("dvc", "remote", "add", "--default", "store", tmp_path / "store", cwd=root)
    for command in ("dvc add data/raw", "dvc repro", "git add -A", "git commit -m 1", "dvc push"):
        call(*command.split(), cwd=root)
    call("git", "clone", root, clone)
    for prepare in (
        lambda: None,
        lambda: nm.init_dataset(clone),
        lambda: add_neuron(clone, "new", 2),
    ):
        prepare()
        assert "dvc pull" in call("neuromorph", "run", cwd=clone, code=2).stderr
        assert "dvc pull" in call("dvc", "repro", cwd=clone, code=255).stderr
        assert call("git", "status", "--porcelain", cwd=clone).stdout == ""
        assert not (clone / "data/derived").exists()
    (clone / "data/raw/neurons/new.ply").unlink()
    call("dvc", "pull", cwd=clone)
    report = nm.run_dataset(clone)
    assert report.computed == {} and report.set_aside == {}

    add_neuron(root, "c", 2)
    for command in ("dvc repro", "git commit -am 2", "dvc push"):
        call(*command.split(), cwd=root)
    call("git", "pull", cwd=clone)
    assert "dvc pull" in call("neuromorph", "run", cwd=clone, code=2).stderr
    assert "dvc pull" in call("dvc", "repro", cwd=clone, code=255).stderr
    assert call("git", "status", "--porcelain", cwd=clone).stdout == ""
    call("dvc", "pull", cwd=clone)
    assert nm.run_dataset(clone).computed == nm.run_dataset(root).computed == {}


def test_a_linked_folder_is_processed_but_cannot_be_recorded(tmp_path):
    root = small_dataset(tmp_path / "set", "", versioned=True)
    add_dendrite(root, "d1", 1)
    (root / "data/raw/spines/d1").rename(tmp_path / "share")
    (root / "data/raw/spines/d1").symlink_to(tmp_path / "share")
    report = nm.run_dataset(root)
    assert report.computed["repaired_spines"] == ["d1"]
    assert any("nobody could pull data/raw/spines/d1" in note for note in report.notes)
    assert "data/raw/spines/d1" in call("dvc", "repro", cwd=root, code=255).stderr
    assert not (root / "dvc.lock").exists()
