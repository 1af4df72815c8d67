"""What a release stored must open in every later one. Add a case for each format; edit none."""

import io
import tarfile

import numpy as np
import pytest

from neuromorph import Verdict, dataset_status, load_model, open_dataset, run_dataset
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import Fingerprint, read_manifest
from neuromorph.pipeline.cluster_tables import poor_fits
from neuromorph.pipeline.cohort_tables import Included
from tests.commands import FIRST_RELEASE, call, from_history
from tests.datasets import add_dendrite, add_neuron, results, small_dataset

MANIFEST_1 = """{"format": 1, "cohort": null, "items": {"d": {
 "fingerprint": {"inputs": "i", "parameters": "p", "version": 1}, "outputs": {"d.ply": "h"},
 "status": "review", "reason": "why", "values": {"spines": 2}, "notes": ["a note"],
 "flagged": {"d/s": ["failed", "flat"]}}}}"""


def test_a_manifest_of_format_1(tmp_path):
    (folder := Dataset(tmp_path).folder("repaired_spines")).mkdir(parents=True)
    (folder / "manifest.json").write_text(MANIFEST_1)
    record = read_manifest(Dataset(tmp_path), "repaired_spines").items["d"]
    assert (record.fingerprint, record.outputs) == (Fingerprint(1, "p", "i"), {"d.ply": "h"})
    assert record.outcome.verdict == Verdict("review", "why")
    assert record.outcome.flagged == {"d/s": Verdict("failed", "flat")}
    assert (record.outcome.values, record.outcome.notes) == ({"spines": 2}, ["a note"])


def test_a_model_of_format_1(tmp_path):
    scaling = {
        "low": 0.0,
        "high": np.inf,
        "periodic": False,
        "shift": 0.0,
        "mean": 0.0,
        "deviation": 1.0,
    }
    np.savez(
        tmp_path / "model.npz",
        format=1,
        kind="spine",
        columns=["V"],
        covariance="full",
        k=2,
        ks=[2],
        **{f"scaling_{name}": [value] for name, value in scaling.items()},
        k2_weights=[0.5, 0.5],
        k2_means=[[-1.0], [1.0]],
        **dict.fromkeys(("k2_covariances", "k2_draw_covariances"), np.ones((2, 1, 1))),
    )
    clusters, probabilities = load_model(tmp_path).assign({"V": np.exp([-1.0, 1.0])})
    assert list(clusters) == [1, 2]
    assert probabilities == pytest.approx(1 / (1 + np.exp(-2)))
    # It has no threshold, so whether a row fits it poorly is not known.
    rows = Included(["a"], {"V": np.ones(1)}, {}, [])
    assert poor_fits(load_model(tmp_path), rows) == [None]


@pytest.mark.parametrize(
    "update", ["neuromorph run", pytest.param("dvc repro", marks=pytest.mark.slow)]
)
def test_a_dataset_of_the_first_release(tmp_path, update):
    archive = io.BytesIO(from_history("archive", FIRST_RELEASE, "neuromorph", "assets"))
    with tarfile.open(fileobj=archive) as files:
        files.extractall(tmp_path / "release", filter="data")
    old, env = tmp_path / "old", {"PYTHONPATH": str(tmp_path / "release")}
    call("neuromorph", "init", old, env=env)
    for root in (old, fresh := small_dataset(tmp_path / "fresh", "")):
        add_neuron(root, "a", 0)
        add_dendrite(root, "d", 1)
        (root / "data/raw/spines.csv").write_text("id,decision\nd/s1,exclude\n")
    call("neuromorph", "run", cwd=old, env=env)
    assert "too few somas" in dataset_status(old).skipped["soma_clusters"]
    with pytest.warns(UserWarning, match="out of date"):
        assert open_dataset(old).spines.included.values.tolist() == [True, False, True]
    call("neuromorph", "init", old)  # The upgrade step, which adds the new stages to dvc.yaml.
    call(*update.split(), cwd=old)
    run_dataset(fresh)
    assert results(old) == results(fresh)
    assert [path.name for path in old.glob("set_aside/*/[!.]*")] == ["dvc.yaml"]
