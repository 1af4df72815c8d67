import json
import random
import resource
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import LocalCluster

from neuromorph import dataset_status, run_dataset
from tests.commands import call, start, wait_until
from tests.datasets import add_neuron, results, set_parameter, small_dataset


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    run_dataset(root := small_dataset(tmp_path_factory.mktemp("unbroken"), "abcd"))
    return results(root)


def workers_of(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "popen_loky" in " ".join(child.cmdline())]


def has_begun(root, asset):
    return lambda: list((root / "data/derived" / asset).glob("*.ply"))


@pytest.mark.slow
def test_random_edits_runs_and_kills_end_as_a_build_from_scratch(tmp_path):
    rng, root = random.Random(7), small_dataset(tmp_path / "set", "abc")
    for _ in range(6):
        name = rng.choice("abcde")
        add_neuron(root, name, rng.randrange(5))
        (root / f"data/raw/neurons/{rng.choice('abcdefg')}.ply").unlink(missing_ok=True)
        run = start("neuromorph", "run", "-C", root)
        time.sleep(rng.uniform(0.5, 5))
        run.kill()
        run.communicate(timeout=30)  # The pipes close only when every worker has gone too.
    run_dataset(root)
    fresh = small_dataset(tmp_path / "fresh", "")
    shutil.copytree(root / "data/raw", fresh / "data/raw", dirs_exist_ok=True)
    run_dataset(fresh)
    assert results(root) == results(fresh)


def test_a_kill_loses_no_finished_item(tmp_path, unbroken):
    run = start("neuromorph", "run", "-C", small_dataset(tmp_path, "abcd"), "--workers", 1)
    finished = {path.stem for path in wait_until(has_begun(tmp_path, "somas"))}
    run.kill()
    run.communicate()
    computed = run_dataset(tmp_path).computed
    assert "repaired_meshes" not in computed and not finished & set(computed.get("somas", ()))
    assert results(tmp_path) == unbroken


@pytest.mark.parametrize(
    "fault", [psutil.Process.kill, pytest.param(psutil.Process.suspend, marks=pytest.mark.slow)]
)
def test_a_worker_that_crashes_or_hangs_is_replaced(tmp_path, unbroken, fault):
    set_parameter(small_dataset(tmp_path, "abcd"), "item_timeout: 600.0", "item_timeout: 6")
    run = start("neuromorph", "run", "-C", tmp_path, "--workers", 1)
    wait_until(has_begun(tmp_path, "repaired_meshes"))
    fault(*workers_of(run))
    assert run.wait(120) == 0 and results(tmp_path) == unbroken


def test_a_transient_error_is_not_remembered(tmp_path, unbroken, without_dagster):
    set_parameter(small_dataset(tmp_path, "abcd"), "item_timeout: 600.0", "item_timeout: 0.001")
    assert "hung" in run_dataset(tmp_path).failed["a"]
    assert "transient error" in dataset_status(tmp_path).stale["repaired_meshes"]["a"]
    set_parameter(tmp_path, "item_timeout: 0.001", "item_timeout: 600.0")
    assert run_dataset(tmp_path).failed == {} and results(tmp_path) == unbroken


def test_a_full_disk_stops_the_run_cleanly(tmp_path, unbroken):
    def fill_disk():  # Room for a repaired neuron, and not for a soma.
        resource.setrlimit(resource.RLIMIT_FSIZE, (450_000, 450_000))

    done = call(
        "neuromorph", "run", "-C", small_dataset(tmp_path, "abcd"), code=2, preexec_fn=fill_disk
    )
    assert "disk" in done.stderr and not list(tmp_path.glob("data/derived/somas/*"))
    run_dataset(tmp_path)
    assert results(tmp_path) == unbroken


def test_two_runs_at_once_do_the_work_once(tmp_path, unbroken):
    small_dataset(tmp_path, "abcd")
    runs = [start("neuromorph", "run", "-C", tmp_path, "--json") for _ in range(2)]
    computed = [json.loads(run.communicate()[0])["computed"] for run in runs]
    assert sorted(map(bool, computed)) == [False, True] and results(tmp_path) == unbroken


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_bytes_though_a_worker_is_killed(tmp_path, unbroken):
    small_dataset(tmp_path, "abcd")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, ThreadPoolExecutor(1) as thread:
        run = thread.submit(
            call, "neuromorph", "run", "-C", tmp_path, "--scheduler", cluster.scheduler_address
        )
        wait_until(has_begun(tmp_path, "repaired_meshes"))
        psutil.Process(cluster.workers[0].pid).kill()
        run.result()
    assert results(tmp_path) == unbroken
