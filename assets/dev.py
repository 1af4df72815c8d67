"""Dagster's command line, which dies with ``neuromorph ui``: it would keep the port and run on."""

import os
from contextlib import suppress

import psutil
from dagster._cli import main

from neuromorph.workers.parent import when_gone


def _kill_family() -> None:
    for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    when_gone(os.getppid(), _kill_family)
    main()
