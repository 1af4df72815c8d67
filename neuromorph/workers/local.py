"""Worker processes on this machine."""

from pathlib import Path
from queue import LifoQueue

import loky
import psutil

from neuromorph.workers.process import WorkerProcess
from neuromorph.workers.task import Result, Task

_MEMORY_PER_WORKER = 2e9


class LocalProcesses:
    """As many as asked for, or else one a core as far as the memory goes."""

    def __init__(self, workers: int | None) -> None:
        affordable = max(1, int(psutil.virtual_memory().total / _MEMORY_PER_WORKER))
        count = workers or min(loky.cpu_count(), affordable)
        self._workers = [WorkerProcess() for _ in range(count)]
        self._free: LifoQueue[WorkerProcess] = LifoQueue()  # The last one used is the warmest.
        for worker in self._workers:
            self._free.put(worker)

    def slots(self) -> int:
        """How many tasks can run at once."""
        return len(self._workers)

    def perform(self, task: Task, scratch: Path, timeout: float) -> Result:
        """Wait for a free process, and do the task in it."""
        worker = self._free.get()
        try:
            return worker.perform(task, scratch, timeout)
        finally:
            self._free.put(worker)

    def close(self) -> None:
        """Stop the processes, busy or not."""
        busy = self._free.qsize() < len(self._workers)
        for worker in self._workers:
            worker.close(kill=busy)
