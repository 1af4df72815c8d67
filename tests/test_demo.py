import json
import re
import shutil

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from neuromorph import dataset_status, open_dataset
from neuromorph.io.ply import read_labelled_ply, write_ply
from neuromorph.pipeline.stages import STAGES
from tests import stage_results
from tests.browser import open_page
from tests.commands import FIRST_RELEASE, REPOSITORY, call, from_history


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    root = tmp_path_factory.mktemp("home") / "demo"
    printed = call("neuromorph", "demo", "--workers", 2, cwd=root.parent).stdout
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


def test_the_planted_densities_are_recovered(demo):
    planted = pd.read_csv(demo / "planted.csv", index_col=0).density.dropna()
    found = open_dataset(demo).dendrites.density.to_series().dropna()
    assert len(planted) == 4 and found.to_dict() == pytest.approx(planted.to_dict(), rel=0.03)


def test_the_report_tells_this_run_and_can_be_searched_printed_and_read_on_a_phone(demo):
    with open_page() as page:
        page.goto((demo / "data/derived/report/index.html").as_uri())
        page.wait_for_selector("body[data-unpacked]")
        assert page.inner_text("h1") == "demo"
        assert re.match(
            r"Spines by compartment, basal against apical \(10 against 10 dendrites.*2 animals",
            page.locator("#findings li").first.inner_text(),
        )
        methods = page.inner_text("#methods")
        assert "In 13 of 36 neurons" in methods and "the cap that closes the cut in 480" in methods
        assert "neck to the base" not in methods and "by hand" not in methods
        assert not {"True", "False", "None", "nan"} & set(page.locator("td").all_inner_texts())
        assert page.locator(".dendrites .card img").count() == 20

        with page.expect_download() as download:
            page.locator("a[download]").first.click()
        assert b"<svg" in download.value.path().read_bytes()
        page.click("#flagged a")
        assert page.inner_text(".card:target b") == "synthetic_07"
        page.fill("#search", "DENDRITE_03")
        assert page.locator(".card:visible b").all_inner_texts() == ["synthetic_dendrite_03"]
        page.fill("#search", "")

        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.pdf(page_ranges="1")
        page.emulate_media(media="print")
        assert page.locator("canvas[data-drawn]").count() == 36
        assert page.eval_on_selector(".somas", "box => box.scrollHeight == box.clientHeight")


def test_results_change_only_with_a_stage_version(demo):
    recorded, found = json.loads(stage_results.RECORD.read_text()), stage_results.summarise(demo)
    remedy = "raise the stage's version, then run `python -m tests.stage_results`"
    assert stage_results.changed(recorded, found) == {}, remedy
    assert {n: s["version"] for n, s in recorded.items()} == {
        n: s["version"] for n, s in found.items()
    }, remedy


def test_joined_clusters_are_the_planted_types(demo):
    planted = pd.read_csv(demo / "planted.csv", index_col=0).type
    for table in (open_dataset(demo).somas, open_dataset(demo).spines):
        assert (table.cluster.notnull() == table.included).all()
        modelled = table.cluster.dropna("id")
        assert adjusted_rand_score(planted[modelled.id.values], modelled) > 0.95


def test_each_stage_declares_all_its_files(demo):
    for name, stage in STAGES.items():
        patterns = [pattern.format(id="*", k="*") for pattern in stage.files]
        for path in (demo / "data/derived" / name).iterdir():
            assert any(map(path.match, ["manifest.json", *patterns])), path


def edited(pattern, edit):
    def rewrite(folder):
        for path in folder.glob(pattern):
            edit(pd.read_csv(path)).to_csv(path, index=False)

    return rewrite


def enlarge(folder):
    for path in folder.glob("*.ply"):
        mesh, labels = read_labelled_ply(path)
        grown = mesh.center_mass + (mesh.vertices - mesh.center_mass) * 1.02 ** (1 / 3)
        write_ply(path, grown, mesh.faces, labels)


def shuffle_labels(table):
    return table.assign(cluster=table.cluster.sample(frac=1, random_state=0).values)


def swap_head_and_neck(table):
    return table.assign(head_diameter=table.neck_diameter, neck_diameter=table.head_diameter)


@pytest.mark.parametrize(
    ("asset", "fault", "column"),
    [
        ("soma_clusters", edited("assignments.csv", shuffle_labels), "cluster"),
        ("spine_clusters", edited("assignments.csv", shuffle_labels), "cluster"),
        ("spine_descriptors", edited("*.csv", swap_head_and_neck), "head_diameter"),
        (
            "spine_descriptors",
            edited("*.csv", lambda table: table.assign(cos_phi_4=-table.cos_phi_4)),
            "cos_phi_4",
        ),
        ("somas", enlarge, "volume"),
        (
            "soma_descriptors",
            edited("*.csv", lambda table: table.assign(volume=1.02 * table.volume)),
            "volume",
        ),
    ],
)
def test_the_record_of_results_notices(demo, tmp_path, asset, fault, column):
    recorded = json.loads(stage_results.RECORD.read_text())[asset]["results"]
    fault(folder := shutil.copytree(demo / "data/derived" / asset, tmp_path / asset))
    moved = stage_results.moved(recorded, stage_results.summarise_asset(folder))
    assert column in {name.partition(": ")[2] for name in moved}


@pytest.mark.parametrize("release", [None, pytest.param(FIRST_RELEASE, marks=pytest.mark.slow)])
def test_the_tutorial_and_the_api_page_run(demo, tmp_path, release):
    shutil.copytree(demo, tmp_path / "demo")
    for page, language, command in (
        ("docs/tutorial.md", "sh", ("bash", "-euc")),
        ("docs/api.md", "python", ("python", "-c")),
    ):
        path = REPOSITORY / page
        text = (
            from_history("show", f"{release}:{page}") if release else path.read_bytes()
        ).decode()
        call(*command, "".join(re.findall(rf"```{language}\n(.*?)```", text, re.S)), cwd=tmp_path)
    assert any((tmp_path / "store").rglob("*.dir"))
