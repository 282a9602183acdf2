"""The rounds of a search, written down before they are asked. Any number of processes can share them.

So a run that was killed, or that has a larger budget or a newer gamelearn, goes on from the same calls.
A claim on a piece of work ends with its process, and no process waits for one that has not started.
"""

import fcntl
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamelearn.errors import InputError
from gamelearn.samples.answers import written

POLL = 0.1  # seconds between looks at another process's work


@dataclass
class Ledger:
    folder: Path
    ending: str  # the file that holds the number of rounds, for one budget and tolerance
    planner: bool = False  # whether this process has planned a round

    def round(self, number: int, plan: Callable[[], dict | None], *, spent: bool) -> dict | None:
        """As it is written down, by this process if no other does it; None after the last."""
        path, end = self.folder / f"{number:04d}.json", self.folder / self.ending
        while not (end.exists() and _read(end) == number):
            if path.exists() and not spent:
                return _read(path)
            # The process that has followed the fits so far has the least to do, so it gets a head start.
            time.sleep(0 if self.planner or number < 2 else 3 * POLL)
            with self.claim(0) as free:
                if free and (spent or not path.exists()):
                    over = spent or (end.exists() and _read(end) == number)
                    planned, self.planner = None if over else plan(), True
                    with written(end if planned is None else path) as file:
                        file.write(json.dumps(number if planned is None else planned).encode())
            time.sleep(0 if free else POLL)
        return None

    def others(self, pattern: str) -> Iterator[dict]:
        """The rounds of the searches beside this one, the oldest first."""
        folders = sorted(
            self.folder.parent.glob(f"{pattern}/0000.json"), key=lambda path: path.stat().st_mtime
        )
        return (_read(path) for first in folders for path in sorted(first.parent.glob("[0-9]*.json")))

    @contextmanager
    def claim(self, byte: int) -> Iterator[bool]:
        """Whether no other process is at this piece of work."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("ab") as lock:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
            except (BlockingIOError, PermissionError):
                free = False
            else:
                free = True
            yield free


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise InputError(
            f"{path} is damaged. Restore it, or delete its folder to plan the rounds again."
        ) from None
