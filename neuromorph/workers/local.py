"""Worker processes on this machine."""

import os
import signal
import threading
import time
import warnings
from concurrent.futures import BrokenExecutor
from pathlib import Path
from queue import LifoQueue

import loky
import psutil

from neuromorph.parameters import Parameters
from neuromorph.workers.task import Result, Task, perform

_MEMORY_PER_WORKER = 2e9
_ENVIRONMENT = {
    # Threaded sums would make results depend on the machine's size, and are slower here.
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
    "PYTHONWARNINGS": "ignore",  # What matters comes back as a verdict.
    "VECLIB_MAXIMUM_THREADS": "1",
    # glibc would hand each large array back to the system, and fault it in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


class LocalProcesses:
    """One executor for each process, so that a crash or a kill takes only its own task."""

    def __init__(self, workers: int | None) -> None:
        # loky replaces a process that has grown by 300 MB, which is what we want of it.
        warnings.filterwarnings("ignore", module="loky")
        affordable = max(1, int(psutil.virtual_memory().total / _MEMORY_PER_WORKER))
        self.slots: int = workers or min(loky.cpu_count(), affordable)
        self._executors = {slot: _new_executor() for slot in range(self.slots)}
        self._free: LifoQueue[int] = LifoQueue()  # The last one used is the warmest.
        self._closing = threading.Lock()
        for slot in self._executors:
            self._free.put(slot)

    def attempt(self, task: Task, parameters: Parameters, scratch: Path, timeout: float) -> Result:
        """Perform a task once; a process that crashes or hangs is replaced."""
        slot = self._free.get()
        try:
            future = self._executors[slot].submit(perform, task, parameters, scratch)
            result: Result = future.result(timeout)
        except TimeoutError:
            self._replace(slot)
            return Result.of_fault(f"the worker hung for {timeout:g} s")
        except BrokenExecutor:
            self._replace(slot)
            return Result.of_fault("the worker crashed or was killed, perhaps for lack of memory")
        finally:
            self._free.put(slot)
        return result

    def close(self) -> None:
        """Stop the processes, busy or not."""
        with self._closing:
            busy = self._free.qsize() < self.slots
            while self._executors:
                self._executors.popitem()[1].shutdown(wait=busy, kill_workers=busy)

    def _replace(self, slot: int) -> None:
        with self._closing:
            if slot in self._executors:
                self._executors[slot].shutdown(kill_workers=True)
                self._executors[slot] = _new_executor()


def _new_executor() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(
        1, initializer=_follow_parent, initargs=(os.getpid(),), env=_ENVIRONMENT
    )


def _follow_parent(pid: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed outright."""

    def watch() -> None:
        try:
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
