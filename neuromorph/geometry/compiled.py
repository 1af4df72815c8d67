"""How kernels are compiled: once, into a cache that later processes load."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


class _ForgivingCache(FunctionCache):
    """A damaged entry is compiled again, and one that cannot be stored is only used."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling raises whatever the damage happens to trip.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def compiled(kernel: Kernel) -> Kernel:
    """Compile a function with numba. Division by zero gives infinity, as in NumPy."""
    dispatcher: Any = njit(error_model="numpy", nogil=True)(kernel)
    with suppress(RuntimeError):  # No folder can be written, so each process compiles its own.
        dispatcher._cache = _ForgivingCache(kernel)
    return cast(Kernel, dispatcher)
