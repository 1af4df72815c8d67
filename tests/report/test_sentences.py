import json
import re

import pandas as pd
import pytest

import neuromorph as nm
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import read_manifest
from neuromorph.pipeline.report_page import record_of
from neuromorph.pipeline.stages import STAGES
from neuromorph.report.effects import effect_of
from neuromorph.report.findings import findings_of
from neuromorph.report.methods import methods_of
from neuromorph.report.wording import plain_number, plain_p
from tests.review.study import update


def told(root):
    manifests = {name: read_manifest(Dataset(root), name) for name in STAGES if name != "report"}
    record = record_of(Dataset(root), manifests, nm.read_parameters(root / "params.yaml"))
    findings = {
        heading: " ".join(" ".join([finding.text, *finding.points]) for finding in found)
        for heading, found in findings_of(record).items()
    }
    return findings, methods_of(record)


def test_the_report_on_the_published_somas_claims_only_what_ran(data, tmp_path):
    parameters = nm.Parameters(
        soma_clusters={"max_k": 12, "k_refits": 2}, simulation={"per_cluster": 1}
    )
    nm.init_dataset(tmp_path, parameters, versioned=False)
    for name, target in (("descriptors", "soma_descriptors"), ("metadata", "neurons")):
        source = data / f"human_soma_table/{name}.csv"
        (tmp_path / f"data/raw/{target}.csv").write_bytes(source.read_bytes())
    update(tmp_path)
    findings, methods = told(tmp_path)
    assert set(methods) == {"soma_network", "soma_clusters", "soma_tests", "simulated_somas"}
    fitted = pd.read_csv(tmp_path / "data/derived/soma_clusters/selection.csv").k
    assert (
        fitted.max() < 12 and f"40 somas, for K = 1 to {fitted.max()}," in methods["soma_clusters"]
    )
    assert not re.search("dip|clusters were tested|Jaccard|neck", " ".join(methods.values()))
    assert "3 soma descriptors differ by" in findings["Groups"]
    assert "one cluster" in findings["Clusters"] and "not compared" in findings["Not done"]


def test_groups_that_are_named_for_spines_leave_the_somas_compared(tmp_path):
    groups = {"interactions": [("genotype", "sex")], "measures": ["volume", "length"]}
    nm.init_dataset(tmp_path, nm.Parameters(groups=groups), versioned=False)
    table = pd.DataFrame(
        {
            "id": list("abcdef"),
            "volume": [100, 110, 90, 200, 220, 180],
            "animal": list("uvwxyz"),
            "genotype": 3 * ["+/+"] + 3 * ["-/-"],
        }
    )
    table[["id", "volume"]].to_csv(tmp_path / "data/raw/soma_descriptors.csv", index=False)
    table.drop(columns="volume").to_csv(tmp_path / "data/raw/neurons.csv", index=False)
    update(tmp_path)
    assert told(tmp_path)[0]["Groups"].startswith(
        "Somas by genotype, -/- against +/+ (3 against 3 animals, 6 somas). "
        "They differ in volume ×2 (95% interval"
    )
    notes = " ".join(nm.dataset_status(tmp_path).notes)
    assert "sex, which the somas lack" in notes and "length, which the somas lack" in notes
    for slip in ({"factors": ["genotyp"]}, {"measures": ["volumn"]}):
        (tmp_path / "params.yaml").write_text(json.dumps({"groups": slip}))
        update(tmp_path)
        assert "Use one of" in nm.dataset_status(tmp_path).failed["soma_groups"]


@pytest.mark.parametrize(
    ("numbers", "scale", "text"),
    [
        ((1.4, 1.2, 1.63), "ratio", "×1.40 (1.20 to 1.63)"),
        ((1.00031, 1.00012, 1.0005), "ratio", "×1.00031 (1.00012 to 1.00050)"),
        ((-0.25, None, None), "difference", "−0.250 µm"),
    ],
)
def test_an_effect_has_the_digits_that_tell_its_ends_apart(numbers, scale, text):
    row = dict(zip(("estimate", "low", "high"), numbers, strict=True))
    assert effect_of(row | {"measure": "length", "scale": scale, "units": "µm"}) == text


def test_plain_cells():
    assert [plain_p(p) for p in (0.0, 0.0504, 0.0123)] == ["< 0.0001", "0.0504", "0.012"]
    assert [plain_number(n) for n in (True, 12345.6, 3, float("nan"))] == ["yes", "12,346", "3", ""]
