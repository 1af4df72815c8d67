import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

import neuromorph as nm
from neuromorph.dataset.layout import Dataset
from neuromorph.decision import COLUMN, Decision, latest_decisions
from neuromorph.io.decisions import read_decisions, write_decisions
from neuromorph.review.desk import Desk
from neuromorph.review.views import Views
from tests.datasets import add_neuron, results
from tests.review.study import STUB, copy_of_study, update


@pytest.fixture
def root(tmp_path):
    return copy_of_study(tmp_path)


def metrics(root):
    return json.loads((root / "metrics.json").read_text())


def test_decisions_reach_every_count_and_median(root, run):
    before, flagged = nm.open_dataset(root), nm.dataset_status(root).review
    assert set(flagged) == {"ruined", "cut/sphere"}
    volumes, length = before.somas.volume.to_series(), before.dendrites.length.sel(id="d").item()
    run("decide", "-C", root, "ruined", "accept", "--note", "=sound, I think", "--who", "Ada")
    run("decide", "-C", root, "a", "Exclude")
    run("decide", "-C", root, "cut/sphere", "exclude")
    run("decide", "-C", root, "d/spine_0", "strike")
    run("decide", "-C", root, "d/spine_1", "exclude")
    run("decide", "-C", root, "d/spine_2", "--class", "stubby")
    status = json.loads(run("status", "-C", root, "--json"))
    assert status["review"] == {} and status["decisions"]["d/spine_0"] == "strike"
    first = read_decisions(Dataset(root).decisions)[0]
    assert (first.who, first.why) == ("Ada", "=sound, I think") and first.when.endswith("Z")

    computed = update(root)
    assert not any(computed.get(name) for name in ("somas", "repaired_spines", "spine_descriptors"))
    after, counts = nm.open_dataset(root), metrics(root)
    assert after.somas.included.to_series().to_dict() == {"a": False, "b": True, "ruined": True}
    assert counts["somas"]["median_volume"] == pytest.approx(volumes[["b", "ruined"]].mean(), 1e-5)
    for asset in ("somas", "soma_descriptors"):
        assert [counts[asset][n] for n in ("ok", "accepted", "excluded", "review")] == [1, 1, 1, 0]
    dendrite = after.dendrites.sel(id="d")
    assert (dendrite.spines, dendrite.spines_ok, dendrite.spines_stubby) == (3, 2, 1)
    assert dendrite.density == pytest.approx(3 / length)
    kept = before.spines.volume.sel(id=["d/spine_2", "d/spine_3"])
    assert dendrite.median_volume == pytest.approx(kept.mean().item())
    assert after.spines.by_hand.sel(id="d/spine_2") == "class"
    assert not nm.dataset_status(root).stale


@pytest.mark.parametrize("entered_by", ["decide", "column"])
def test_a_decision_lapses_when_its_geometry_changes_and_not_before(root, entered_by):
    if entered_by == "decide":
        nm.decide(root, "a", "exclude")
    else:
        (root / "data/raw/neurons.csv").write_text("id,decision\na,exclude\n")
    update(root)
    status = nm.dataset_status(root)
    assert status.decisions == {"a": "exclude"} and not status.stale
    assert not any("no row" in note for note in status.notes)

    file = root / "data/raw/neurons/a.ply"
    original = file.read_bytes()
    add_neuron(root, "a", 5)
    update(root)
    status = nm.dataset_status(root)
    assert (status.lapsed, status.decisions) == (["a"], {})
    assert any("a has lapsed" in note for note in status.notes)
    assert nm.open_dataset(root).somas.included.sel(id="a")
    assert "1 decision lapsed" in (root / "data/derived/report/index.html").read_text("utf-8")
    file.write_bytes(original + b"\n")
    update(root)
    assert nm.dataset_status(root).decisions == {"a": "exclude"}


def test_a_spine_that_takes_an_accepted_id_is_flagged_again(root):
    nm.decide(root, "cut/sphere", "accept")
    trimesh.creation.icosphere(2, 0.35).export(root / "data/raw/spines/cut/sphere.ply")
    update(root)
    status = nm.dataset_status(root)
    assert "cut/sphere" in status.review and status.lapsed == ["cut/sphere"]


