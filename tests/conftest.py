import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from neuromorph.cli.main import main
from neuromorph.workers.local import LocalProcesses

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest file goes first, so that no process is left alone with it at the end."""
    items.sort(key=lambda item: item.path.name != "test_demo.py")


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Test processes run side by side, and spinning BLAS threads would starve each other."""
    import scipy.linalg  # noqa: F401

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def _warm_worker():
    """Runs in this process share one worker, since its imports take longer than most of their jobs.

    Commands that the tests start have workers of their own.
    """
    warm = LocalProcesses(1)
    lent = SimpleNamespace(slots=warm.slots, perform=warm.perform, close=lambda: None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("neuromorph.workers.local.LocalProcesses", lambda _count: lent)
        yield
    warm.close()


@pytest.fixture
def without_dagster(monkeypatch):
    """For tests of results alone. Dagster's steps take seconds, and change none."""
    monkeypatch.setattr("neuromorph.assets.launch.execute", lambda run: ({}, []))


@pytest.fixture(scope="session")
def data():
    if "NEUROMORPH_TEST_DATA" not in os.environ:
        pytest.skip("set NEUROMORPH_TEST_DATA to the folder of public data: see docs/data.md")
    return Path(os.environ["NEUROMORPH_TEST_DATA"])


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["neuromorph", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = "".join(capsys.readouterr())
        assert stop.value.code == code, printed
        return printed

    return command
