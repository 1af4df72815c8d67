"""Selection strings, the user's own assets, and other Dagster instances."""

import json
from types import SimpleNamespace

import dagster as dg
import pandas as pd
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest
from neuromorph.assets.definitions import build_definitions
from neuromorph.assets.resources import DatasetResource
from neuromorph.assets.showing import catch_up

import neuromorph as nm
from neuromorph.dataset.dagster_home import dagster_home
from neuromorph.dataset.layout import Dataset
from neuromorph.project import run_step
from tests.commands import call
from tests.datasets import add_dendrite, add_neuron, manual_example, small_dataset

MORE = """
from sizes import LIMIT

@dg.asset(deps=["somas"])
def after_somas():
    print("not JSON")
    assert LIMIT > 0, "no limit"

@dg.asset
def from_folder(report, spine_descriptors):
    assert (report / "index.html").exists() and "length" in spine_descriptors

defs = dg.Definitions(assets=[large_somas, after_somas, from_folder])
"""


@pytest.mark.slow
def test_own_assets_run_when_new_edited_or_their_input_changed(tmp_path):
    def own(code=0):
        printed = json.loads(call("neuromorph", "run", "-C", root, "--json", code=code).stdout)
        names = {"large_somas", "after_somas", "from_folder"} & printed["computed"].keys()
        return names, printed["failed"]

    root = small_dataset(tmp_path, "a")
    (root / "definitions.py").write_text(manual_example())
    assert own() == ({"large_somas"}, {}) and own() == (set(), {})
    [volume] = pd.read_csv(root / "large_somas.csv").volume
    assert volume == pytest.approx(4.19 * 4.5 * 4 * 5.5, rel=0.06)

    (root / "definitions.py").write_text(manual_example() + MORE)
    (root / "sizes.py").write_text("LIMIT = 0")
    computed, failed = own(code=1)
    assert computed == {"large_somas", "from_folder"} and "no limit" in failed["after_somas"]
    (root / "sizes.py").write_text("LIMIT = 100")
    assert own() == ({"large_somas", "after_somas", "from_folder"}, {})
    add_dendrite(root, "d", 0)
    assert own() == ({"from_folder"}, {})

    (root / "definitions.py").write_text(manual_example().replace("300", "9000") + MORE)
    assert own() == ({"large_somas"}, {}) and pd.read_csv(root / "large_somas.csv").empty


CHECKS = """
@dg.asset_check(asset="soma_descriptors")
def typo(soma_descriptors):
    return soma_descriptors.volum

@dg.asset_check(asset="somas", blocking=True)
def enough():
    return dg.AssetCheckResult(passed=False, description="Too few.")

defs = dg.Definitions(assets=[large_somas], asset_checks=[typo, enough])
"""


def test_own_checks_that_fail_are_named_and_stop_nothing_of_ours(tmp_path):
    (small_dataset(tmp_path, "a") / "definitions.py").write_text(manual_example() + CHECKS)
    for _ in range(2):
        failed = nm.run_dataset(tmp_path).failed
        assert "Too few." in failed["somas:enough"]
    assert nm.dataset_status(tmp_path).stale == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import dagster\n1 / 0", "definitions.py, line 2: ZeroDivisionError"),
        ("assets = []", "must set `defs"),
        (
            "import dagster as dg\n@dg.asset\ndef somas(): ...\ndefs = dg.Definitions([somas])",
            "definitions.py: .*somas",
        ),
    ],
)
def test_a_bad_definitions_file_is_refused(tmp_path, text, message):
    (small_dataset(tmp_path, "") / "definitions.py").write_text(text)
    with pytest.raises(nm.NeuromorphError, match=message):
        nm.run_dataset(tmp_path)


def test_a_selection_string_makes_that_asset_and_nothing_after_it(tmp_path):
    command = ("dagster", "asset", "materialize", "-m", "neuromorph.assets.workspace")
    call(*command, "--select", "somas", cwd=small_dataset(tmp_path, "a"))
    stale = nm.dataset_status(tmp_path).stale
    assert "somas" not in stale and "soma_descriptors" in stale


def test_a_second_instance_shows_what_the_first_has_made(tmp_path):
    def shown():
        event = other.fetch_materializations(dg.AssetKey("by_neuron"), limit=1).records[0]
        rows = other.get_latest_materialization_event(dg.AssetKey("somas")).asset_materialization
        return event.asset_materialization.metadata["volume (µm³)"].value, rows.metadata[
            "neurons"
        ].value

    root, other = small_dataset(tmp_path, "a"), dg.DagsterInstance.ephemeral()
    definitions = build_definitions(DatasetResource(folder=str(root)))
    nm.run_dataset(root)
    definitions.resolve_job_def("update").execute_in_process(instance=other)
    volume, _ = shown()
    (root / "data/raw/neurons.csv").write_text("id,scale\na,2\n")
    nm.run_dataset(root)
    definitions.resolve_job_def("update").execute_in_process(instance=other)
    assert shown() == (pytest.approx(8 * volume, rel=0.03), 1)


def test_what_was_made_outside_an_instance_is_not_stale_in_it(tmp_path):
    root, other = small_dataset(tmp_path, ""), dg.DagsterInstance.ephemeral()
    run = run_step(root, "metrics")
    catch_up(other, run.state, run.provenance.made, run.manifests.__getitem__)
    graph = build_definitions(DatasetResource(folder=str(root))).resolve_asset_graph()
    resolver = CachingStaleStatusResolver(other, graph, LoadingContextForTest(other))
    assert {resolver.get_status(dg.AssetKey(name)).value for name in run.manifests} == {"FRESH"}


def test_each_column_in_the_ui_is_described(tmp_path, data):
    root = small_dataset(tmp_path, "a")
    add_neuron(root, "b", 1)
    add_dendrite(root, "d", 0)
    (root / "data/raw/reference_somas").mkdir()
    (root / "data/raw/reference_somas/a.ply").symlink_to(root / "data/raw/neurons/a.ply")
    for kind in ("soma", "spine"):
        table = pd.read_csv(data / f"human_{kind}_table/descriptors.csv").head(100)
        table.to_csv(root / f"data/raw/{kind}_descriptors.csv", index=False)
    nm.run_dataset(root)
    with dg.DagsterInstance.from_config(str(root / ".neuromorph/dagster")) as instance:
        events = instance.get_latest_materialization_events(instance.all_asset_keys())
    schemas = [
        e.asset_materialization.metadata.get("dagster/column_schema") for e in events.values()
    ]
    columns = [column for schema in schemas if schema for column in schema.value.columns]
    assert len(columns) > 200 and [c.name for c in columns if not c.description] == []


@pytest.mark.parametrize(
    ("system", "is_inside"), [("ext4", True), ("nfs4", False), ("lustre", False)]
)
def test_the_history_stays_off_a_network_file_system(tmp_path, monkeypatch, system, is_inside):
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="xfs", opts="rw"),
        SimpleNamespace(mountpoint=str(tmp_path), fstype=system, opts="rw"),
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    assert dagster_home(Dataset(tmp_path / "set")).is_relative_to(tmp_path) == is_inside
