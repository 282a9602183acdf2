"""The bytes of a file that may be compressed, within limits."""

import io
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

from pandas.io.common import get_handle

from gamelearn.errors import InputError

Data = bytes | mmap
LARGEST_FILE = 2**32  # bytes, once unpacked
ALWAYS_UNPACKED = 2**26  # bytes
MOST_EXPANSION = 100  # beyond them. Tables of measurements expand up to about 20 times.


def unpacked(path: Path, compression: Any = "infer") -> Data:
    with get_handle(path.resolve(), "rb", compression=compression, is_text=False) as opened:
        if opened.compression["method"] is None and (size := path.stat().st_size):
            check_size(path, size)
            return mmap(opened.handle.fileno(), 0, access=ACCESS_READ)
        buffer = io.BytesIO()
        while buffer.write(opened.handle.read(2**24)):
            check_size(path, buffer.tell())
    return buffer.getvalue()


def check_size(path: Path, size: int) -> None:
    """Refuse a file that unpacks to `size` bytes or more, if that is too much."""
    if size > LARGEST_FILE:
        raise InputError(f"{path}: its content is past the limit of {LARGEST_FILE:,} bytes. Use Parquet.")
    if size > max(ALWAYS_UNPACKED, MOST_EXPANSION * path.stat().st_size):
        raise InputError(
            f"{path}: it unpacks to more than {ALWAYS_UNPACKED:,} bytes and {MOST_EXPANSION} times its size, "
            "which is past the limit. If it really is a table, save it without compression."
        )
