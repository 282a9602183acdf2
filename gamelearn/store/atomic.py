"""Changes to files that a crash leaves either undone or complete."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def temporary(parent: Path) -> Iterator[Path]:
    """A new folder, removed afterwards unless it was renamed."""
    folder = parent / uuid4().hex
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_text(path: Path, text: str, *, durable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}")
    try:
        draft.write_text(text, "utf-8")
        if durable:
            flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_cache(path: Path) -> dict:
    """JSON that can be worked out again: empty if it cannot be read, or was cut short by a power cut."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}


def remove(folder: Path, staging: Path) -> None:
    """Delete a folder without ever leaving a part of it under its name."""
    with temporary(staging) as trash:
        folder.rename(trash / "removed")


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
