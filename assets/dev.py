"""Dagster's command line, interrupted if ``neuromorph ui`` is killed: it would keep the port."""

import os
import signal

from dagster._cli import main

from neuromorph.workers.parent import when_gone

if __name__ == "__main__":
    when_gone(os.getppid(), lambda: signal.raise_signal(signal.SIGINT))
    main()
