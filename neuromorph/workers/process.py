"""One worker process. A crash or a hang takes only its task, and the process is replaced."""

import atexit
import gc
import logging
import multiprocessing
import os
import re
import signal
import tempfile
import threading
import uuid
import warnings
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from multiprocessing import resource_tracker
from pathlib import Path

import loky

from neuromorph.workers.parent import when_gone
from neuromorph.workers.parts import current_part, perform_watched
from neuromorph.workers.task import Result, Task

_ENVIRONMENT = {
    # Threaded sums would make results depend on the machine's size, and are slower here.
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # What matters comes back as a verdict.
    "PYTHONWARNINGS": "ignore",
    "PYTHONFAULTHANDLER": "",
    "PYTHONSAFEPATH": "1",  # A dataset's own folders must not be imported in place of ours.
    # glibc would hand each large array back to the system, and fault it in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_starting = threading.Lock()


class _DiedError(Exception):
    """The process ended. Holds the cause, and the part of the task that it was on, if any."""


class WorkerProcess:
    """It starts at its first task, and ends after ``idle_seconds`` without one."""

    def __init__(self, idle_seconds: float | None = None) -> None:
        # loky replaces a process that has grown by 300 MB, which is what we want of it.
        warnings.filterwarnings("ignore", module="loky")
        self._idle_seconds = idle_seconds
        self._executor: loky.ProcessPoolExecutor | None = None
        self._closed = False

    def perform(self, task: Task, scratch: Path, timeout: float) -> Result:
        """Do a task, trying again after a transient error. A part that keeps failing is left."""
        failures: Counter[str] = Counter()
        given_up: dict[str, str] = {}
        while True:
            try:
                result = self._attempt(task, scratch, timeout, given_up)
                if result.folder or not result.transient:
                    return result
                cause, part = "", ""
            except _DiedError as death:
                cause, part = death.args
                result = Result.of_transient_error(cause)
            failures[part] += 1
            if failures[part] >= task.parameters.execution.attempts:
                if not part:
                    return result
                given_up[part] = cause

    def close(self, kill: bool) -> None:
        """End the process for good."""
        with _starting:
            self._closed = True
        self._stop(kill)

    def _attempt(
        self, task: Task, scratch: Path, timeout: float, given_up: Mapping[str, str]
    ) -> Result:
        # On the local disk: it is written twice for each part.
        note = Path(tempfile.gettempdir(), f"neuromorph-{uuid.uuid4().hex}")
        try:
            future = self._submit(task, scratch, note, given_up)
            part = ""
            while True:
                try:
                    return future.result(timeout)
                except BrokenExecutor as error:
                    self._stop(kill=True)
                    raise _DiedError(_death(error), current_part(note)) from None
                except TimeoutError:
                    earlier, part = part, current_part(note)
                    if part == earlier:  # Else it is only slow, having many parts.
                        self._stop(kill=True)
                        raise _DiedError(f"the worker hung for {timeout:g} s", part) from None
        finally:
            note.unlink(missing_ok=True)

    def _submit(self, *arguments: object) -> Future[Result]:
        with _starting:
            if self._closed:
                raise RuntimeError("the worker is closed")
            _shield_children_from_ctrl_c()
            # A Dask worker is a daemon, which may start no process. Ours ends with its parent.
            parent = multiprocessing.current_process()
            daemon, parent.daemon = parent.daemon, False
            try:
                if self._executor:
                    with suppress(BrokenExecutor):  # It was killed between tasks.
                        return self._executor.submit(perform_watched, *arguments)
                self._executor = loky.ProcessPoolExecutor(
                    1,
                    timeout=self._idle_seconds,
                    initializer=_set_up,
                    initargs=(os.getpid(),),
                    env=_ENVIRONMENT,
                )
                return self._executor.submit(perform_watched, *arguments)
            finally:
                parent.daemon = daemon

    def _stop(self, kill: bool) -> None:
        executor, self._executor = self._executor, None
        if executor:
            executor.shutdown(wait=kill, kill_workers=kill)


def _shield_children_from_ctrl_c() -> None:
    """A process inherits this thread's signal mask, which covers it until it has started."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        resource_tracker.ensure_running()  # Starting it lifts the mask.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _death(error: BrokenExecutor) -> str:
    found = re.search(r"exit codes of the workers are \{(\w+)", str(error))
    if found and found[1] == "SIGKILL":
        return "the worker was killed, perhaps for lack of memory"
    return f"the worker crashed on it ({found[1] if found else 'no exit code'}); please report it"


def _set_up(pid: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # Imports make many objects that all last.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # Its notes on its font cache.
    atexit.register(gc.freeze)  # Or the last collection goes through them all, as the parent waits.
    when_gone(pid, lambda: os._exit(1))
