"""A folder of the user's in which a command writes, under the rule of ``ownership``."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from neuromorph.dataset.digests import Digests
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.lock import locked
from neuromorph.dataset.ownership import is_ours
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.files import remove_empty_parents, write_atomically


class OutputFolder:
    """A hidden file for each command lists the hashes of what it wrote there.

    So commands can share a folder, and each replaces and clears only its own files.
    """

    def __init__(self, path: Path, command: str) -> None:
        self._path = path
        self._command = command
        self._ledger = path / f".neuromorph-{command.replace(' ', '-')}.json"
        self._work = Dataset(self._ledger.with_suffix(".work").resolve())
        self._digests = Digests(self._work)
        self._inputs: set[tuple[int, int]] = set()

    def protect(self, inputs: Iterable[Path | None]) -> None:
        """Neither replace nor clear these, even if the command once wrote them."""
        self._inputs.update(filter(None, (_identity(path) for path in inputs if path)))

    def earlier_results(self) -> set[Path]:
        """The whole paths of what the command wrote here before, which is no input to it."""
        written = self._written()
        folders = {self._path.absolute(), self._path.resolve()}
        return {f / name for name in written if self._is_ours(name, written) for f in folders}

    def claim(self, names: Iterable[str]) -> None:
        """Refuse, if writing files of these names would lose anything."""
        written, foreign = self._written(), []
        for name in names:
            target = self._path / name
            if (identity := _identity(target)) in self._inputs:
                raise NeuromorphError(
                    f"{target} is an input, and a result would replace it. Choose another -o folder"
                )
            if os.path.lexists(target.parent) and not target.parent.is_dir():
                foreign.append(str(target.parent))
            elif (identity or os.path.islink(target)) and not self._is_ours(name, written):
                foreign.append(str(target))
        if foreign:
            raise NeuromorphError(
                f"a result would replace {some_of(dict.fromkeys(foreign), 3)}, which "
                f"`neuromorph {self._command}` did not write or has been changed since. "
                "Move it, or choose another -o folder"
            )

    @contextmanager
    def work(self) -> Iterator[Dataset]:
        """A place to compute in, from which a rename can publish. It goes afterwards."""
        self._work.root.mkdir(parents=True, exist_ok=True)
        try:
            with locked(self._work):
                try:
                    shutil.rmtree(self._work.derived, ignore_errors=True)  # A killed run's.
                    yield self._work
                finally:
                    shutil.rmtree(self._work.derived, ignore_errors=True)
        finally:
            shutil.rmtree(self._work.root, ignore_errors=True)

    def publish(self, files: Mapping[str, Path]) -> list[str]:
        """Move files in under these names. Returns the earlier files that were cleared."""
        self.claim(files)
        written = self._written()
        hashes = {name: [self._digests.of(path)] for name, path in files.items()}
        # Old and new alike, in case of a kill between the two.
        self._record(written | {name: hashes[name] + written.get(name, []) for name in hashes})
        for name, path in files.items():
            (self._path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, self._path / name)
        leftovers = [
            name
            for name in sorted(written.keys() - files.keys())
            if self._is_ours(name, written) and _identity(self._path / name) not in self._inputs
        ]
        for name in leftovers:
            (self._path / name).unlink()
            remove_empty_parents(self._path, name)
        self._record(hashes)
        return leftovers

    def _is_ours(self, name: str, written: Mapping[str, list[str]]) -> bool:
        return is_ours(self._path / name, written.get(name, ()), self._digests)

    def _written(self) -> dict[str, list[str]]:
        """With the list missing or damaged, nothing counts as ours."""
        try:
            files = json.loads(self._ledger.read_bytes())["files"]
            inside = (name for name in files if not os.path.isabs(name))
            return {name: list(files[name]) for name in inside if ".." not in Path(name).parts}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def _record(self, files: Mapping[str, list[str]]) -> None:
        content = {"format": 1, "files": files}
        write_atomically(self._ledger, json.dumps(content, indent=1, sort_keys=True) + "\n")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for all links to one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
