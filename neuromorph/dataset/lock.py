"""One run at a time. The system drops the lock with its process, so a kill leaves none behind."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from neuromorph.dataset.layout import Dataset
from neuromorph.io.files import write_atomically


@contextmanager
def locked(dataset: Dataset) -> Iterator[None]:
    """Wait for the dataset's lock, and hold it."""
    if is_running(dataset):
        print("Waiting for another run on this dataset to finish.", file=sys.stderr)
    with _lock(dataset):
        write_atomically(dataset.local / ".gitignore", "*\n")
        yield


def is_running(dataset: Dataset) -> bool:
    """Whether a run holds the lock."""
    try:
        with _lock(dataset).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _lock(dataset: Dataset) -> FileLock:
    dataset.local.mkdir(exist_ok=True)
    return FileLock(dataset.local / "lock", thread_local=False)
