"""Progress bars, on standard error and only where a person is watching."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")


def with_progress(items: Iterable[T], total: int, title: str) -> Iterator[T]:
    """The same items, counted as they pass."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = total == 0 or not console.is_terminal
    with Progress(*columns, console=console, disable=hidden, transient=True) as progress:
        yield from progress.track(items, total, description=title)
