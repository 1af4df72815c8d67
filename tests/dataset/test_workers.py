"""Crashes, hangs and waiting, locally and on a shared cluster."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import neuromorph as nm
from neuromorph.verdict import Outcome
from neuromorph.workers.pool import Pool
from neuromorph.workers.task import Task
from tests.commands import call, wait_until
from tests.dataset.sleeping_job import in_parts
from tests.datasets import add_dendrite, sabotaged, set_parameter, small_dataset


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed on it (SIGSEGV)"),
        ("raise MemoryError", "out of memory"),
        ("raise PermissionError(13, 'Permission denied', 's1.ply')", "s1.ply: Permission denied"),
    ],
)
def test_a_fault_on_one_spine_fails_it_alone(tmp_path, fault, cause):
    add_dendrite(root := small_dataset(tmp_path / "set", ""), "d", 1)
    measure = ("spine", "measure", root / "data/raw/spines/d", "-o", tmp_path / "out")
    done = call("neuromorph", *measure, env=sabotaged(tmp_path, "s1.ply", fault), code=1)
    table = pd.read_csv(tmp_path / "out/spines.csv")
    assert list(table.status) == ["ok", "failed", "ok"] and cause in table.reason[1]
    assert done.stderr == ""


def test_a_spine_that_met_a_fault_is_tried_again_by_the_next_run(tmp_path, without_dagster):
    add_dendrite(root := small_dataset(tmp_path / "set", ""), "d", 1)
    env = sabotaged(tmp_path, "s1.ply", "raise MemoryError")
    assert "d/s1: " in call("neuromorph", "run", "-C", root, env=env, code=1).stdout
    assert nm.run_dataset(root).failed == {}


def test_only_the_part_that_hangs_or_raises_is_given_up(tmp_path):
    seconds = {"a": 2, "b": 2, "hangs": 600, "raises": -1, "c": 0}
    task = Task(in_parts, nm.Parameters(execution={"attempts": 1}), {"seconds": seconds})
    with Pool(tmp_path / "scratch", 1) as pool:
        list(pool.run({"warm": Task(in_parts, task.parameters, {"seconds": {}})}, 60))
        [(_, result)] = pool.run({"d": task}, 3.5)
    reasons = {name: reason for name, reason in result.outcome.values.items() if reason}
    assert reasons.keys() == {"hangs", "raises"} and result.transient
    assert "hung" in reasons["hangs"] and "ValueError" in reasons["raises"]


@pytest.mark.slow
def test_dvc_tries_a_transient_error_again_once_in_each_pass(tmp_path):
    root = small_dataset(tmp_path / "set", "ab", versioned=True)
    set_parameter(root, "attempts: 3", "attempts: 1")
    env = sabotaged(tmp_path, "raw/neurons/a.ply", "raise MemoryError")
    for tries in ("x", "xx"):
        call("dvc", "repro", cwd=root, env=env)
        assert (tmp_path / "tries").read_text() == tries
    assert list(nm.dataset_status(root).failed) == ["a"]
    assert re.search(r'"somas": \["a"\]', call("dvc", "repro", cwd=root).stdout)
    status = nm.dataset_status(root)
    assert not status.failed and not status.stale


@pytest.fixture
def cluster():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, **options) as started:
        yield started


def test_waiting_is_not_hanging_and_a_hang_costs_nobody_else(cluster, tmp_path):
    parameters = nm.Parameters(execution={"attempts": 1})
    tasks = {
        s: Task(lambda *_, s: time.sleep(s) or Outcome(), parameters, {"s": s}) for s in (0, 600)
    }
    with Client(cluster) as other, Pool(tmp_path / "s", None, cluster.scheduler_address) as pool:
        process = cluster.workers[0].pid
        theirs = other.submit(lambda: time.sleep(7) or "finished")
        wait_until(lambda: any(other.processing().values()))
        reasons = {key: result.outcome.verdict.reason for key, result in pool.run(tasks, 5)}
        assert reasons[0] == "" and "hung" in reasons[600]
        assert theirs.result() == "finished" and cluster.workers[0].pid == process


def test_workers_that_join_later_are_used(cluster, tmp_path):
    def meet(_out, _parameters, *, name):
        (tmp_path / f"{name}.here").touch()
        while len(list(tmp_path.glob("*.here"))) < 3:
            time.sleep(0.05)
        return Outcome()

    parameters = nm.Parameters(execution={"attempts": 1})
    tasks = {name: Task(meet, parameters, {"name": name}) for name in "abc"}
    with (
        Pool(tmp_path / "s", None, cluster.scheduler_address) as pool,
        ThreadPoolExecutor(1) as thread,
    ):
        results = thread.submit(lambda: dict(pool.run(tasks, 60)))
        wait_until(lambda: list(tmp_path.glob("*.here")))
        cluster.scale(3)
        assert [result.outcome for result in results.result().values()] == [Outcome()] * 3
