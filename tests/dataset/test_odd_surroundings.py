"""No traceback, and no other item harmed."""

import os
import shutil
import signal
import time

import pytest

import neuromorph as nm
from tests.commands import REPOSITORY, call, start
from tests.datasets import add_dendrite, add_neuron, results, small_dataset

LATIN_1 = os.fsdecode("café".encode("latin-1"))


def test_names_that_cannot_be_used_fail_alone(run, tmp_path):
    root = small_dataset(tmp_path, "a")
    for seed, name in enumerate((LATIN_1, "n" * 246, "n" * 243), 1):
        add_neuron(root, name, seed)
        add_dendrite(root, f"d{name[1:]}", 0)
    add_dendrite(root, "d", 1)
    (root / "data/raw/spines/d/s0.ply").rename(root / f"data/raw/spines/d/{LATIN_1}.ply")
    (root / f"data/raw/{LATIN_1}.txt").touch()
    printed = run("run", "-C", root, code=1)
    assert "not UTF-8" in printed and "Shorten it" in printed
    status = nm.dataset_status(root)
    failed = {r"caf\xe9", r"daf\xe9", r"d/caf\xe9", "n" * 246, "d" + "n" * 245}
    assert status.failed.keys() == failed and not status.stale
    cut = run("soma", "cut", "data/raw/neurons", "-o", "out", code=1)
    assert "2 ok, 0 review, 2 failed" in cut


@pytest.mark.parametrize("folder", ["My%20Data", "what?", "a::b#[1]", LATIN_1], ids=ascii)
def test_a_dataset_can_lie_anywhere(run, tmp_path, folder):
    root = small_dataset(tmp_path / folder / "set", "a")
    run("run", "-C", root)
    assert (root / "data/derived/report/index.html").exists()
    assert [path.name for path in tmp_path.iterdir()] == [folder]


def test_damaged_caches_are_rebuilt(tmp_path):
    nm.run_dataset(root := small_dataset(tmp_path, "a"))
    damages = (b"\xff\x00junk", b"[1, 2]", b'{"partitions": {"neuron": 1}}')
    for seed, damage in enumerate(damages, 1):
        (root / ".neuromorph/journal/somas.jsonl").touch()
        for path in (root / ".neuromorph").rglob("*"):
            if path.is_file():
                path.write_bytes(damage)
        add_neuron(root, "b", seed)
        report = nm.run_dataset(root)
        assert report.computed["somas"] == ["b"] and not report.failed and not report.set_aside


def test_a_damaged_kernel_cache_is_compiled_again(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "from neuromorph.geometry.compiled import compiled\n"
        "@compiled\ndef double(x):\n    return 2 * x\n"
    )
    program = ("python", "-c", "import kernels; print(kernels.double(21))")
    for pattern in ("nothing", "*.nbc", "*.nbi"):
        for path in tmp_path.rglob(pattern):
            path.write_bytes(path.read_bytes()[:30])
        assert call(*program, cwd=tmp_path).stdout == "42\n"
        assert next(tmp_path.rglob("*.nbc")).stat().st_size > 30


@pytest.mark.slow
def test_a_read_only_install_with_no_writable_home(tmp_path):
    for name in ("neuromorph", "assets"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / name, tmp_path / "site" / name, ignore=ignored)
    # A file where a folder must go stops even root.
    for package in list(tmp_path.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    variables = ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
    env = {"PYTHONPATH": str(tmp_path / "site"), **dict.fromkeys(variables, "/proc/nobody")}
    call("neuromorph", "init", root := tmp_path / "set", env=env)
    add_neuron(root, "a", 0)
    add_dendrite(root, "d", 0)
    assert call("neuromorph", "run", "-C", root, env=env).stderr == ""


def test_ctrl_c_outlasts_an_import_that_swallows_it(tmp_path):
    greedy = "try:\n    signal.raise_signal(signal.SIGINT)\nexcept BaseException:\n    pass"
    (tmp_path / "greedy.py").write_text(f"import signal\n{greedy}")
    program = """
import signal, time
from neuromorph.cli.interrupts import never_lose_interrupts
signal.signal(signal.SIGINT, signal.default_int_handler)
never_lose_interrupts()
try:
    import greedy
    for _ in range(500):
        time.sleep(0.01)
except KeyboardInterrupt:
    print("stopped")
"""
    assert call("python", "-c", program, cwd=tmp_path).stdout == "stopped\n"


@pytest.mark.slow
def test_ctrl_c_at_any_moment_is_quiet_and_loses_nothing(tmp_path):
    root = small_dataset(tmp_path / "set", "abcd")
    cut = ("soma", "cut", root / "data/raw/neurons", "-o", tmp_path / "out")
    for command in (cut, ("run", "-C", root)):
        for delay in (0.07, 0.1, 0.15, 0.3, 0.5, 0.8, 1.2, 1.7, 2.3):
            process = start("neuromorph", *command, start_new_session=True)
            time.sleep(delay)
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
            errors = process.communicate(timeout=60)[1]
            assert process.returncode in (0, 130, -signal.SIGINT) and errors.strip() == ""
    assert nm.run_dataset(root).set_aside == {}
    nm.run_dataset(fresh := small_dataset(tmp_path / "fresh", "abcd"))
    assert results(root) == results(fresh)
