"""Content hashes of values and files. A file is read again only if it may have changed."""

import hashlib
import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from neuromorph.dataset.layout import Dataset
from neuromorph.errors import NeuromorphError
from neuromorph.io.files import as_id, is_clutter, write_atomically

_LENGTH = 32
UNREADABLE = "unreadable"


def digest_of(value: Any) -> str:
    """The hash of a JSON value."""
    return digest_of_bytes(json.dumps(value, sort_keys=True).encode())


def digest_of_bytes(content: bytes) -> str:
    """The hash that a file with this content has."""
    return hashlib.sha256(content).hexdigest()[:_LENGTH]


def is_unhashed(name: str) -> bool:
    """Whether a file of this name does not count in its folder's hash."""
    return is_clutter(name) and not name.startswith(".z")  # Zarr keeps its metadata in .z files.


class Digests:
    """Hashes of a dataset's files, remembered by size, times and inode.

    For a ``quick`` look, which must not wait for a large file, one that is not known is not read.
    """

    def __init__(self, dataset: Dataset, quick: bool = False) -> None:
        self._quick = quick
        self._dataset = dataset
        self._store = dataset.local / "digests.json"
        self._changed = False
        self._known: dict[str, list[Any]] = {}
        with suppress(OSError):
            checksum, _, stored = self._store.read_bytes().partition(b"\n")
            if checksum == digest_of_bytes(stored).encode():
                self._known = json.loads(stored)

    def of(self, path: Path | str) -> str:
        """The hash of a file or a folder, or a word for why it has none."""
        try:
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode):
                return self._of_file(os.fspath(path), status)
            names = (name for name in os.listdir(path) if not is_unhashed(name))
            digests = {as_id(name): self.of(os.path.join(path, name)) for name in names}
        except OSError:
            return UNREADABLE
        # DVC keeps no empty folder, so one must not count.
        empty = digest_of({})
        return digest_of({name: digest for name, digest in digests.items() if digest != empty})

    def of_arguments(self, arguments: Any) -> str:
        """The hash of JSON values and paths. A path counts by its content and its place."""
        return digest_of(json.dumps(arguments, sort_keys=True, default=self._identify))

    def save(self) -> None:
        """Remember the hashes for the next run."""
        if self._changed:
            kept = {path: entry for path, entry in self._known.items() if os.path.exists(path)}
            stored = json.dumps(kept).encode()
            write_atomically(self._store, digest_of_bytes(stored).encode() + b"\n" + stored)
            self._changed = False

    def _identify(self, path: Path) -> list[str]:
        digest = self.of(path)
        is_lost = digest == UNREADABLE and not path.exists()
        if is_lost and not path.is_relative_to(self._dataset.derived):
            # To fail the item would erase its results, and the share may only have dropped out.
            raise NeuromorphError(f"{path} went missing during the run. Run again")
        return [self._dataset.place(path), digest]

    def _of_file(self, path: str, status: os.stat_result) -> str:
        state = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        if (known := self._known.get(path)) and known[1:] == state:
            return str(known[0])
        if self._quick:
            return "unread"
        started = time.time_ns()
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:_LENGTH]
        # Within one tick of the file system's clock, a file can change and keep its times.
        tick = 20_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_000_000_000
        if started - status.st_ctime_ns > tick:
            self._known[path] = [digest, *state]
            self._changed = True
        return digest
