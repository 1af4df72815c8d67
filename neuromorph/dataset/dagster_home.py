"""Where Dagster keeps a dataset's history."""

import getpass
import os
import re
import tempfile
from functools import cache
from pathlib import Path

import psutil

from neuromorph.dataset.digests import digest_of
from neuromorph.dataset.layout import Dataset
from neuromorph.errors import NeuromorphError

_NETWORK = re.compile(
    r"nfs|cifs|smb|afp|afs|9p|ceph|gluster|lustre|gpfs|beegfs|panfs|weka|davfs|fuse\."
)
_NOT_IN_A_URL = re.compile(r"[%?\ud800-\udfff]")


@cache
def dagster_home(dataset: Dataset) -> Path:
    """In the dataset if SQLite can live there, and else on the local disk.

    Its locks do not hold on a network file system, and Dagster opens it by an unescaped URL.
    """
    home = dataset.local / "dagster"
    if not _NOT_IN_A_URL.search(str(home)) and not _is_on_network(dataset.root):
        return home
    return _private_local_folder() / digest_of(str(dataset.root))


def _is_on_network(folder: Path) -> bool:
    mounts = [m for m in psutil.disk_partitions(all=True) if folder.is_relative_to(m.mountpoint)]
    if not mounts:  # A Windows share, by its UNC path.
        return folder.drive.startswith("\\\\")
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))
    return bool(_NETWORK.match(mount.fstype)) or "remote" in mount.opts.split(",")


def _private_local_folder() -> Path:
    """Not in the user's home, which on a cluster is on the network too."""
    lasting = Path("/var/tmp")  # Unlike /tmp, it outlives a restart.
    parent = lasting if os.access(lasting, os.W_OK) else Path(tempfile.gettempdir())
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    folder = parent / f"neuromorph-{user}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if isinstance(user, int) and folder.lstat().st_uid != user:
        raise NeuromorphError(f"{folder} belongs to another user. Have it removed")
    return folder
