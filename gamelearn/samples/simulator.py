"""Samples from a user's simulator. No answer is lost or bought twice."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest
from gamelearn.samples.adoption import aside_suffix
from gamelearn.samples.answers import Answers, locked, read, save, written
from gamelearn.samples.dataset import from_arrays
from gamelearn.samples.designs import simulator_design
from gamelearn.samples.edits import Edits
from gamelearn.samples.simulator_version import ANSWERS, Version
from gamelearn.samples.sources import absolute
from gamelearn.samples.spending import Order, review_one
from gamelearn.samples.user_function import Caller, Function
from gamelearn.settings.simulator import SimulatorSettings

Folder = str | PathLike[str]
SPARE = 2**15  # bytes reserved beyond a batch's numbers: for its headers, and for the record to grow


def query_simulator(
    function: str | Function, *, folder: Folder = ANSWERS, seed: int = 0, replicate: int = 0, **settings: Any
) -> xr.Dataset:
    """Sample a simulator. It takes the settings of `simulator`.

    The answers of `"file.py:name"` are kept under `folder`, where the pipeline finds them too. A function
    object has no file to tell its versions apart, so its answers are not kept.

    >>> samples = query_simulator("sim.py:payoffs", players=["a", "b", "c"], bounds=(0, 1), samples=200)
    """
    with open_simulator(function, settings, folder, seed, replicate) as simulator:
        simulator.ask(seed, replicate, 0, simulator.settings.samples)
        return simulator.collect(seed, replicate)


@contextmanager
def open_simulator(
    function: str | Function, settings: Mapping[str, Any], folder: Folder, seed: int, replicate: int
) -> Iterator["Simulator"]:
    """The simulator as a Python user names it."""
    if callable(function):
        chosen = SimulatorSettings.parse({"function": "<python>:function", **settings})
        with TemporaryDirectory() as scratch, Simulator(chosen, scratch, function) as simulator:
            yield simulator
    else:
        chosen = SimulatorSettings.parse({"function": function, **settings})
        version = review_one(Order(chosen, seed, range(replicate, replicate + 1)), Path(folder))
        with Simulator(chosen, version) as simulator:
            yield simulator


def ask(
    settings: SimulatorSettings, folder: Folder, seed: int, replicate: int, start: int, stop: int
) -> None:
    # A job that is killed, as for lack of memory, leaves at least this in its log.
    print(
        f"Asking {settings.function} for what is missing of samples {start} to {stop - 1}.", file=sys.stderr
    )
    with Simulator(settings, folder) as simulator:
        simulator.ask(seed, replicate, start, stop)


def collect(settings: SimulatorSettings, folder: Folder, seed: int, replicate: int) -> xr.Dataset:
    return Simulator(settings, folder).collect(seed, replicate)


def evaluate(settings: SimulatorSettings, folder: Folder, actions: np.ndarray) -> np.ndarray:
    with Simulator(settings, folder) as simulator:
        return simulator.payoffs(actions)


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
        self._read: set[Path] = set()

    def ask(self, seed: int, replicate: int, start: int, stop: int) -> None:
        """Buy the rows of the design from `start` to `stop` that are not answered yet."""
        answers = Answers(self.folder, seed, replicate)
        with locked(answers.folder, [(start, stop)]):
            if gaps := answers.gaps(start, stop):
                design = simulator_design(self.settings, stop, seed, replicate)
                for first, last in gaps:
                    for row in range(first, last, self.settings.batch):
                        end = min(row + self.settings.batch, last)
                        self._buy(answers.path(row, end), design[row:end], {})

    def collect(self, seed: int, replicate: int) -> xr.Dataset:
        """The first `samples` answers of the design, each with the actions that it was given."""
        answers, rows, box = Answers(self.folder, seed, replicate), self.settings.samples, self.settings.box()
        if gaps := answers.gaps(0, rows):
            raise InputError(
                f"{answers.folder} lacks the answers from {gaps[0][0]} on. Run again to ask for them."
            )
        actions = np.empty((rows, len(box), self.settings.decisions))
        payoffs = np.empty(actions.shape[:2])
        for start, stop, path in answers.batches():
            if start < rows:
                actions[start:stop], payoffs[start:stop] = (values[: rows - start] for values in read(path))
        notes = [
            f"{count:,} of the simulator's {payoffs.size:,} payoffs are {kind}, and count as missing."
            for kind, count in (("NaN", np.isnan(payoffs).sum()), ("infinite", np.isinf(payoffs).sum()))
            if count
        ]
        low, high = np.moveaxis(np.array(box), -1, 0)
        samples = from_arrays(
            actions, _finite(payoffs), self.settings.players, (low, high), replicate=replicate
        )
        return samples.assign_attrs(notes=notes, order="none")

    def payoffs(self, actions: np.ndarray, keywords: Mapping[str, Any] = {}, draw: int = 0) -> np.ndarray:
        """The payoffs (point, player) at any `actions` (point, player, decision); NaN where they are missing.

        Only what this version has never answered with these `keywords` is bought. Each `draw` has answers of
        its own, for asking a noisy simulator the same again. None of them joins a design's samples.
        """
        shape = (len(self.settings.players), self.settings.decisions)
        actions = np.asarray(actions, float).reshape(-1, *shape) + 0.0
        folder = self.folder / "checks" / (digest([dict(keywords), draw]) if keywords or draw else "")
        known = self._answered(folder)
        new = list({x.tobytes(): x for x in actions if x.tobytes() not in known}.values())
        for row in range(0, len(new), self.settings.batch):
            batch = new[row : row + self.settings.batch]
            with locked(folder, [(byte, byte + 1) for byte in (int(_name(x)[:7], 16) for x in batch)]):
                known = self._answered(folder)  # another process may have bought some meanwhile
                if len(wanted := np.array([x for x in batch if x.tobytes() not in known])):
                    self._buy(folder / f"{_name(wanted)}.npz", wanted, keywords)
        known = self._answered(folder)
        return _finite(np.array([known[x.tobytes()] for x in actions]).reshape(actions.shape[:2]))

    def _answered(self, folder: Path) -> dict[bytes, np.ndarray]:
        known = self._known.setdefault(folder, {})
        designs = self.folder.glob("seed-*/*/*.npz") if folder.name == "checks" else ()
        for path in sorted({*folder.glob("*.npz"), *designs} - self._read):
            for action, payoff in zip(*read(path), strict=True):
                known.setdefault((action + 0.0).tobytes(), payoff)
            self._read.add(path)
        return known

    @cached_property
    def _call(self) -> Caller:
        return Caller(self.settings, self.function, self)

    def _buy(self, path: Path, actions: np.ndarray, keywords: Mapping[str, Any]) -> None:
        """Room for the answer is taken before it is paid for, and it is filed only if no edit can have reached it."""
        call, edits = self._call, self.edits
        if edits and (edited := edits.doubtful(call.imported()) or edits.since_start()):
            edits.stop(edited)
        with written(path, 2 * actions.nbytes + SPARE) as file:
            save(file, actions, call(actions, keywords))
            if edits and (edited := edits.doubtful(call.imported())):
                self.close()
                Path(file.name).rename(
                    path.with_suffix(aside_suffix(Version(self.settings, self.folder.parent)))
                )
                edits.stop(edited)
        if edits and (edited := edits.since_start()):
            edits.stop(edited)


def _name(actions: np.ndarray) -> str:
    return hashlib.sha256(actions.tobytes()).hexdigest()[:20]


def _finite(payoffs: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(payoffs), np.nan, payoffs)
