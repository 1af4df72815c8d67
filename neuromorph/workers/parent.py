"""Notice that the process that started this one has gone, even if it was killed outright."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psutil


def when_gone(pid: int, action: Callable[[], object]) -> None:
    """Call ``action``, from another thread, once this process has ended."""

    def watch() -> None:
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        action()

    threading.Thread(target=watch, daemon=True).start()
