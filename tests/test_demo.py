import json
import re

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from neuromorph import dataset_status
from tests import stage_results
from tests.commands import REPOSITORY, call


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    root = tmp_path_factory.mktemp("home") / "demo"
    printed = call("neuromorph", "demo", cwd=root.parent).stdout
    assert printed.splitlines()[-1] == str(root / "data/derived/report/index.html")
    return root


def test_every_asset_is_filled_and_labelled_synthetic(demo):
    status = dataset_status(demo)
    assert not (status.stale or status.skipped or status.failed)
    assert list(status.review) == ["synthetic_07"]
    assert "These data are synthetic" in (demo / "data/derived/report/index.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(
    ("kind", "verdicts"),
    [
        ("soma", {"cortical_area": "significant"}),
        (
            "spine",
            {
                "compartment": "significant",
                "distance_to_soma": "not significant",
                "age": "not testable",
            },
        ),
    ],
)
def test_what_was_planted_is_recovered(demo, kind, verdicts):
    found = pd.read_csv(demo / f"data/derived/{kind}_clusters/assignments.csv", index_col=0).cluster
    assert (
        adjusted_rand_score(pd.read_csv(demo / "planted.csv", index_col=0).type[found.index], found)
        > 0.95
    )
    tests = pd.read_csv(demo / f"data/derived/{kind}_tests/tests.csv", index_col=0).verdict
    assert all(tests[factor].startswith(verdict) for factor, verdict in verdicts.items())


def test_results_change_only_with_a_stage_version(demo):
    recorded, found = json.loads(stage_results.RECORD.read_text()), stage_results.summarise(demo)
    remedy = "raise the stage's version, then run `python -m tests.stage_results`"
    assert stage_results.changed(recorded, found) == [], remedy
    assert {n: s["version"] for n, s in recorded.items()} == {
        n: s["version"] for n, s in found.items()
    }, remedy


def test_the_tutorial_and_the_api_page_run(demo):
    for page, language, command in (
        ("tutorial", "sh", ("bash", "-euc")),
        ("api", "python", ("python", "-c")),
    ):
        text = (REPOSITORY / f"docs/{page}.md").read_text("utf-8")
        call(
            *command, "".join(re.findall(rf"```{language}\n(.*?)```", text, re.S)), cwd=demo.parent
        )
    assert any((demo.parent / "store").rglob("*.dir"))
