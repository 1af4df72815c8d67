"""What a release stored must open in every later one. Add a case for each format; edit none."""

import numpy as np
import pytest

from neuromorph import Verdict, load_model
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import Fingerprint, read_manifest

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
