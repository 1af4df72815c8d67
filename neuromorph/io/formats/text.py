"""The numbers in the text of an OBJ, OFF, PLY or STL file, without a loop over its lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Floats, Ints
from neuromorph.errors import NeuromorphError

_CHUNK_BYTES = 1 << 24
_NEWLINE, _SPACE = b"\n "


@dataclass(frozen=True)
class Lines:
    """All the ``values`` end to end, and the ``counts`` of them on the lines that have any."""

    values: Floats
    counts: Ints

    @property
    def starts(self) -> Ints:
        """Where each line's values begin."""
        return np.cumsum(self.counts) - self.counts


def plain(text: bytes) -> bytes:
    """Without a byte-order mark or comments, and with one kind of line ending."""
    text = text.removeprefix(b"\xef\xbb\xbf")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return re.sub(rb"#[^\n]*", b"", text) if b"#" in text else text


def chunks(text: bytes) -> Iterator[bytes]:
    """Whole lines, each with its ending, a few at a time so that memory stays small."""
    start = 0
    while start < len(text):
        end = text.find(b"\n", start + _CHUNK_BYTES) + 1 or len(text)
        yield text[start:end] + b"\n"
        start = end


def read_lines(text: bytes) -> Lines:
    """These formats part numbers by spaces alone, so a comma can only be a decimal mark."""
    values: list[Floats] = [np.empty(0)]
    counts: list[Ints] = [np.empty(0, np.int64)]
    for chunk in chunks(text):
        characters = np.frombuffer(chunk, np.uint8)
        is_blank = characters <= _SPACE
        word_ends = np.flatnonzero(is_blank[1:] & ~is_blank[:-1])
        line_ends = np.flatnonzero(characters == _NEWLINE)
        on_line = np.diff(np.searchsorted(word_ends, line_ends), prepend=0)
        counts.append(on_line[on_line > 0])
        if len(word_ends):
            values.append(_numbers(chunk, len(word_ends)))
    return Lines(np.concatenate(values), np.concatenate(counts))


def ragged(starts: Ints, sizes: Ints) -> Ints:
    """The positions in runs of these ``sizes`` from these ``starts``, end to end."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def _numbers(chunk: bytes, expected: int) -> Floats:
    with suppress(ValueError):
        numbers = np.fromstring(chunk.replace(b",", b"."), sep=" ")
        if len(numbers) == expected:
            return numbers
    return np.array([_number(word) for word in chunk.split()])  # Slowly, to name the bad one.


def _number(word: bytes) -> float:
    try:
        return float(word.replace(b",", b".").replace(b"_", b" "))
    except ValueError:
        raise NeuromorphError(
            f"it has {word[:30].decode('latin-1')!r} where a number should be. Export it again"
        ) from None
