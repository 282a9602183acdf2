"""Hashes of values and files, and a folder's checksums in the format of `sha256sum`."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gamelearn.errors import DamageError

SUMS = "SHA256SUMS"


def digest(value: Any, length: int = 16) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, allow_nan=False).encode()).hexdigest()[:length]


def file_sum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files(folder: Path) -> Iterator[str]:
    """Paths relative to `folder`, without the hidden files that file managers leave behind."""
    for parent, _, names in os.walk(folder):
        prefix = parent[len(str(folder)) + 1 :]
        yield from (f"{prefix}/{name}" if prefix else name for name in names if name[0] != ".")


def seal(folder: Path, sums: Mapping[str, str] | None = None) -> None:
    sums = sums or {name: file_sum(folder / name) for name in files(folder)}
    (folder / SUMS).write_text("".join(f"{sums[name]}  {name}\n" for name in sorted(sums)))


def read_sums(folder: Path) -> dict[str, str]:
    """The listed files. A list that is cut short is caught, since its last entry is known."""
    try:
        sums = {line[66:]: line[:64] for line in (folder / SUMS).read_text().splitlines()}
    except (FileNotFoundError, UnicodeDecodeError):
        raise DamageError(folder, f"{SUMS} is missing or unreadable") from None
    if not {"zarr.json", "version.json"} & set(sums):
        raise DamageError(folder, f"{SUMS} is incomplete")
    return sums


def read_checked(folder: Path, name: str, expected: str) -> bytes:
    try:
        content = (folder / name).read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        raise DamageError(folder, f"{name} is missing") from None
    if hashlib.sha256(content).hexdigest() != expected:
        raise DamageError(folder, f"{name} was altered")
    return content


def check_sums(folder: Path) -> None:
    sums = read_sums(folder)
    for name, expected in sums.items():
        read_checked(folder, name, expected)
    for name in files(folder):
        # Users may keep files of their own beside results, but not inside a store.
        if name not in sums and name != SUMS and inside_store(name, sums):
            raise DamageError(folder, f"{name} was added")


def inside_store(name: str, sums: Mapping[str, str]) -> bool:
    store, found, _ = name.partition(".zarr/")
    return "zarr.json" in sums or (bool(found) and f"{store}.zarr/zarr.json" in sums)
