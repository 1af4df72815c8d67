"""The files and links under ``data/raw``, by name alone."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import CURATED, Dataset
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.files import is_clutter, printable


@dataclass
class RawTree:
    """Paths as from the dataset's folder."""

    files: list[str] = field(default_factory=list)
    broken_links: list[str] = field(default_factory=list)
    linked_folders: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, dataset: Dataset) -> "RawTree":
        """Follow every link, but into no folder twice."""
        tree, start = cls(), len(str(dataset.root)) + 1
        if dataset.raw.is_symlink() and not dataset.raw.exists():
            tree.broken_links.append(str(dataset.raw)[start:])
        folders, seen = [str(dataset.raw)], {os.path.realpath(dataset.raw)}
        while folders:
            with suppress(OSError), os.scandir(folders.pop()) as found:
                for entry in (entry for entry in found if not is_clutter(entry.name)):
                    place = entry.path[start:]
                    if entry.is_symlink() and not os.path.exists(entry):
                        tree.broken_links.append(place)
                    elif not entry.is_dir():
                        tree.files.append(place)
                    elif not entry.is_symlink():
                        folders.append(entry.path)
                    else:
                        tree.linked_folders.append(place)
                        if (target := os.path.realpath(entry)) not in seen:
                            seen.add(target)
                            folders.append(entry.path)
        return tree

    @property
    def notes(self) -> list[str]:
        """Why a version of this tree would be incomplete, if it would."""
        if not self.linked_folders:
            return []
        return [
            "DVC does not version what is in a linked folder, so nobody could pull "
            f"{_named(self.linked_folders)}. Copy the folder in, or link each of its files"
        ]

    def check_recordable(self) -> None:
        """Refuse a tree that DVC would record in part, or stop at without naming the cause."""
        if self.notes:
            raise NeuromorphError(self.notes[0])
        if self.broken_links:
            raise NeuromorphError(f"DVC cannot read {_named(self.broken_links)}. Delete the link")
        if unreadable := [place for place in self.files if printable(place) != place]:
            raise NeuromorphError(f"DVC needs UTF-8 names. Rename {_named(unreadable)}")

    def listing(self, dataset: Dataset) -> str:
        """A hash of the files' names, sizes and times, with the curated ones. None is opened."""
        curated = (path for path in (dataset.root / CURATED).rglob("*") if path.is_file())
        listing = []
        for place in sorted([*self.files, *map(dataset.place, curated)]):
            with suppress(OSError):
                status = os.stat(f"{dataset.root}/{place}")
                listing.append((place, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return digest_of(listing)


def _named(places: list[str]) -> str:
    return printable(some_of(sorted(places), 3))
