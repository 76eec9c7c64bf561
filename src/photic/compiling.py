"""The one way that Photic compiles loops."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile with Numba, free of the GIL, and keep the machine code for later runs."""
    jit = numba.njit(function, nogil=True, error_model="numpy", fastmath={"contract"})
    try:
        jit.enable_caching()
    except RuntimeError:
        # Neither the package's folder nor the user's cache is writable: compile on each run.
        return jit
    return jit


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a step of a loop into its callers, so that the loop can still be vectorised."""
    return numba.njit(function, error_model="numpy", fastmath={"contract"}, forceinline=True)