def test_a_lapsed_mark_is_back_in_the_queue_and_can_be_renewed(root):
    added = nm.mark_spine(root, "d", STUB.tip)
    nm.decide(root, "d", "exclude")
    nm.decide(root, "d/spine_0", "accept")
    file = root / "data/raw/dendrites/d.ply"
    nm.read_mesh(file).apply_translation([0.02, 0, 0]).export(file)
    update(root)
    desk, key = Desk(Dataset(root)), ("spine", added.id)
    assert [each for each, _, lapsed in desk.catalogue.queue() if lapsed] == [
        ("dendrite", "d"),
        key,
        ("spine", "d/spine_0"),
    ]
    assert nm.open_dataset(root).dendrites.spines.sel(id="d") == 4
    desk.decide(key, {"tip": Views(desk).of(key)["lapsed"]["tip"]})
    nm.decide(root, "d", "exclude")
    assert nm.dataset_status(root).lapsed == ["d/spine_0"]  # Though it follows its dendrite.
    assert Views(desk).of(("spine", "d/spine_0"))["lapsed"]["decision"] == "accept"
    nm.decide(root, "d/spine_0", "accept")
    update(root)
    dendrite = nm.open_dataset(root).dendrites.sel(id="d")
    assert (dendrite.spines, dendrite.spines_ok, dendrite.included) == (5, 1, False)


def test_edits_give_the_planted_measures_and_the_same_bytes_from_scratch(root, tmp_path):
    ours = nm.open_dataset(root).mesh("b")
    nm.decide(root, "cut/sphere", base=[0, 0, -0.3])
    added = nm.mark_spine(root, "d", STUB.tip)
    with pytest.raises(nm.NeuromorphError, match="part of a spine already"):
        nm.mark_spine(root, "d", STUB.tip)
    ours.apply_translation(-(centre := ours.center_mass)).apply_scale(0.97).apply_translation(
        centre
    )
    ours.invert()
    ours.export(tmp_path / "mine.stl")
    nm.decide(root, "b", cut=tmp_path / "mine.stl")
    (root / "data/raw/dendrites.csv").write_text("id,decision\ncut,exclude\n")
    update(root)

    found = nm.open_dataset(root)
    sphere, stub = (found.spines.sel(id=item) for item in ("cut/sphere", added.id))
    assert sphere.length == pytest.approx(0.6, rel=0.05) and sphere.base_source == "by hand"
    assert "told apart" not in sphere.reason.item() and not sphere.included
    assert stub.length == pytest.approx(STUB.length, abs=0.1) and stub.by_hand == "spine"
    assert found.dendrites.spines.sel(id="d") == 5
    assert found.somas.volume.sel(id="b") == pytest.approx(abs(ours.volume), rel=1e-4)

    fresh = shutil.copytree(root, tmp_path / "fresh", ignore=shutil.ignore_patterns("derived"))
    update(fresh)
    assert results(fresh) == results(root)


def test_a_spine_that_its_new_base_flags_joins_the_queue(root):
    desk, key = Desk(Dataset(root)), ("spine", "d/spine_0")
    desk.decide(key, {"base": (-2.49, 0.9, 0.0)})
    assert "part of the way up" in Views(desk).of(key)["reason"]
    assert key in [each for each, _, _ in desk.catalogue.queue()]
    desk.decide(key, {"base": None})
    assert key not in [each for each, _, _ in desk.catalogue.queue()]


def test_copies_and_failures_count_alike_on_the_page_and_in_the_report(root, tmp_path):
    shutil.copy(root / "data/raw/neurons/a.ply", root / "data/raw/neurons/a_again.ply")
    shutil.copy(root / "data/raw/dendrites/d.ply", root / "data/raw/dendrites/d_again.ply")
    (root / "data/raw/spines/cut/broken.ply").write_text("ply")
    update(root)
    report = (root / "data/derived/report/index.html").read_text("utf-8")
    assert "Of 2 dendrites searched: 1 ok and 1 for review" in report
    nm.open_dataset(root).mesh("a").export(tmp_path / "mine.ply")
    nm.decide(root, "a_again", cut=tmp_path / "mine.ply")
    views = Views(Desk(Dataset(root)))
    copy = views.of(("soma", "a_again"))
    assert copy["status"] == "review" and "a copy of a," in copy["reason"]
    shown = {row["name"]: row["value"] for row in views.of(("dendrite", "cut"))["measures"]}
    assert shown["Spines"] == str(len(list(root.glob("data/raw/spines/cut/*.ply"))))


