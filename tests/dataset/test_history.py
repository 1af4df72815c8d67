"""Joined results, differences from a commit, and a remote."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from moto.server import ThreadedMotoServer

import neuromorph as nm
from neuromorph.pipeline.stages import STAGES
from neuromorph.project import run_step
from tests.commands import call
from tests.datasets import add_dendrite, add_neuron, results, small_dataset


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    root = small_dataset(tmp_path_factory.mktemp("committed") / "set", "abc", versioned=True)
    raw = root / "data/raw"
    add_dendrite(root, "d", 1)
    (raw / "spines/d/s9.ply").touch()
    (raw / "neurons.csv").write_text(
        "id,Genotype,area,decision\na,wt,V1,\nb,ko,M1,Exclude\nc,wt,V1,\n"
    )
    (raw / "dendrites.csv").write_text("dendrite,individual,Age\nd,7,40\n")
    (raw / "spines.csv").write_text("id,age\nd/s1,41\n")
    for name in ("recipes", *STAGES, "metrics"):  # As `dvc repro` does, with no process for each.
        run_step(root, name)
    for command in ("dvc add data/raw", "dvc commit --force", "git add -A", "git commit -m 1"):
        call(*command.split(), cwd=root)
    return root


@pytest.fixture
def root(committed, tmp_path):
    return shutil.copytree(committed, tmp_path / "set")


def test_everything_is_joined(committed):
    found = nm.open_dataset(committed)
    somas, spines, dendrites = found.somas, found.spines, found.dendrites
    assert somas.Genotype.values.tolist() == ["wt", "ko", "wt"]
    assert somas.factor_area.values.tolist() == ["V1", "M1", "V1"] and somas.area.units == "µm²"
    assert somas.decision.values.tolist() == ["", "exclude", ""]
    assert somas.included.values.tolist() == [True, False, True] and somas.cluster.isnull().all()
    assert spines.included.values.tolist() == [True, True, True, False]
    assert spines.age.values.tolist() == [40, 41, 40, 40] and set(spines.individual.values) == {"7"}
    assert dendrites.to_dataframe().loc["d", ["status", "spines", "Age"]].tolist() == [
        "failed",
        4,
        40,
    ]
    assert found.mesh("b").volume == pytest.approx(float(somas.volume.sel(id="b")))
    assert found.mesh("d/s1").volume == pytest.approx(nm.dendritic_spine(11).mesh.volume, rel=1e-4)
    assert found.mesh("d").volume == pytest.approx(float(spines.volume.sum()))
    assert found.mesh("a", "neuron").area > found.mesh("a").area
    for item, message in (("d/s9", "file is empty"), ("d/s5", "no spine"), ("z", "no mesh")):
        with pytest.raises(nm.NeuromorphError, match=message):
            found.mesh(item)


def test_the_csv_is_the_store_s_export(committed):
    exported = pd.read_csv(committed / "data/derived/spine_descriptors/descriptors.csv")
    stored = nm.open_dataset(committed).spines
    np.testing.assert_allclose(exported.cos_phi_3, stored.cos_phi.sel(section=3), rtol=1e-13)
    np.testing.assert_allclose(exported.B_R_2, stored.B_R_minor.sel(ring=2), rtol=1e-13)


def test_diff_names_the_items_with_old_and_new_values(run, root):
    assert nm.diff_dataset(root) == nm.Changes()
    volume = float(nm.open_dataset(root).somas.volume.sel(id="a"))
    add_neuron(root, "e", 3)
    (root / "data/raw/neurons/c.ply").unlink()
    (root / "data/raw/spines/d/s9.ply").unlink()
    (root / "data/raw/neurons.csv").write_text("id,Genotype,area,scale\na,wt,V1,2\nb,het,M1,\n")
    assert "out of date" in run("diff", "-C", root)
    nm.run_dataset(root)
    changes = json.loads(run("diff", "HEAD", "-C", root, "--json"))
    assert (changes["added"], changes["removed"]) == (["e"], ["c", "d/s9"])
    assert changes["changed"].keys() == {"a", "b"}
    assert changes["changed"]["a"]["volume"] == [volume, pytest.approx(8 * volume, rel=0.03)]
    assert changes["changed"]["b"] == {
        "Genotype": ["ko", "het"],
        "decision": ["exclude", None],
        "included": [False, True],
    }
    assert "1 added, 2 removed, 2 changed" in run("diff", "-C", root)
    assert "no commit nowhere" in run("diff", "nowhere", "-C", root, code=2)
    shutil.rmtree(root / ".dvc/cache")
    assert "dvc fetch" in run("diff", "-C", root, code=2)


def test_push_and_pull_through_s3(root, tmp_path):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        address = "http://{}:{}".format(*server.get_host_and_port())
        env = {
            **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "test"),
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
        }
        client = f"__import__('boto3').client('s3', endpoint_url='{address}')"
        call("python", "-c", f"{client}.create_bucket(Bucket='lab')", env=env)
        for command in (
            "dvc remote add --default store s3://lab/cortex",
            f"dvc remote modify store endpointurl {address}",
            "git commit -am remote",
            "dvc push",
        ):
            call(*command.split(), cwd=root, env=env)
        call("git", "clone", root, clone := tmp_path / "clone")
        call("dvc", "pull", cwd=clone, env=env)
    finally:
        server.stop()
    assert results(clone) == results(root) and nm.dataset_status(clone).stale == {}
