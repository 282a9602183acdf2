"""Whether a store can be trusted: its format, its header and its files."""

import json
import os
import time
from pathlib import Path
from typing import Any

from gamelearn.errors import DamageError, InputError
from gamelearn.files.checksums import check_sums, digest, files
from gamelearn.store.workspace import FORMAT_VERSION


def check(folder: Path) -> None:
    """Raise DamageError unless a store, or a folder of results, is as it was written."""
    if folder.suffix == ".zarr":
        header(folder)
    check_sums(folder)


def appears(folder: Path, seconds: float) -> bool:
    """Whether it is intact within this time. A shared file system can be slow to show what another node wrote."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            os.listdir(folder.parent)  # noqa: PTH208  (NFS then forgets that it found no such entry)
            check(folder)
            return True
        except (DamageError, FileNotFoundError):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.5)


def header(store: Path) -> dict[str, Any]:
    """A store's attributes. A newer format is refused before anything else is asked of it."""
    try:
        attributes = json.loads((store / "zarr.json").read_bytes())["attributes"]
        require_format(attributes["format_version"], store)
    except InputError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise DamageError(store, "zarr.json is missing or unreadable") from None
    return attributes


def require_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this gamelearn reads up to {FORMAT_VERSION}. "
            "It was written by a newer release: upgrade gamelearn."
        )


def signature(folder: Path) -> str:
    """Changes whenever a file does, at the cost of a `stat` for each."""
    states = ((name, os.lstat(f"{folder}/{name}")) for name in sorted(files(folder)))
    return digest([(name, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for name, state in states])
