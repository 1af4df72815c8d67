"""A piece of work that any process can do, and what came of it."""

import errno
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from neuromorph.errors import NeuromorphError, NotEnoughDataError
from neuromorph.parameters import Parameters
from neuromorph.verdict import Outcome, Verdict


@dataclass(frozen=True)
class Task:
    """A call of ``job(out, parameters, **arguments)``.

    The job is named, as "module:function" under ``neuromorph.jobs``, so that planning imports
    no science. Arguments are plain JSON values and paths.
    """

    job: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    """A task's ``outcome``, and the temporary ``folder`` that holds its files, if it has any."""

    outcome: Outcome
    folder: Path | None = None
    passing_fault: bool = False
    """It failed through no fault of its input, so the failure must not be remembered."""

    @classmethod
    def of_fault(cls, cause: str) -> "Result":
        """The result of a passing fault."""
        reason = f"{cause}. The next run will try again"
        return cls(Outcome(Verdict("failed", reason)), passing_fault=True)


def perform(task: Task, parameters: Parameters, scratch: Path) -> Result:
    """Do a task in a new folder under ``scratch``. Only a full disk is raised."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    try:
        job = resolve_name(f"neuromorph.jobs.{task.job}")
        return Result(job(folder, parameters, **task.arguments), folder)
    except NotEnoughDataError as error:
        return Result(Outcome(skipped=str(error)))
    except NeuromorphError as error:
        return Result(Outcome(Verdict("failed", str(error))))
    except MemoryError:
        return Result.of_fault("it ran out of memory; use fewer workers")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        return Result.of_fault(f"{Path(error.filename or 'a file').name}: {error.strerror}")
    except Exception as error:  # A fault of ours on one item must not stop the others.
        return Result.of_fault(f"internal error, please report it: {error!r}")
