import json
import shutil

import pandas as pd
import pytest
import xarray as xr

import neuromorph as nm
from tests.commands import REPOSITORY
from tests.datasets import add_dendrite, neuron_bytes, set_parameter, small_dataset

pytestmark = pytest.mark.usefixtures("without_dagster")


def test_bad_items_fail_alone_and_strays_are_named(tmp_path):
    root = small_dataset(tmp_path, "ab")
    raw = root / "data/raw"
    (raw / "neurons/broken.ply").write_bytes(neuron_bytes(0)[:2000])
    (raw / "neurons/b.obj").write_text("v 0 0 0")
    (raw / "neurons/notes.txt").touch()
    (raw / "neurons.csv").write_text("id;scale\na;2,0\nghost;1\nb;1\n")
    report = nm.run_dataset(root)
    assert report.failed.keys() == {"b", "broken"} and "truncated" in report.failed["broken"]
    assert "too few somas" in report.skipped["soma_clusters"]
    for name in ("neurons/notes.txt", "no mesh: ghost", "no row for broken"):
        assert name in " ".join(report.notes)
    store = xr.open_zarr(root / "data/derived/soma_descriptors/descriptors.zarr")
    assert list(store.status.values) == ["ok", "failed", "failed"]
    assert float(store.volume[0]) == pytest.approx(8 * 4.19 * 4.5 * 4 * 5.5, rel=0.06)
    assert store.height.dims == ("id", "section") and store.w.shape == (3, 6)
    assert all(
        {"units", "long_name"} <= set(variable.attrs) for variable in store.variables.values()
    )
    again = nm.run_dataset(root)
    assert again.computed == {} and again.failed == report.failed


def test_the_dendrite_is_the_unit_of_work_on_spines(tmp_path):
    root = small_dataset(tmp_path, "")
    add_dendrite(root, "d1", 1)
    add_dendrite(root, "d2", 2)
    (root / "data/raw/spines/d2/s10.off").touch()
    assert list(nm.run_dataset(root).failed) == ["d2/s10"]
    x, y, z = nm.dendritic_spine(10).base
    (root / "data/raw/spines.csv").write_text(f"id,base_x,base_y,base_z\nd1/s0,{x},{y},{z}\n")
    computed = nm.run_dataset(root).computed
    assert computed["repaired_spines"] == computed["spine_descriptors"] == ["d1"]
    store = xr.open_zarr(root / "data/derived/spine_descriptors/descriptors.zarr")
    assert list(store.id.values[-2:]) == ["d2/s2", "d2/s10"]
    assert list(store.base_source.values[:2]) == ["insertion point", "cap"]
    assert len({name.lower() for name in store.variables}) == len(store.variables)


def test_tables_made_elsewhere_are_modelled_and_metadata_refits_nothing(tmp_path, data):
    root = small_dataset(tmp_path, "a")
    set_parameter(root, "keep_k: []", "keep_k: [2]")
    raw, derived = root / "data/raw", root / "data/derived"
    shutil.copyfile(data / "human_soma_table/descriptors.csv", raw / "soma_descriptors.csv")
    metadata = pd.read_csv(data / "human_soma_table/metadata.csv")
    metadata.to_csv(raw / "neurons.csv", index=False)
    assert any("not pooled" in note for note in nm.run_dataset(root).notes)
    assert len(pd.read_csv(derived / "soma_clusters/assignments.csv")) == 40
    assert pd.read_csv(derived / "soma_tests/k2/tests.csv").p_nested.notna().all()

    metadata.assign(cortical_area=metadata.cortical_area[::-1].values).to_csv(
        raw / "neurons.csv", index=False
    )
    assert list(nm.run_dataset(root).computed) == ["soma_tests", "report"]
    metadata.assign(decision=["exclude"] + [""] * 39).to_csv(raw / "neurons.csv", index=False)
    nm.run_dataset(root)
    assert len(pd.read_csv(derived / "soma_clusters/assignments.csv")) == 39


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("voxel: 0.4", "voxl: 0.4", "repair.voxl is not a parameter. Did you mean voxel"),
        ("voxel: 0.4", "voxel: -1", "repair.voxel is -1"),
        ("voxel: 0.4", "voxel: 0.4\n  voxel: 0.5", "line .*duplicate key"),
        ("\nrepair:", "\nrepairs:", "Did you mean repair"),
    ],
)
def test_bad_parameters_are_refused(tmp_path, old, new, message):
    set_parameter(small_dataset(tmp_path, ""), old, new)
    with pytest.raises(nm.NeuromorphError, match=f"^params.yaml: .*{message}"):
        nm.run_dataset(tmp_path)


def test_the_checkout_is_a_dataset_as_init_makes_them(tmp_path):
    nm.init_dataset(tmp_path, versioned=False)
    assert nm.read_parameters(tmp_path / "params.yaml") == nm.Parameters()
    for name in ("params.yaml", "dvc.yaml", "dagster.yaml", "data/.gitignore"):
        assert (REPOSITORY / name).read_bytes() == (tmp_path / name).read_bytes(), name


def test_init_again_keeps_what_is_the_user_s(tmp_path):
    set_parameter(small_dataset(tmp_path, ""), "voxel: 0.4", "voxel: 0.3")
    (tmp_path / "dvc.yaml").write_text(
        "stages:\n  mine:\n    cmd: echo\n  old:\n    cmd: neuromorph step old\n"
    )
    nm.init_dataset(tmp_path, versioned=False)
    pipeline = (tmp_path / "dvc.yaml").read_text()
    assert "mine:" in pipeline and "somas:" in pipeline and "step old" not in pipeline
    assert nm.read_parameters(tmp_path / "params.yaml").repair.voxel == 0.3


def test_a_run_with_nothing_to_do_reads_no_mesh(tmp_path, monkeypatch):
    nm.run_dataset(small_dataset(tmp_path, "a"))
    opened = []

    def watched(path, *arguments):
        opened.append(path)
        return open(path, *arguments)

    monkeypatch.setattr("neuromorph.dataset.digests.open", watched, raising=False)
    assert nm.run_dataset(tmp_path).computed == {}
    assert not [path for path in opened if path.endswith(".ply")]
    (tmp_path / "data/raw/neurons/a.ply").touch()
    nm.dataset_status(tmp_path)
    assert [path for path in opened if path.endswith("a.ply")]


def test_a_manifest_from_a_later_release_is_not_overwritten(tmp_path):
    (folder := small_dataset(tmp_path, "") / "data/derived/somas").mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(nm.NeuromorphError, match="Upgrade neuromorph"):
        nm.run_dataset(tmp_path)
