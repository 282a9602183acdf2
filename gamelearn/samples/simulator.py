"""Samples from a user's simulator. No answer is lost or bought twice."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from math import ceil, log
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest
from gamelearn.model.notes import Note, as_attrs
from gamelearn.samples.adoption import aside_suffix
from gamelearn.samples.answers import Answers, batches, count, failure_suffix, locked, read, save, written
from gamelearn.samples.command import Command
from gamelearn.samples.dataset import from_arrays
from gamelearn.samples.designs import simulator_design
from gamelearn.samples.edits import Edits
from gamelearn.samples.simulator_version import Version
from gamelearn.samples.sources import absolute
from gamelearn.samples.spending import Request, review_one
from gamelearn.samples.user_function import Caller, CallError, Function
from gamelearn.samples.worker import Worker
from gamelearn.settings.fields import plain
from gamelearn.settings.simulator import OBJECT, SimulatorSettings

Folder = str | PathLike[str]
ROUNDING = 1e-9  # of the range of each action
SUSPECT, HOPELESS = 5, 20  # failures in a row: the fewest that may be an outage, and those that always may
CHANCE = 1e-3  # below which a streak is not put down to the share of the earlier calls that failed


@contextmanager
def open_simulator(
    function: str | Function | None, settings: Mapping[str, Any], folder: Folder, seed: int, replicate: int
) -> Iterator["Simulator"]:
    """The simulator as a Python user names it."""
    if callable(function):
        chosen = SimulatorSettings.parse({**settings, "function": OBJECT})
        with TemporaryDirectory() as scratch, Simulator(chosen, scratch, function) as simulator:
            yield simulator
    else:
        chosen = SimulatorSettings.parse({**settings, "function": function})
        version = review_one(Request(chosen, seed, range(replicate, replicate + 1)), Path(folder))
        with Simulator(chosen, version) as simulator:
            yield simulator


def evaluate(settings: SimulatorSettings, folder: Folder, actions: np.ndarray) -> np.ndarray:
    """The payoffs at computed points. Rounding moves those with every upgrade, which must not buy them again."""
    with Simulator(settings, folder) as simulator:
        width = np.ptp(settings.box(), axis=-1)
        points = np.array(actions, float).reshape(-1, *width.shape)
        for path in batches(settings, simulator.folder / "checks"):
            for asked in read(path)[0]:
                points[(abs(points - asked) <= ROUNDING * width).all(axis=(1, 2))] = asked
        return simulator.payoffs(points)


class Simulator(ExitStack):
    """One version of a simulator and its folder of answers. It is loaded when first needed, until the `with` ends.

    Any number of processes may use the same folder at once.
    """

    def __init__(self, settings: SimulatorSettings, folder: Folder, function: Function | None = None) -> None:
        super().__init__()
        self.settings, self.function = settings, function
        self.folder = absolute(folder)  # a simulator may change the working directory
        self.edits = None if function else Edits(settings, self.folder)
        self._known: dict[Path, dict[bytes, np.ndarray]] = {}
        self._seen: dict[Path, set[str]] = {}
        self._rows = 1 if settings.isolated else settings.batch
        self._keywords: dict[Path, Mapping[str, Any]] = {}  # of each folder of checks
        self._streak: list[Path] = []  # the failures since this process last had an answer

    def ask(self, seed: int, replicate: int, start: int, stop: int) -> None:
        """Buy the rows of the design from `start` to `stop` that are not answered yet."""
        answers = Answers(self.settings, self.folder, seed, replicate)
        with locked(answers.folder, [(start, stop)]):
            if gaps := answers.gaps(start, stop):
                design = simulator_design(self.settings, stop, seed, replicate)
                for first, last in gaps:
                    for row in range(first, last, self._rows):
                        end = min(row + self._rows, last)
                        self._buy(answers.path(row, end), design[row:end], {})

    def collect(self, seed: int, replicate: int) -> xr.Dataset:
        """The first `samples` answers of the design, each with the actions that it was given."""
        answers = Answers(self.settings, self.folder, seed, replicate)
        rows, box = self.settings.samples, self.settings.box()
        if gaps := answers.gaps(0, rows):
            raise InputError(
                f"{answers.folder} lacks the answers from {gaps[0][0]} on. Run again to ask for them."
            )
        self.require_answers(answers.folder)
        actions = np.empty((rows, len(box), self.settings.decisions))
        payoffs, answered = np.full(actions.shape[:2], np.nan), np.zeros(rows, bool)
        for start, stop, path in answers.batches():
            if start < rows and not answered[start:stop].all():
                actions[start:stop], payoffs[start:stop] = (values[: rows - start] for values in read(path))
                answered[start:stop] = path.suffix == ".npz"
        notes: list[str | Note] = [
            f"{number:,} of the simulator's {payoffs.size:,} payoffs are {kind}, and count as missing."
            for kind, number in (
                ("NaN", np.isnan(payoffs[answered]).sum()),
                ("infinite", np.isinf(payoffs).sum()),
            )
            if number
        ]
        if failed := rows - answered.sum():
            text = f"The simulator failed at {failed:,} of {rows:,} joint actions, which count as missing."
            notes.append(Note(text, "Another `timeout` or `retries` asks for them again."))
        low, high = np.moveaxis(np.array(box), -1, 0)
        samples = from_arrays(
            actions, _finite(payoffs), self.settings.players, (low, high), replicate=replicate
        )
        return samples.assign_attrs(as_attrs(notes), order="none")

    def payoffs(self, actions: np.ndarray, keywords: Mapping[str, Any] = {}) -> np.ndarray:
        """The payoffs (point, player) at any `actions` (point, player, decision); NaN where they are missing.

        Only what this version has never answered with these `keywords`, which add to its `parameters`, is bought.
        None of it joins a design's samples.
        """
        shape = (len(self.settings.players), self.settings.decisions)
        actions = np.asarray(actions, float).reshape(-1, *shape) + 0.0
        folder = self.folder / "checks" / (digest(plain(dict(keywords))) if keywords else "")
        known, self._keywords[folder] = self._known.setdefault(folder, {}), keywords
        for source in [folder, *([] if keywords else sorted(self.folder.glob("seed-*/*/")))]:
            self._look_up(source, known)
        new = list({x.tobytes(): x for x in actions if x.tobytes() not in known}.values())
        for row in range(0, len(new), self.settings.batch):
            batch = new[row : row + self.settings.batch]
            with locked(folder, [(byte, byte + 1) for byte in (int(_name(x)[:7], 16) for x in batch)]):
                self._look_up(folder, known)  # another process may have bought some meanwhile
                wanted = np.array([x for x in batch if x.tobytes() not in known])
                for first in range(0, len(wanted), self._rows):
                    part = wanted[first : first + self._rows]
                    self._buy(folder / f"{_name(part)}.npz", part, keywords)
        self._look_up(folder, known)
        return _finite(np.array([known[x.tobytes()] for x in actions]).reshape(actions.shape[:2]))

    def require_answers(self, within: Path | None = None) -> None:
        """Raise the user's error if every call so far has failed. The next run then asks for them again."""
        folder = within or self.folder
        if not count(folder) and (failures := sorted(folder.rglob(f"*{failure_suffix(self.settings)}"))):
            with np.load(failures[0]) as failure:
                error = failure["error"].item()
            for path in failures:
                path.unlink(missing_ok=True)
            raise InputError(f"All {len(failures):,} joint actions so far have failed. {error}")

    def _look_up(self, folder: Path, known: dict[bytes, np.ndarray]) -> None:
        seen = self._seen.setdefault(folder, set())
        for path in batches(self.settings, folder, but=seen):
            for action, payoff in zip(*read(path), strict=True):
                known.setdefault((action + 0.0).tobytes(), payoff)
            seen.add(path.name)

    @cached_property
    def _call(self) -> Caller | Command | Worker:
        if self.settings.command:
            return Command(self.settings, self.folder.parent)
        return (Worker if self.settings.isolated else Caller)(
            self.settings, self.function, self.folder.parent, self
        )

    def _buy(self, path: Path, actions: np.ndarray, keywords: Mapping[str, Any]) -> None:
        for tries_left in range(self.settings.retries or 0, -1, -1):
            try:
                self._try(path, actions, self.settings.parameters | dict(keywords))
                return self._streak.clear()
            except CallError as error:
                if not self.settings.isolated:
                    raise
                failure = str(error)
                outcome = "It is tried again." if tries_left else "This joint action counts as missing."
                print(f"gamelearn: {failure}\n{outcome}", file=sys.stderr)
        self._require_unedited()
        if self.edits:
            self.edits.note_data(self._call.activity)
        # Twice the room, so that a call that failed for lack of it is not held against the action.
        with written(path := path.with_suffix(failure_suffix(self.settings)), 2 * _room(actions)) as file:
            save(file, actions, np.full(actions.shape[:2], np.nan), error=failure)
        self._streak.append(path)
        return self._require_running(failure)

    def _require_running(self, failure: str) -> None:
        """Failures in a row may be an outage, which is not held against their joint actions."""
        if (streak := len(self._streak)) < SUSPECT:
            return
        answered, failed = count(self.folder), max(len(list(self.folder.rglob("*.failed-*"))) - streak, 0)
        unlikely = min(ceil(log(CHANCE) / log((failed + 1) / (failed + answered + 2))), HOPELESS)
        if streak < (unlikely if answered else HOPELESS):
            return
        self.require_answers()
        if self._is_down(max(unlikely, 2)):
            for path in self._streak:
                path.unlink(missing_ok=True)
            raise InputError(
                f"{streak} joint actions in a row have failed, and so has one that was answered before, so the "
                f"simulator seems to be down. Its answers are kept, and the next run asks for the rest. {failure}"
            )
        self._streak.clear()

    def _is_down(self, tries: int) -> bool:
        """Whether it now fails at a joint action that it has answered."""
        for folder in [*self.folder.glob("seed-*/*/"), *self._keywords]:
            keywords = self.settings.parameters | dict(self._keywords.get(folder, {}))
            if path := next(folder.glob("*.npz"), None):
                for _ in range(tries):
                    with suppress(CallError):
                        self._call(read(path)[0][:1], keywords)
                        return False
                return True
        return False

    def _try(self, path: Path, actions: np.ndarray, keywords: Mapping[str, Any]) -> None:
        """Room for the answer is taken before it is paid for, and it is filed only if no edit can have reached it."""
        self._require_unedited()
        with written(path, _room(actions)) as file:
            try:
                save(file, actions, self._call(actions, keywords))
            finally:  # also a call that fails may have written files
                data = self.edits.edited_data(self._call.activity) if self.edits else []
            if self.edits and (edited := self.edits.during_call(self._call.imported()) + data):
                self.close()
                suffix = aside_suffix(Version(self.settings, self.folder.parent))
                Path(file.name).rename(path.with_suffix(suffix))
                self.edits.stop(edited)
            if self.edits:
                self.edits.note_data(self._call.activity)
        self._require_unedited()

    def _require_unedited(self) -> None:
        imported = self._call.imported()
        if self.edits:
            edited = self.edits.during_call(imported) or self.edits.since_start()
            if edited := edited + self.edits.edited_data(self._call.activity):
                self.edits.stop(edited)


def _room(actions: np.ndarray) -> int:
    """Bytes for a batch: its numbers, its headers, and some for the version's record to grow."""
    return 2 * actions.nbytes + 2**15


def _name(actions: np.ndarray) -> str:
    return hashlib.sha256(actions.tobytes()).hexdigest()[:20]


def _finite(payoffs: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(payoffs), np.nan, payoffs)
