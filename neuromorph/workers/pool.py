"""Spread tasks over workers, trying again when a worker crashes or hangs."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import Protocol, Self

from neuromorph.parameters import ExecutionParameters, Parameters
from neuromorph.workers.task import Result, Task


class Backend(Protocol):
    """Somewhere to perform ``slots`` tasks at once."""

    slots: int

    def attempt(self, task: Task, parameters: Parameters, scratch: Path, timeout: float) -> Result:
        """Perform a task once, and wait for it."""

    def close(self) -> None:
        """Stop all work."""


class Pool:
    """Workers that start when first needed: local processes, or a Dask ``scheduler``'s."""

    def __init__(
        self, scratch: Path, execution: ExecutionParameters, scheduler: str | None = None
    ) -> None:
        self._scratch, self._execution, self._scheduler = scratch, execution, scheduler
        self._backend: Backend | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        if self._backend:
            self._backend.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def run(
        self, tasks: Mapping[str, Task], parameters: Parameters, timeout: float
    ) -> Iterator[tuple[str, Result]]:
        """Each task's id and result, as it finishes. Its folder lasts until the next is asked."""
        if not tasks:
            return
        backend, waiting = self._started(), iter(tasks)
        threads = ThreadPoolExecutor(backend.slots)
        running: dict[Future[Result], str] = {}
        try:
            while True:
                # A short queue keeps workers busy, and little is in flight if the run is killed.
                for item in islice(waiting, 2 * backend.slots - len(running)):
                    attempt = (backend.attempt, tasks[item], parameters, timeout)
                    running[threads.submit(self._until_settled, *attempt)] = item
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
                    if folder := future.result().folder:
                        shutil.rmtree(folder, ignore_errors=True)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _until_settled(
        self,
        attempt: Callable[[Task, Parameters, Path, float], Result],
        task: Task,
        parameters: Parameters,
        timeout: float,
    ) -> Result:
        for _ in range(self._execution.attempts):
            result = attempt(task, parameters, self._scratch, timeout)
            if self._closed or not result.passing_fault:
                break
        return result

    def _started(self) -> Backend:
        if self._backend is None:
            self._scratch.mkdir(parents=True, exist_ok=True)
            if self._scheduler:
                from neuromorph.workers.cluster import Cluster

                self._backend = Cluster(self._scheduler, self._scratch)
            else:
                from neuromorph.workers.local import LocalProcesses

                self._backend = LocalProcesses(self._execution.workers)
        return self._backend
