"""Compiled inner loops."""

from collections.abc import Callable
from typing import Any

import numba

_OPTIONS: dict = {"cache": True, "nogil": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile once, keep the result on disk, and run without the GIL. Sums may be reordered.

    numba's cache misses edits to a callee in another file, so kernels that call each other share a file.
    """
    return numba.njit(**_OPTIONS, fastmath={"reassoc", "contract"})(function)


def bare_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `kernel`, without reference counts, which cost as much as a short loop for each view. It cannot allocate."""
    options: dict = _OPTIONS | {"_nrt": False}
    return numba.njit(**options, fastmath={"reassoc", "contract"})(function)


def exact_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `kernel`, in strict order: an element's value does not depend on the length of its array."""
    return numba.njit(**_OPTIONS)(function)
