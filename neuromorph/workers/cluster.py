"""The workers of a Dask cluster, which may be shared with other people.

Each task runs in a child process of its Dask worker. So its time counts from when it starts, and
a crash or a hang costs nobody else's task.
"""

import sys
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path

from distributed import Client, KilledWorker, get_worker

import neuromorph
from neuromorph.errors import NeuromorphError
from neuromorph.workers.process import WorkerProcess
from neuromorph.workers.task import Result, Task

_RECOUNT_SECONDS = 1
_IDLE_SECONDS = 60
_NFS_DELAY_SECONDS = 10  # A network file system shows new folders late.
_INSTALL = f"Install neuromorph {neuromorph.__version__} on the scheduler and on every worker"
_thread = threading.local()


class Cluster:
    """Its workers must run this version of the package and see the dataset at the same path."""

    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NeuromorphError(
                f"no Dask scheduler answers at {address} ({error}). "
                "Check the address, or leave it out to work locally"
            ) from error
        self._count_threads()
        if not self._threads:
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)

    def slots(self) -> int:
        """How many tasks can run at once, as workers come and go."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._count_threads()
        return max(1, self._threads)

    def perform(self, task: Task, scratch: Path, timeout: float) -> Result:
        """Wait for a worker, and do the task there. Dask itself moves it if the worker dies."""
        call = _Call(task, scratch, timeout)
        try:
            result: Result = self._client.submit(_perform, call, pure=False).result()
        except KilledWorker:
            return Result.of_transient_error("every worker that took it crashed or was killed")
        except CancelledError as error:
            raise _lost() from error
        except (ImportError, AttributeError, RuntimeError) as error:
            raise NeuromorphError(f"the cluster cannot load a job ({error}). {_INSTALL}") from error
        return result

    def close(self) -> None:
        """Leave the cluster running, less our tasks."""
        self._client.close()

    def _count_threads(self) -> None:
        self._counted = time.monotonic()
        try:
            self._threads: int = sum(self._client.nthreads().values())
        except Exception as error:  # Dask's error depends on how far it has noticed the loss.
            raise _lost() from error


class _Call:
    """No dataclass, so that Dask does not search it for tasks of its own."""

    def __init__(self, task: Task, scratch: Path, timeout: float) -> None:
        self.task = task
        self.scratch = scratch
        self.timeout = timeout
        self.release = neuromorph.__version__


def _lost() -> NeuromorphError:
    return NeuromorphError("the Dask scheduler was lost. Run again once it is back")


def _perform(call: _Call) -> Result:
    """Checked for each task, since a worker can join at any time."""
    address = get_worker().address
    if call.release != neuromorph.__version__:
        raise NeuromorphError(
            f"worker {address} runs neuromorph {neuromorph.__version__}. "
            f"Install {call.release} on every worker"
        )
    deadline = time.monotonic() + _NFS_DELAY_SECONDS
    while not call.scratch.is_dir():
        if time.monotonic() > deadline:
            raise NeuromorphError(
                f"worker {address} cannot see {call.scratch.parent}. "
                "Mount the dataset at the same path on every worker"
            )
        time.sleep(0.2)
    if not hasattr(_thread, "process"):
        _thread.process = WorkerProcess(_IDLE_SECONDS)
    result: Result = _thread.process.perform(call.task, call.scratch, call.timeout)
    return result
