"""Let one part of a task, such as a spine of a dendrite, fail alone, even if it crashes.

A worker notes in a file which part it is on. When it dies or hangs, its parent reads the note,
and starts the task again with that part given up.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, ParamSpec, TypeVar

from neuromorph.errors import NeuromorphError
from neuromorph.workers.task import Result, Task, cause_of, perform, will_retry

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class _Watch:
    note: BinaryIO
    given_up: Mapping[str, str]
    attempts: int
    transient: bool = False

    def mark(self, part: str) -> None:
        self.note.seek(0)
        self.note.write(part.encode() + b"\0")


_watch: ContextVar[_Watch] = ContextVar("watch")


def isolated(part: str, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | str:
    """What ``work`` returns, or why it failed. For use inside a job."""
    watch = _watch.get()
    cause = watch.given_up.get(part, "")
    for _ in range(0 if cause else watch.attempts):
        watch.mark(part)
        try:
            return work(*args, **kwargs)
        except NeuromorphError as error:
            return str(error)
        except Exception as error:
            cause = cause_of(error)
        finally:
            watch.mark("")
    watch.transient = True
    return will_retry(cause)


def perform_watched(task: Task, scratch: Path, note: Path, given_up: Mapping[str, str]) -> Result:
    """Do a task, less the parts that are ``given_up`` for these causes."""
    with note.open("wb", buffering=0) as file:
        watch = _Watch(file, given_up, task.parameters.execution.attempts)
        _watch.set(watch)
        result = perform(task, scratch)
    return replace(result, transient=result.transient or watch.transient)


def current_part(note: Path) -> str:
    """The part that a worker is on, or was on when it died. Empty between parts."""
    return note.read_bytes().partition(b"\0")[0].decode(errors="replace") if note.exists() else ""
