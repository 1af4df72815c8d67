"""A piece of work that any process can do, and what came of it."""

import errno
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuromorph.errors import NeuromorphError, NotEnoughDataError
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome, Verdict

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Task:
    """A call of ``job(out, parameters, **arguments)``, where ``out`` is an empty folder.

    The arguments are JSON values and paths. The same ones give the same bytes.
    """

    job: Callable[..., Outcome]
    parameters: Parameters
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Result:
    """A task's ``outcome``, and the temporary ``folder`` that holds its files, if it has any."""

    outcome: Outcome
    folder: Path | None = None
    transient: bool = False
    """It failed, whole or in part, for a cause that may pass, so it must be tried again."""

    @classmethod
    def of_transient_error(cls, cause: str) -> "Result":
        """The result of a task that such a cause stopped."""
        return cls(Outcome(Verdict("failed", will_retry(cause))), transient=True)


def perform(task: Task, scratch: Path) -> Result:
    """Do a task in a new folder under ``scratch``. Only a full disk is raised."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        return Result(task.job(folder, task.parameters, **task.arguments), folder)
    except NotEnoughDataError as error:
        return Result(Outcome(skipped=str(error)))
    except NeuromorphError as error:
        return Result(Outcome(Verdict("failed", str(error))))
    except Exception as error:  # One item must not stop the others.
        return Result.of_transient_error(cause_of(error))


def cause_of(error: Exception) -> str:
    """An unexpected error in words. A full disk is raised again, since nothing can go on."""
    if isinstance(error, MemoryError):
        return "it ran out of memory; use fewer workers"
    if not isinstance(error, OSError):
        return f"internal error, please report it: {error!r}"
    if error.errno in DISK_FULL:
        raise error
    return f"{Path(error.filename or 'a file').name}: {error.strerror}"


def will_retry(cause: str) -> str:
    """The reason given for a transient error."""
    return f"{cause}. The next run will try again"
