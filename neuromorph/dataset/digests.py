"""Content hashes of values and files. A file is read again only if it may have changed."""

import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

from neuromorph.dataset.layout import Dataset
from neuromorph.io.files import as_id, is_clutter, write_atomically

_LENGTH = 32


def digest_of(value: Any) -> str:
    """The hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_LENGTH]


class Digests:
    """Hashes of a dataset's files, remembered by size, times and inode."""

    def __init__(self, dataset: Dataset) -> None:
        self._root, self._store = dataset.root, dataset.local / "digests.json"
        self._changed = False
        try:
            self._known: dict[str, list[Any]] = json.loads(self._store.read_bytes())
        except (OSError, ValueError):
            self._known = {}

    def of(self, path: Path) -> str:
        """The hash of a file or a folder, or a word for why it has none."""
        try:
            if path.is_dir():
                inside = (entry for entry in path.iterdir() if not _is_stray(entry.name))
                digests = {as_id(entry.name): self.of(entry) for entry in inside}
                # DVC keeps no empty folder, so one must not count.
                return digest_of({name: d for name, d in digests.items() if d != digest_of({})})
            return self._of_file(str(path))
        except OSError:
            return "unreadable"

    def of_arguments(self, arguments: Any) -> str:
        """The hash of JSON values and paths. A path counts by its content and its place."""

        def identify(path: Path) -> list[str]:
            return [path.relative_to(self._root).as_posix(), self.of(path)]

        return digest_of(json.dumps(arguments, sort_keys=True, default=identify))

    def save(self) -> None:
        """Remember the hashes for the next run."""
        if self._changed:
            kept = {path: entry for path, entry in self._known.items() if os.path.exists(path)}
            write_atomically(self._store, json.dumps(kept))
            self._changed = False

    def _of_file(self, path: str) -> str:
        stat = os.stat(path)
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
        if (known := self._known.get(path)) and known[1:] == state:
            return str(known[0])
        started = time.time_ns()
        with open(path, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:_LENGTH]
        # Within one tick of the file system's clock, a file can change and keep its times.
        tick = 20_000_000 if stat.st_ctime_ns % 1_000_000_000 else 2_000_000_000
        if started - stat.st_ctime_ns > tick:
            self._known[path], self._changed = [digest, *state], True
        return digest


def _is_stray(name: str) -> bool:
    return is_clutter(name) and not name.startswith(".z")  # Zarr keeps its metadata in .z files.
