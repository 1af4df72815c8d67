"""The Dagster UI in a real browser, also from a wheel that is installed outside the checkout."""

import sys
import time

import dagster as dg
import pytest

from neuromorph import dataset_status
from tests.browser import open_page
from tests.commands import REPOSITORY, call, wait_until
from tests.datasets import (
    add_dendrite,
    add_neuron,
    manual_example,
    neuron_bytes,
    sabotaged,
    set_parameter,
    small_dataset,
)
from tests.served import serving


@pytest.fixture
def installed(tmp_path):
    options = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")
    call(sys.executable, "-m", "pip", "wheel", *options, "--wheel-dir", tmp_path, REPOSITORY)
    call(
        sys.executable,
        "-m",
        "pip",
        "install",
        *options,
        "--target",
        tmp_path / "site",
        *tmp_path.glob("*.whl"),
    )
    assert (tmp_path / "site/neuromorph/assets/definitions.py").exists()
    assert not (tmp_path / "site/assets").exists()
    return {"PYTHONPATH": str(tmp_path / "site")}


@pytest.fixture
def root(tmp_path):
    root = small_dataset(tmp_path / "set", "a")
    set_parameter(root, "settle_seconds: 10.0", "settle_seconds: 1.5")
    return root


def test_the_ui_shows_what_status_says(root, installed):
    raw = root / "data/raw"
    (raw / "neurons/empty.ply").touch()
    add_dendrite(root, "d", 1)
    (raw / "spines/d/s9.ply").touch()
    (raw / "reference_somas/eva").mkdir(parents=True)
    (raw / "reference_somas/eva/a.ply").write_text("junk")
    (root / "definitions.py").write_text(manual_example())
    call("neuromorph", "run", cwd=root, env=installed, code=1)
    with serving(root, installed) as ui, open_page() as page:
        # A slow copy: each piece comes sooner than the sensor settles.
        content, manifest = neuron_bytes(1), root / "data/derived/raw_meshes/manifest.json"
        size = len(content) // 20 + 1
        with (raw / "neurons/new.ply").open("wb", buffering=0) as file:
            for offset in range(0, len(content), size):
                file.write(content[offset : offset + size])
                time.sleep(0.3)
                assert "new.ply" not in manifest.read_text()
        wait_until(lambda: ui.statuses("own_assets") == ["SUCCESS"] * 2)
        assert "new" in (root / "large_somas.csv").read_text()
        assert dataset_status(root).stale == {} and ui.stale() == set()

        for path, texts in {
            "assets/somas?view=checks": ["1 failed, and 0 for review.", "empty"],
            "assets/spine_descriptors?view=checks": ["d/s9"],
            "assets/spine_descriptors": ["dendrites failed", "spines ok", "volume (µm³)"],
            "assets/soma_clusters": ["too few somas"],
            "assets/report": ["report/index.html"],
            "assets/by_dendrite?view=partitions&partition=d": ["spines failed: d/s9"],
            "assets/by_neuron?view=partitions&partition=new": ["Failed (1)", "feret_diameter (µm)"],
        }.items():
            page.goto(f"{ui.address}/{path}")
            for text in texts:
                page.get_by_text(text).first.wait_for()
        page.get_by_role("row", name="picture").get_by_text("Show Markdown").click()
        page.locator("img[src^='data:image/png'][alt=picture]").wait_for()
        page.get_by_text("Orange: measured surface").wait_for()
        assert ui.failed_partitions("by_neuron") == ["empty"]
        page.goto(f"{ui.address}/runs/{ui.runs('update')[0]['runId']}")
        page.get_by_text("repaired_meshes").first.wait_for()
        assert "somas: 3 of 3 neurons done" in ui.log(ui.runs("update")[0])


@pytest.mark.slow
def test_an_edited_parameter_is_shown_and_starts_no_run(root):
    call("neuromorph", "run", cwd=root)
    with serving(root, {}) as ui, open_page() as page:
        set_parameter(root, "samples: 6000", "samples: 5000")
        wait_until(lambda: ui.stale() == {"somas", "report"})
        page.goto(f"{ui.address}/assets/somas")
        page.get_by_text("Unsynced").first.wait_for()
        page.get_by_role("button", name="Materialize").first.click()
        wait_until(lambda: ui.statuses("__ASSET_JOB") == ["SUCCESS"])
        ui.let_the_sensor_look()
        assert len(ui.runs("update")) == 1
        assert "somas" not in ui.stale() and "soma_descriptors" in ui.stale()
        assert ui.stale() <= dataset_status(root).stale.keys()


@pytest.mark.slow
def test_runs_that_are_terminated_killed_or_interrupted(root):
    (root / "data/raw/neurons/empty.ply").touch()
    call("neuromorph", "run", cwd=root, code=1)
    env = sabotaged(root.parent, "neurons/slow", "time.sleep(600)")

    def a_run_hangs(name):
        (root.parent / "tries").unlink(missing_ok=True)
        add_neuron(root, name, 1)
        wait_until((root.parent / "tries").exists)

    with serving(root, env) as ui:
        a_run_hangs("slow")
        run = ui.runs("update")[0]["runId"]
        ui.ask(f'mutation {{ terminateRun(runId: "{run}") {{ __typename }} }}')
        wait_until(lambda: ui.statuses("update") == ["CANCELED", "SUCCESS"])
        ui.let_the_sensor_look()
        assert len(ui.runs("update")) == 2 and ui.check("somas") == "FAILED"

        (root / "data/raw").rename(root / "data/unmounted")
        wait_until(lambda: "--prune" in ui.skip_reason())
        (root / "data/unmounted").rename(root / "data/raw")
        a_run_hangs("slow_too")
        ui.kill()

    with serving(root, env) as ui:
        assert ui.statuses("update") == ["FAILURE", "CANCELED", "SUCCESS"]
        a_run_hangs("slow_as_well")
    with dg.DagsterInstance.from_config(str(root / ".neuromorph/dagster")) as instance:
        assert instance.get_runs(limit=1)[0].status == dg.DagsterRunStatus.CANCELED
