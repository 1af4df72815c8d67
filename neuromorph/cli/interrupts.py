"""Ctrl-C is lost, or breaks a library, if it lands in an import or a finaliser. Send it again."""

import signal
import sys
import threading
from itertools import count
from types import FrameType

_PAUSE = 0.05  # Seconds.
_MOST_PAUSES = 100  # An import of the user's may never end.


def never_lose_interrupts() -> None:
    """For the rest of this process, unless it was started with Ctrl-C ignored."""
    pauses = count()

    def on_interrupt(_signal: int, frame: FrameType | None) -> None:
        if not _is_importing(frame) or next(pauses) >= _MOST_PAUSES:
            raise KeyboardInterrupt
        _send_again()

    sys.unraisablehook = _on_unraisable
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, on_interrupt)


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _on_unraisable(unraisable: "sys.UnraisableHookArgs") -> None:
    if issubclass(unraisable.exc_type, Exception):
        sys.__unraisablehook__(unraisable)
    else:
        _send_again()


def _send_again() -> None:
    timer = threading.Timer(_PAUSE, signal.raise_signal, [signal.SIGINT])
    timer.daemon = True
    timer.start()
