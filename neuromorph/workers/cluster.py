"""The workers of a Dask cluster."""

import time
import uuid
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path

from distributed import Client, KilledWorker
from threadpoolctl import threadpool_limits

import neuromorph
from neuromorph.errors import NeuromorphError
from neuromorph.parameters import Parameters
from neuromorph.workers.task import Result, Task, perform

_WAIT_SECONDS = 30


class Cluster:
    """Its workers must run this version of the package and see the dataset at the same path."""

    def __init__(self, address: str, scratch: Path) -> None:
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, _WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise NeuromorphError(
                f"no Dask scheduler with workers answers at {address} ({error}). "
                "Check the address, or leave it out to work locally"
            ) from error
        try:
            self._check_workers(scratch)
        except NeuromorphError:
            self.close()
            raise
        self.slots: int = sum(self._client.nthreads().values())

    def attempt(self, task: Task, parameters: Parameters, scratch: Path, timeout: float) -> Result:
        """Perform a task once. Dask itself moves it if its worker dies."""
        arguments = _Opaque(task, parameters, scratch)
        future = self._client.submit(_perform_on_one_thread, arguments, pure=False)
        try:
            result: Result = future.result(timeout)
        except TimeoutError:
            busy = [name for name, keys in self._client.processing().items() if future.key in keys]
            future.cancel()
            with suppress(OSError, ValueError):  # Only a worker with a nanny can be restarted.
                self._client.restart_workers(busy, _WAIT_SECONDS, raise_for_error=False)
            return Result.of_fault(f"the worker hung for {timeout:g} s")
        except KilledWorker:
            return Result.of_fault("every worker that took it crashed or was killed")
        except CancelledError as error:
            raise NeuromorphError(
                "the Dask scheduler was lost. Run again: finished items are kept"
            ) from error
        return result

    def close(self) -> None:
        """Leave the cluster running, less our tasks."""
        self._client.close()

    def _check_workers(self, scratch: Path) -> None:
        token = scratch / uuid.uuid4().hex
        token.touch()
        for worker, found in self._client.run(_inspect, token, on_error="return").items():
            if not isinstance(found, tuple) or found[0] != neuromorph.__version__:
                raise NeuromorphError(
                    f"worker {worker} does not run neuromorph {neuromorph.__version__}. "
                    "Install this version on every worker"
                )
            if not found[1]:
                raise NeuromorphError(
                    f"worker {worker} cannot see {scratch.parent}. "
                    "Mount the dataset at the same path on every worker"
                )


class _Opaque:
    """Keeps Dask from searching the arguments for tasks of its own."""

    def __init__(self, task: Task, parameters: Parameters, scratch: Path) -> None:
        self.arguments = (task, parameters, scratch)


def _inspect(token: Path) -> tuple[str, bool]:
    deadline = time.monotonic() + 3  # A network file system shows new files late.
    while not token.exists() and time.monotonic() < deadline:
        time.sleep(0.2)
    return neuromorph.__version__, token.exists()


def _perform_on_one_thread(call: _Opaque) -> Result:
    import scipy.linalg  # noqa: F401  A library can be limited only once it is loaded.

    threadpool_limits(1)
    return perform(*call.arguments)
