"""One rule: neuromorph deletes or overwrites only what it wrote itself and nobody has changed.

In a dataset, any other file that is in the way is set aside. In a command's output folder, it
stops the command: see ``output_folder``.
"""

import os
import shutil
import sys
import time
import uuid
from collections.abc import Collection
from pathlib import Path

from neuromorph.dataset.digests import UNREADABLE, Digests, is_unhashed
from neuromorph.dataset.layout import SET_ASIDE, Dataset
from neuromorph.io.files import printable, write_atomically

_MOST_NAMED = 20


def is_ours(path: Path, written: Collection[str], digests: Digests) -> bool:
    """Whether a file or a folder has one of the hashes that were ``written`` there."""
    digest = digests.of(path)
    if digest == UNREADABLE or digest not in written:
        return False
    return not any(is_unhashed(entry.name) for entry in path.rglob("*"))


class Keeper:
    """All that a run deletes or overwrites in a dataset goes through here."""

    def __init__(self, dataset: Dataset, digests: Digests) -> None:
        self._dataset = dataset
        self._digests = digests
        self._folder = dataset.root / SET_ASIDE / time.strftime("%Y-%m-%d_%H.%M.%S")
        self.set_aside: dict[str, str] = {}
        """Where each file was, and where it is now."""

    def put(self, source: Path, target: Path, written: Collection[str]) -> None:
        """Move a file or a folder into place, in one step if it replaces a file of ours."""
        if not (source.is_file() and target.is_file() and is_ours(target, written, self._digests)):
            self.remove(target, written)
        self._make_folder(target.parent)
        os.replace(source, target)

    def write(self, target: Path, text: str, written: Collection[str]) -> None:
        """The same for a text. A file that has it already is left as it is."""
        if target.is_file() and target.read_bytes() == text.encode():
            return
        if not is_ours(target, written, self._digests):
            self.remove(target, ())
        self._make_folder(target.parent)
        self._dataset.scratch.mkdir(parents=True, exist_ok=True)
        inside = target.is_relative_to(self._dataset.derived)
        write_atomically(target, text, self._dataset.scratch if inside else None)

    def remove(self, target: Path, written: Collection[str]) -> None:
        """Delete what is ours, and set aside what is not."""
        if not os.path.lexists(target):
            return
        if not is_ours(target, written, self._digests):
            self.move_aside(target)
        elif target.is_symlink() or target.is_file():
            target.unlink()
        else:  # Whole, so that a kill leaves no half of it.
            self._dataset.scratch.mkdir(parents=True, exist_ok=True)
            target.rename(self._dataset.scratch / uuid.uuid4().hex)

    def move_aside(self, path: Path, keep: bool = False) -> None:
        """Move a file to ``set_aside/``, or copy it there, and say so."""
        place = self._dataset.place(path)
        while os.path.lexists(self._folder / place):
            self._folder = self._folder.with_name(f"{self._folder.name}+")
        (self._folder / place).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._folder / ".gitignore", "*\n")
        if keep:
            shutil.copy2(path, self._folder / place)
        else:
            shutil.move(path, self._folder / place)
        self.set_aside[place] = self._dataset.place(self._folder / place)
        # Said at once, since the run may never reach its summary.
        if len(self.set_aside) <= _MOST_NAMED:
            why = "a copy of it as it was" if keep else "neuromorph did not write it as it is"
            print(printable(f"set aside  {self.set_aside[place]}: {why}"), file=sys.stderr)

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self.remove(folder, ())
            folder.mkdir(parents=True)
