"""How kernels are compiled: once, into a cache that later processes load."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(kernel: Kernel) -> Kernel:
    """Compile a function with numba. Division by zero gives infinity, as in NumPy."""
    return cast(Kernel, njit(cache=True, error_model="numpy", nogil=True)(kernel))
