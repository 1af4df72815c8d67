"""The files and links under ``data/raw``, by name alone."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import Dataset
from neuromorph.errors import some_of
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
        folders = printable(some_of(sorted(self.linked_folders), 3))
        return [
            f"DVC does not version what is in a linked folder, so nobody could pull {folders}. "
            "Copy the folder in, or link each of its files"
        ]


def raw_listing(dataset: Dataset) -> str:
    """A hash of the names, sizes and times of the raw files. None of them is opened."""
    listing = []
    for place in sorted(RawTree.of(dataset).files):
        with suppress(OSError):
            status = os.stat(os.path.join(dataset.root, place))
            listing.append((place, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest_of(listing)
