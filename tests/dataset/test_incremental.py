import json
import os
import re
import shutil

import pytest
import xarray as xr

from neuromorph import dataset_status, run_dataset
from tests.commands import REPOSITORY, call
from tests.datasets import add_neuron, results, set_parameter, small_dataset

GEOMETRY = ("raw_meshes", "repaired_meshes", "somas", "soma_descriptors", "soma_previews")
REPORT = {"report": ["cohort"]}


def geometry_of(*ids):
    return {asset: list(ids) for asset in GEOMETRY}


def through_run(root, env=None):
    if not env:
        return run_dataset(root).computed
    return json.loads(call("neuromorph", "run", "-C", root, "--json", env=env).stdout)["computed"]


def through_dvc(root, env=None):
    printed = re.findall(r"^computed (.*)", call("dvc", "repro", cwd=root, env=env).stdout, re.M)
    return {asset: ids for line in printed for asset, ids in json.loads(line).items()}


def upgraded(folder, stage):
    """The environment of a copy of the package in which one stage has a new version."""
    for name in ("neuromorph", "assets"):
        shutil.copytree(REPOSITORY / name, folder / name)
    [path] = folder.glob(f"neuromorph/pipeline/*/{stage}.py")
    path.write_text(path.read_text("utf-8").replace("version=", "version=9"), "utf-8")
    return {"PYTHONPATH": str(folder)}


@pytest.mark.parametrize("update", [through_run, pytest.param(through_dvc, marks=pytest.mark.slow)])
def test_exactly_what_changed_is_recomputed(tmp_path, update):
    root = small_dataset(tmp_path / "set", versioned=True)
    raw, derived = root / "data/raw", root / "data/derived"
    assert update(root) == geometry_of("a", "b") | REPORT

    os.utime(raw / "neurons/a.ply")
    assert dataset_status(root).stale == {} and update(root) == {}

    add_neuron(root, "c", 2)
    add_neuron(root, "a", 3)
    assert dataset_status(root).stale["repaired_meshes"] == {"a": "its input changed", "c": "new"}
    assert update(root) == geometry_of("a", "c") | REPORT

    (raw / "neurons/b.ply").unlink()
    assert update(root) == geometry_of() | REPORT
    assert not list(derived.rglob("b.*"))
    assert list(xr.open_zarr(derived / "soma_descriptors/descriptors.zarr").id) == ["a", "c"]

    (raw / "neurons.csv").write_text("id,area\na,x\nc,y\n")
    assert update(root) == REPORT

    before = results(root)
    (derived / "somas/a.ply").write_bytes(b"corrupt")
    (derived / "repaired_meshes/c.ply").unlink()
    assert update(root) == {"repaired_meshes": ["c"], "somas": ["a"]}
    assert results(root) == before

    set_parameter(root, "sections: 7", "sections: 5")
    assert dataset_status(root).stale["soma_descriptors"]["a"] == "parameters changed (ray_graph)"
    assert update(root) == {"soma_descriptors": ["a", "c"]} | REPORT

    assert (
        update(root, upgraded(tmp_path / "new", "repaired_meshes"))
        == {"repaired_meshes": ["a", "c"]} | REPORT
    )


@pytest.mark.slow
def test_a_clone_or_an_old_commit_recomputes_nothing(tmp_path):
    import dagster as dg

    def commit():
        call("dvc", "add", "data/raw", cwd=root)
        through_dvc(root)
        call("git", "add", "--all", cwd=root)
        call("git", "commit", "--message", "A version", cwd=root)
        call("dvc", "push", cwd=root)

    def shown(folder):
        with dg.DagsterInstance.from_config(str(folder / ".neuromorph/dagster")) as instance:
            event = instance.get_latest_materialization_event(dg.AssetKey("somas"))
            rows = event.asset_materialization.metadata["dagster/row_count"].value
            return sorted(instance.get_dynamic_partitions("neuron")), rows

    root, clone = small_dataset(tmp_path / "set", "a", versioned=True), tmp_path / "clone"
    call("dvc", "remote", "add", "--default", "store", tmp_path / "store", cwd=root)
    commit()
    first = results(root)
    run_dataset(twin := small_dataset(tmp_path / "twin", "a"))
    assert first == results(twin)
    add_neuron(root, "b", 1)
    commit()
    assert re.search(
        r"somas.items\s+1\s+2", call("dvc", "metrics", "diff", "HEAD~1", cwd=root).stdout
    )

    call("git", "clone", root, clone)
    call("dvc", "pull", "--all-commits", cwd=clone)
    assert run_dataset(clone).computed == {} and shown(clone) == (["a", "b"], 2)
    call("git", "checkout", "HEAD~1", cwd=clone)
    call("dvc", "checkout", cwd=clone)
    assert through_dvc(clone) == {} and run_dataset(clone).computed == {}
    assert shown(clone) == (["a"], 1) and results(clone) == first
