"""Threads over fixed pieces of work."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads the second BLAS, which numba calls, before the controller looks)
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Piece = TypeVar("Piece")
Result = TypeVar("Result")
_worker = threading.local()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _threads() -> int:
    if libraries := _blas().info():
        return min(library["num_threads"] for library in libraries)
    # threadpoolctl cannot see Apple's Accelerate.
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return 1 if getattr(_worker, "busy", False) else (asked.isdigit() and int(asked)) or os.cpu_count() or 1


def parallel_map(work: Callable[[Piece], Result], pieces: Sequence[Piece], label: str) -> list[Result]:
    """Apply `work` to each piece, with progress once it takes long.

    It uses as many threads as BLAS may (`OMP_NUM_THREADS`, `threadpool_limits`) and gives each piece one
    BLAS thread, so that no bit of a result depends on the number of cores.
    """
    threads = _threads()
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "busy", True))
    with _blas().limit(limits=1):
        try:
            results = pool.map(work, pieces) if threads > 1 and len(pieces) > 1 else map(work, pieces)
            return list(tqdm(results, label, len(pieces), leave=False, delay=5, mininterval=1, disable=None))
        finally:
            pool.shutdown(cancel_futures=True)
