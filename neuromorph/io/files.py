"""Checks on input files, and writes that never leave half a file."""

import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from neuromorph.errors import NeuromorphError

_LFS_POINTER = b"version https://git-lfs"
_CLUTTER_NAMES = {"thumbs.db", "desktop.ini", "__macosx"}
_CLUTTER_ENDINGS = (".lock", ".lck", "~")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any error of ours."""
    try:
        yield
    except NeuromorphError as error:
        raise type(error)(f"{printable(path.name)}: {error}") from error


def check_file(path: Path, max_bytes: int) -> None:
    """Refuse a file that is missing, empty, too large or only a stand-in for its content."""
    if not path.is_file():
        raise NeuromorphError("there is no such file. Check the path")
    size = path.stat().st_size
    if size == 0:
        raise NeuromorphError("the file is empty. Copy or export it again")
    if size > max_bytes:
        raise NeuromorphError(
            f"the file has {size / 1e6:,.0f} MB, past the limit of {max_bytes / 1e6:,.0f} MB. "
            "Split it or make it coarser"
        )
    if first_bytes(path).startswith(_LFS_POINTER):
        raise NeuromorphError("this is a Git LFS pointer, not the data. Run `git lfs pull`")


def stamp_of(path: Path | None) -> tuple[int, ...]:
    """What changes whenever a file does. It is empty if there is no file."""
    with suppress(FileNotFoundError):
        if status := path and path.stat():
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return ()


def first_bytes(path: Path, count: int = 4096) -> bytes:
    """The start of a file."""
    with path.open("rb") as file:
        return file.read(count)


def is_clutter(name: str) -> bool:
    """Whether a file is one that an operating system or an editor leaves behind."""
    lower = name.lower()
    return (
        name.startswith((".", "~$")) or lower in _CLUTTER_NAMES or lower.endswith(_CLUTTER_ENDINGS)
    )


def as_id(text: str) -> str:
    """An id as typed, with accents in one encoding: macOS stores file names in the other."""
    return unicodedata.normalize("NFC", printable(text).strip())


def printable(text: str) -> str:
    r"""Text that may hold a file's name, with any byte that is not UTF-8 spelled as in ``\xe9``."""
    if text.isascii():
        return text
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def place_in(folder: Path, path: Path) -> str:
    """A path as from a folder, or whole if it lies outside. ``folder / place`` gives it back."""
    return path.as_posix().removeprefix(f"{folder.as_posix()}/")


def write_atomically(path: Path, content: str | bytes, scratch: Path | None = None) -> None:
    """Replace a file in one step, unless it already has this content.

    Never in place: DVC may have linked the old file to its cache.
    """
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = (scratch or path.parent) / f".{uuid.uuid4().hex}.tmp"
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_empty_parents(folder: Path, place: str) -> None:
    """Remove the sub-folders that held a file at this place in ``folder``, if they hold no more."""
    with suppress(OSError):
        for parent in Path(place).parents[:-1]:
            (folder / parent).rmdir()
