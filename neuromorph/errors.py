"""The errors that neuromorph raises on purpose."""

from collections.abc import Iterable


class NeuromorphError(Exception):
    """The input cannot be used. The message gives the cause and the remedy."""


class NotEnoughDataError(NeuromorphError):
    """The input is sound, but there is too little of it for this analysis."""


class MissingInputError(NeuromorphError):
    """Raw data that a dataset should have are not there, so a run would erase their results."""


def some_of(names: Iterable[str], most: int = 10) -> str:
    """The first names of a list, for a message, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
