"""Compiled inner loops."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile once, keep the result on disk, and run without the GIL. Sums may be reordered.

    numba's cache misses edits to a callee in another file, so kernels that call each other share a file.
    """
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(function)


def exact_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `kernel`, in strict order: an element's value does not depend on the length of its array."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
