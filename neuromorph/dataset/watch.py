"""Cheap signs that a dataset has changed, for those who watch it."""

import os
from contextlib import suppress

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import data_version
from neuromorph.dataset.stages import STAGES
from neuromorph.io.files import is_clutter


def raw_listing(dataset: Dataset) -> str:
    """A hash of the names, sizes and times of the raw files. None of them is opened."""
    listing = []
    for folder, folders, files in os.walk(dataset.raw, followlinks=True):
        folders[:] = [name for name in folders if not is_clutter(name)]
        if folder.count(os.sep) - str(dataset.raw).count(os.sep) >= 2:
            folders.clear()  # Nothing deeper is read, and a link could lead round in a circle.
        for name in files:
            with suppress(OSError):
                if not is_clutter(name):
                    stat = os.stat(os.path.join(folder, name))
                    listing.append((folder, name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return digest_of(sorted(listing))


def results_version(dataset: Dataset) -> str:
    """A hash of all the manifests."""
    return digest_of([data_version(dataset, name) for name in STAGES])
