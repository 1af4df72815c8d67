import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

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
