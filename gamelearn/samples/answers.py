"""A simulator's answers on disk. Files are only ever added.

A batch holds `format`, `action` (row, player, decision) and `payoff` (row, player). In a design it is named
`START-STOP.npz`; elsewhere its name means nothing. A joint action whose calls failed is such a batch, with
NaN for its payoffs, the `error`, and another suffix.
"""

from __future__ import annotations

import fcntl
import os
import re
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from zipfile import BadZipFile

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest
from gamelearn.settings.simulator import SimulatorSettings

if TYPE_CHECKING:  # the Snakefile counts answers, and must not wait for numpy
    import numpy as np

FORMAT = 1


class Answers:
    """The numbered rows of one design."""

    def __init__(self, settings: SimulatorSettings, version: Path, seed: int, replicate: int) -> None:
        self.settings = settings
        self.folder = version / f"seed-{seed}" / f"replicate-{replicate}"

    def gaps(self, start: int, stop: int) -> list[tuple[int, int]]:
        """The ranges within this one that have no answers."""
        found = []
        for first, last, _ in [*self.batches(), (stop, stop, None)]:
            if start < min(first, stop):
                found.append((start, min(first, stop)))
            start = max(start, last)
        return found

    def actions(self) -> np.ndarray:
        """(row, player, decision): all that have been asked."""
        import numpy as np

        rows = {start + k: x for start, _, path in self.batches() for k, x in enumerate(read(path)[0])}
        return np.reshape(
            [rows[k] for k in sorted(rows)], (-1, len(self.settings.players), self.settings.decisions)
        )

    def path(self, start: int, stop: int) -> Path:
        return self.folder / f"{start:09d}-{stop:09d}.npz"

    def batches(self) -> list[tuple[int, int, Path]]:
        return sorted((*rows, path) for path in batches(self.settings, self.folder) if (rows := _rows(path)))


def searches(settings: SimulatorSettings, version: Path, seed: int, replicate: int) -> Path:
    """Holds a folder of rounds for each set of owners and baseline."""
    return version / "rounds" / f"{settings.seek}-{seed}-{replicate}"


def ending(settings: SimulatorSettings) -> str:
    """The file that says after which round a search with this budget and tolerance ended."""
    return f"end-{digest([settings.samples, settings.precision, settings.conditions])}.json"


def calls_needed(settings: SimulatorSettings, version: Path, seed: int, replicate: int) -> int:
    """The calls that a design still needs, or the most that a search does, going by the names of its files."""
    if not settings.seek:
        gaps = Answers(settings, version, seed, replicate).gaps(0, settings.samples)
        return sum(stop - start for start, stop in gaps)
    folders = list(searches(settings, version, seed, replicate).glob("*/")) if count(version) else []
    if any((folder / ending(settings)).exists() for folder in folders):
        return 0
    return settings.samples


def failure_suffix(settings: SimulatorSettings) -> str:
    """A failure holds only for the `timeout` and `retries` that it was given."""
    return f".failed-{settings.retries or 0}-{round(1000 * (settings.timeout or 0))}"


def batches(settings: SimulatorSettings, folder: Path, but: Set[str] = frozenset()) -> list[Path]:
    """The answers in a folder and then its failures, except those named in `but`."""
    names = set(os.listdir(folder)).difference(but) if folder.is_dir() else set()  # noqa: PTH208
    suffixes = [".npz", failure_suffix(settings)] if settings.isolated else [".npz"]
    return [folder / name for suffix in suffixes for name in sorted(names) if name.endswith(suffix)]


def count(version: Path) -> int:
    """How many answers a version holds, going by the names of its files."""
    return sum(stop - start for start, stop in (_rows(path) or (0, 1) for path in version.rglob("*.npz")))


def read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The actions and the payoffs of a batch."""
    import numpy as np

    try:
        with path.open("rb") as file, np.load(file) as batch:
            version, action, payoff = (batch[name] for name in ("format", "action", "payoff"))
    except (BadZipFile, EOFError, KeyError, OSError, ValueError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it, or delete it and run `gamelearn forget` to ask again."
        ) from None
    if version > FORMAT:
        raise InputError(f"{path} was written by a newer gamelearn. Upgrade to read it.")
    return action, payoff


def save(file: IO[bytes], action: np.ndarray, payoff: np.ndarray, **more: Any) -> None:
    import numpy as np

    np.savez(file, format=FORMAT, action=action, payoff=payoff, **more)
    file.truncate()


@contextmanager
def written(path: Path, room: int = 0) -> Iterator[IO[bytes]]:
    """A file of which all or nothing survives a crash. Its first `room` bytes are taken from the disk at once."""
    partial = path.with_name(f".{path.stem}.partial")
    try:
        partial.write_bytes(os.urandom(room))  # zeros would take no room where the disk compresses
        with partial.open("r+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


@contextmanager
def locked(folder: Path, ranges: Iterable[tuple[int, int]] = ((0, 1),)) -> Iterator[None]:
    """Keep other processes off these ranges, a byte of the folder's lock for each number, until this one ends."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("ab") as lock:
        for start, stop in sorted(ranges):
            fcntl.lockf(lock, fcntl.LOCK_EX, stop - start, start)
        yield


def _rows(path: Path) -> tuple[int, int] | None:
    match = re.fullmatch(r"(\d+)-(\d+)", path.stem)
    return (int(match[1]), int(match[2])) if match else None
