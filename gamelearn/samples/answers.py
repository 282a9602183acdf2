"""A simulator's answers on disk. Files are only ever added.

A batch is `START-STOP.npz`, holding `format`, `action` (row, player, decision) and `payoff` (row, player).
"""

from __future__ import annotations

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4
from zipfile import BadZipFile

from gamelearn.errors import InputError

if TYPE_CHECKING:  # the Snakefile counts answers, and must not wait for numpy
    import numpy as np

FORMAT = 1


class Answers:
    """Numbered rows of actions, each with its payoffs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()  # a simulator may change the working directory

    def __len__(self) -> int:
        return max((stop for _, stop, _ in self._batches()), default=0)

    @contextmanager
    def claim(self, start: int = 0, stop: int | None = None) -> Iterator[None]:
        """Keep other processes off these rows, a byte of the lock for each. A claim ends with its process."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("ab") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX, 0 if stop is None else stop - start, start)
            yield

    def gaps(self, start: int, stop: int) -> list[tuple[int, int]]:
        """The ranges within this one that have no answers."""
        found = []
        for first, last, _ in [*self._batches(), (stop, stop, None)]:
            if start < min(first, stop):
                found.append((start, min(first, stop)))
            start = max(start, last)
        return found

    def add(self, start: int, action: np.ndarray, payoff: np.ndarray) -> None:
        """All of the batch, or none of it, survives a crash."""
        import numpy as np

        partial = self.folder / f".{uuid4().hex}.partial"
        with partial.open("wb") as file:
            np.savez(file, format=FORMAT, action=action, payoff=payoff)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.folder / f"{start:09d}-{start + len(action):09d}.npz")
        directory = os.open(self.folder, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)

    def read(self, stop: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """The first row, the actions and the payoffs of each batch, up to row `stop`."""
        import numpy as np

        for start, _, path in self._batches():
            if start >= stop:
                break
            try:
                with path.open("rb") as file, np.load(file) as batch:
                    version, action, payoff = (batch[name] for name in ("format", "action", "payoff"))
            except (BadZipFile, EOFError, KeyError, OSError, ValueError) as error:
                raise InputError(
                    f"{path} is damaged ({error}). Restore it, or delete it to ask these queries again."
                ) from None
            if version > FORMAT:
                raise InputError(f"{path} was written by a newer gamelearn. Upgrade to read it.")
            yield start, action[: stop - start], payoff[: stop - start]

    def _batches(self) -> list[tuple[int, int, Path]]:
        named = ((re.fullmatch(r"(\d+)-(\d+)", path.stem), path) for path in self.folder.glob("*.npz"))
        return sorted((int(match[1]), int(match[2]), path) for match, path in named if match)


def design_answers(version: Path, seed: int, replicate: int) -> Answers:
    return Answers(version / f"seed-{seed}" / f"replicate-{replicate}")
