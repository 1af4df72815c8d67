import shutil

import pandas as pd
import pytest

import neuromorph as nm

pytestmark = pytest.mark.usefixtures("without_dagster")

QUICK = {"min_k": 3, "max_k": 3, "keep_k": [2], "restarts": 1, "stability_resamples": 1}


def test_later_spines_are_assigned_to_a_frozen_model(data, tmp_path):
    table = pd.read_csv(data / "human_spine_table/descriptors.csv", index_col=0)[::12]
    raw, derived = tmp_path / "data/raw/spine_descriptors.csv", tmp_path / "data/derived"

    def read(name):
        return pd.read_csv(derived / "spine_clusters" / name, index_col=0)

    parameters = nm.Parameters(spine_clusters=QUICK, simulation={"per_cluster": 1})
    nm.init_dataset(tmp_path, parameters, versioned=False)
    table[:500].to_csv(raw)
    with pytest.raises(nm.NeuromorphError, match="not up to date"):
        nm.freeze_model(tmp_path, "spines")
    nm.run_dataset(tmp_path)
    before, rules = read("assignments.csv"), (derived / "spine_rules/rules.csv").read_bytes()
    volumes = read("clusters.csv").query("measure == 'volume' and units == 'µm³'")["median"]
    assert list(volumes) == pytest.approx(list(table.V.groupby(before.cluster).median()), rel=1e-5)
    with pytest.raises(nm.NeuromorphError, match="no result to freeze"):
        nm.freeze_model(tmp_path, "somas")
    frozen = nm.freeze_model(tmp_path, "spines")
    with pytest.raises(nm.NeuromorphError, match="frozen already"):
        nm.freeze_model(tmp_path, "spines")
    assert "spine_clusters" in nm.run_dataset(tmp_path).computed

    later, giant = table[40:].copy(), table.index[-1]
    later.loc[giant, "V"] *= 10
    later.to_csv(raw)
    report = nm.run_dataset(tmp_path)
    assert {"spine_rules", "spine_analyses", "simulated_spines"}.isdisjoint(report.computed)
    after = read("assignments.csv")
    assert after.index.equals(later.index) and read("k2/assignments.csv").index.equals(later.index)
    assert after.cluster[before.index[40:]].equals(before.cluster[40:])
    assert after.poor_fit[giant] and after.poor_fit.mean() < 0.05
    assert (derived / "spine_rules/rules.csv").read_bytes() == rules
    assert "frozen" in (derived / "report/index.html").read_text("utf-8")

    (frozen / "spine_rules/rules.csv").unlink()
    assert "incomplete" in str(nm.run_dataset(tmp_path).failed)
    shutil.rmtree(frozen)
    assert nm.dataset_status(tmp_path).stale.keys() >= {"spine_clusters", "spine_rules"}


def test_later_somas_are_assigned_to_a_frozen_model(data, tmp_path):
    table = pd.read_csv(data / "human_soma_table/descriptors.csv", index_col=0)
    raw, derived = tmp_path / "data/raw/soma_descriptors.csv", tmp_path / "data/derived"
    quick = {"min_k": 2, "max_k": 2, "restarts": 1, "stability_resamples": 1}
    parameters = nm.Parameters(soma_clusters=quick, simulation={"per_cluster": 1})
    nm.init_dataset(tmp_path, parameters, versioned=False)
    table[:34].to_csv(raw)
    nm.run_dataset(tmp_path)
    before = pd.read_csv(derived / "soma_clusters/assignments.csv", index_col=0).cluster
    arcs = (derived / "soma_network/arcs.csv").read_bytes()
    nm.freeze_model(tmp_path, "somas")
    table[4:].to_csv(raw)
    nm.run_dataset(tmp_path)
    after = pd.read_csv(derived / "soma_clusters/assignments.csv", index_col=0).cluster
    assert after.index.equals(table.index[4:]) and after[before.index[4:]].equals(before[4:])
    assert (derived / "soma_network/arcs.csv").read_bytes() == arcs
