"""Spread tasks over workers."""

import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import Protocol, Self, TypeVar

from neuromorph.workers.task import Result, Task

Key = TypeVar("Key")

_MOST_IN_FLIGHT = 4096
_LOOK_FOR_WORKERS_SECONDS = 1


class Backend(Protocol):
    """Somewhere to perform tasks."""

    def slots(self) -> int:
        """How many can run at once, now."""

    def perform(self, task: Task, scratch: Path, timeout: float) -> Result:
        """Do a task, and wait for it. The ``timeout`` counts from when it starts."""

    def close(self) -> None:
        """Stop all work."""


class Pool:
    """Workers that start when first needed: local processes, or a Dask ``scheduler``'s."""

    def __init__(self, scratch: Path, workers: int | None, scheduler: str | None = None) -> None:
        self._scratch = scratch
        self._workers = workers
        self._scheduler = scheduler
        self._backend: Backend | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._backend:
            self._backend.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def run(self, tasks: Mapping[Key, Task], timeout: float) -> Iterator[tuple[Key, Result]]:
        """Each task's key and result, as it finishes. Its folder lasts until the next is asked."""
        if not tasks:
            return
        backend, waiting = self._started(), iter(tasks)
        threads = ThreadPoolExecutor(_MOST_IN_FLIGHT)
        running: dict[Future[Result], Key] = {}
        try:
            while True:
                # A short queue keeps workers busy, and little is in flight if the run is killed.
                for key in islice(waiting, max(0, 2 * backend.slots() - len(running))):
                    future = threads.submit(backend.perform, tasks[key], self._scratch, timeout)
                    running[future] = key
                if not running:
                    return
                for future in wait(running, _LOOK_FOR_WORKERS_SECONDS, FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
                    if folder := future.result().folder:
                        shutil.rmtree(folder, ignore_errors=True)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _started(self) -> Backend:
        if self._backend is None:
            self._scratch.mkdir(parents=True, exist_ok=True)
            if self._scheduler:
                from neuromorph.workers.cluster import Cluster

                self._backend = Cluster(self._scheduler)
            else:
                from neuromorph.workers.local import LocalProcesses

                self._backend = LocalProcesses(self._workers)
        return self._backend
