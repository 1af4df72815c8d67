"""The Dagster UI, from a wheel that is installed outside the checkout."""

import signal
import socket
import sys
import time
from functools import partial

import psutil
import pytest

from neuromorph import dataset_status
from tests.browser import open_page
from tests.commands import REPOSITORY, call, start, wait_until
from tests.datasets import neuron_bytes, set_parameter, small_dataset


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


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_browse_drop_a_file_and_stop(tmp_path, installed):
    root = small_dataset(tmp_path / "set", "a")
    (root / "data/raw/neurons/empty.ply").touch()
    set_parameter(root, "settle_seconds: 10.0", "settle_seconds: 2")
    call("neuromorph", "run", cwd=root, env=installed, code=1)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    as_a_background_job = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    ui = start(
        "neuromorph", "ui", "--port", port, cwd=root, env=installed, preexec_fn=as_a_background_job
    )
    try:
        wait_until(lambda: is_listening(port))
        with open_page() as page:
            page.goto(f"http://127.0.0.1:{port}/asset-groups")
            page.get_by_text("soma_models").first.wait_for()
            page.goto(f"http://127.0.0.1:{port}/assets/somas?view=checks")
            page.get_by_text("empty", exact=True).first.wait_for()

            # A slow copy: each piece comes sooner than the sensor settles.
            content, manifest = neuron_bytes(1), root / "data/derived/raw_meshes/manifest.json"
            with (root / "data/raw/neurons/new.ply").open("wb", buffering=0) as file:
                for piece in range(40):
                    file.write(
                        content[piece * len(content) // 40 : (piece + 1) * len(content) // 40]
                    )
                    time.sleep(0.3)
                    assert "new.ply" not in manifest.read_text()
            wait_until(lambda: '"new"' in (root / ".neuromorph/dagster/mirror.json").read_text())
            assert dataset_status(root).stale == {}

            page.goto(f"http://127.0.0.1:{port}/assets/by_neuron?view=partitions&partition=new")
            page.get_by_text("feret_diameter", exact=True).first.wait_for()
            page.get_by_role("row", name="picture").get_by_text("Show Markdown").click()
            page.locator("img[src^='data:image/png'][alt=picture]").wait_for()
    finally:
        family = psutil.Process(ui.pid).children(recursive=True)
        ui.send_signal(signal.SIGINT)
        _, errors = ui.communicate(timeout=60)
    assert ui.returncode == 0 and "Traceback" not in errors, errors
    alive = psutil.wait_procs(family, timeout=30)[1]
    assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