def test_what_cannot_be_decided_is_refused_and_leaves_no_row(root, tmp_path):
    nm.open_dataset(root).mesh("b").apply_translation([30, 0, 0]).export(far := tmp_path / "f.ply")
    for item, options, cause in [
        ("ruin", {"decision": "accept"}, "Did you mean ruined"),
        ("a", {"decision": "maybe"}, "accept, exclude, strike"),
        ("a", {"decision": "strike"}, "only a spine"),
        ("a", {"shape_class": "thin"}, "only a spine"),
        ("a", {}, "nothing to record"),
        ("b", {"cut": far}, "off the neuron's surface"),
        ("cut/sphere", {"base": [0, 0, 3]}, "off the spine"),
    ]:
        with pytest.raises(nm.NeuromorphError, match=cause):
            nm.decide(root, item, **options)
    with pytest.raises(nm.NeuromorphError, match="not on the dendrite"):
        nm.mark_spine(root, "d", [50, 50, 50])
    assert not list(root.glob("data/curated/**/*.*"))


def test_a_row_of_a_table_made_elsewhere_takes_a_later_decision(tmp_path):
    raw = nm.init_dataset(tmp_path, versioned=False).raw
    (raw / "spine_descriptors.csv").write_text("id,V\ns1,0.2\ns2,0.3\ns3,0.1\n")
    (raw / "spines.csv").write_text("id,decision\ns1,exclude\ns2,exclude\n")
    nm.decide(tmp_path, "s2", "accept")
    with pytest.warns(UserWarning, match="out of date"):
        assert nm.open_dataset(tmp_path).spines.included.values.tolist() == [False, True, True]


def test_people_who_decide_at_once_lose_nothing(root):
    items = ["a", "b", "ruined", *(f"d/spine_{n}" for n in range(4))] * 3
    with ThreadPoolExecutor(7) as threads:
        list(threads.map(lambda item: nm.decide(root, item, "exclude", who="x"), items))
    assert sorted(made.id for made in read_decisions(Dataset(root).decisions)) == sorted(items)


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_a_lapse_that_an_earlier_release_stored_is_no_decision(root):
    path = root / "data/derived/spine_descriptors/manifest.json"
    stored = json.loads(path.read_text())
    stored["cohort"]["decided"] = {"d": "lapsed", "cut": "exclude"}
    path.write_text(json.dumps(stored))
    decisions = nm.open_dataset(root).dendrites.decision.to_series().to_dict()
    assert decisions == {"d": "", "cut": "exclude"}


def test_the_later_of_the_column_and_the_file_holds():
    typed = Decision("a", "soma", "exclude", who=COLUMN, geometry="g")
    later = Decision("a", "soma", "accept", who="Ada", geometry="g")
    for log, cell, expected in [
        ([], "exclude", "exclude"),
        ([later], "exclude", "exclude"),
        ([typed, later], "exclude", "accept"),
        ([typed, later], None, "accept"),
        ([typed], None, ""),
    ]:
        assert latest_decisions(log, "soma", {"a": cell} if cell else {})["a"].decision == expected


WORDS = st.text("ab µ=+-@,;\"'<", min_size=1).map(lambda text: " ".join(f"{text}x".split()))
POINTS = st.none() | st.tuples(*[st.floats(-1e6, 1e6)] * 3)


@given(st.lists(st.builds(Decision, WORDS, st.just("spine"), base=POINTS, why=WORDS), min_size=1))
def test_the_file_gives_back_what_was_written(tmp_path_factory, decisions):
    write_decisions(path := tmp_path_factory.mktemp("log") / "decisions.csv", decisions)
    assert list(read_decisions(path)) == decisions


def test_the_file_as_a_spreadsheet_saves_it(tmp_path):
    geometry = " ".join(f"{n:.5f}" for n in np.linspace(-1, 1, 6))
    made = [Decision("d/s", "spine", "accept", base=(1.5, -2, 3), why="a, b", geometry=geometry)]
    write_decisions(path := tmp_path / "decisions.csv", made)
    table = pd.read_csv(path).rename(columns=str.title).assign(Decision="Accept")
    table.to_csv(path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    assert list(read_decisions(path)) == made
    table.assign(Checked="twice").to_csv(path, index=False)
    assert read_decisions(path)[0].why == "a, b; checked: twice"
