import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from neuromorph.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Test processes run side by side, and spinning BLAS threads would starve each other."""
    import scipy.linalg  # noqa: F401

    with threadpool_limits(1):
        yield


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
