"""The rounds of one search in one simulator. Any number of processes can work on them at once.

Each round is written down before it is asked, beside the answers. So a run that was killed, or that has a larger
budget or a newer gamelearn, goes on from the same calls. No process waits for one that has not started.
"""

import fcntl
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.checksums import digest
from gamelearn.samples.answers import Answers, ending, searches, written
from gamelearn.samples.dataset import from_arrays
from gamelearn.samples.simulator import Simulator
from gamelearn.seek.goal import Goal
from gamelearn.seek.model import Model
from gamelearn.seek.rounds import Advice

POLL = 0.1  # seconds between looks at another process's work


class Campaign:
    def __init__(self, simulator: Simulator, owners: Any, baseline: Any, seed: int, replicate: int) -> None:
        self.simulator, self.settings = simulator, simulator.settings
        settings, bounds = self.settings, np.array(self.settings.box())
        self.goal = Goal(
            str(settings.seek),
            settings.players,
            bounds,
            settings.precision,
            owners,
            baseline,
            seed,
            replicate,
        )
        task = self.goal.task
        name = digest([task.owner.tolist(), task.baseline.tolist()])
        self.folder = searches(settings, simulator.folder, seed, replicate) / name
        self.end = self.folder / ending(settings)
        self.actions, self.payoffs = np.zeros((0, *bounds.shape[:2])), np.zeros((0, len(bounds)))
        self.calls, self.progress = 0, list[list[float]]()
        self._memo: list[Model] = []
        self._advice: Advice | None = None

    @property
    def advice(self) -> Advice:
        if not self._advice or len(self._advice.x) != len(self.actions):
            self._advice = Advice(self.goal.task, self.goal.inside(self.actions), self.payoffs, self._memo)
        return self._advice

    def run(self, worker: int = 0, workers: int = 1, *, loud: bool = False) -> "Campaign":
        """Ask until the answer is checked or the budget is spent. Each worker first takes its share of a round."""
        number = 0
        while (planned := self._round(number)) is not None:
            batch = np.array(planned["action"]).reshape(-1, *self.actions.shape[1:])
            self.progress += [planned["before"]] if self.calls else []
            if number:
                batch = batch[: self.settings.samples - self.calls]
                self.calls += len(batch)
            if loud and number:
                print(
                    f"Round {number}: calls {self.calls - len(batch) + 1} to {self.calls}.", file=sys.stderr
                )
            shares = np.array_split(batch, workers)
            for share in [*range(worker, workers), *range(worker)] if workers > 1 else ():
                with self._claim(1 + number * workers + share) as free:
                    if free:
                        self.simulator.payoffs(shares[share])
            self.actions = np.concatenate([self.actions, batch])
            self.payoffs = np.concatenate([self.payoffs, self.simulator.payoffs(batch)])
            self.simulator.require_answers()
            self._require_every_player()
            number += 1
        return self

    def samples(self) -> xr.Dataset:
        low, high = np.moveaxis(self.goal.bounds, -1, 0)
        return from_arrays(
            self.actions,
            self.payoffs,
            self.goal.players,
            (low, high),
            time=False,
            replicate=self.goal.replicate,
        )

    def solution(self) -> xr.Dataset:
        return self.goal.solution(
            self.advice, self.actions, np.array([*self.progress, self._standing()], float)
        )

    def _round(self, number: int) -> dict | None:
        """As it is written down, by this process if no other does it; None after the last."""
        path = self.folder / f"{number:04d}.json"
        while not self._ends_at(number):
            spent = self.calls >= self.settings.samples
            if path.exists() and not spent:
                return _read(path)
            # A process that has followed the fits so far has the least to do, so it gets a head start.
            time.sleep(0 if self._advice or number < 2 else 3 * POLL)
            with self._claim(0) as free:
                if free and (spent or not path.exists()) and not self._ends_at(number):
                    batch = self._plan() if number else self._earlier()
                    if number and not len(batch):
                        _write(self.end, number)
                    else:
                        _write(
                            path,
                            {"action": batch.tolist(), "before": self._standing() if self.calls else None},
                        )
            time.sleep(0 if free else POLL)
        return None

    def _ends_at(self, number: int) -> bool:
        return self.end.exists() and _read(self.end) == number

    def _earlier(self) -> np.ndarray:
        """Round 0 is what a fixed design has bought, and costs nothing."""
        return Answers(self.settings, self.simulator.folder, self.goal.seed, self.goal.replicate).actions()

    def _plan(self) -> np.ndarray:
        return self.goal.outside(self.advice.within(self.settings.samples - self.calls))

    def _standing(self) -> list[float]:
        advice = self.advice
        if not advice.ready:
            return [self.calls, np.nan, np.nan]
        return [self.calls, advice.regret, float(np.nansum(advice.y[advice.best]))]

    def _require_every_player(self) -> None:
        silent = np.isnan(self.payoffs).all(0)
        if len(self.payoffs) >= 3 * self.goal.task.opening and silent.any():
            raise InputError(
                f"The payoff of player {self.goal.players[silent.argmax()]!r} is NaN in all {len(self.payoffs):,} "
                "calls so far. Give it a payoff, or `bounds` and a `baseline` at which it has one."
            )

    @contextmanager
    def _claim(self, byte: int) -> Iterator[bool]:
        """Whether no other process is at this piece of work. The claim ends with its process."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("ab") as lock:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
            except (BlockingIOError, PermissionError):
                free = False
            else:
                free = True
            yield free


def _write(path: Path, value: Any) -> None:
    with written(path) as file:
        file.write(json.dumps(value).encode())


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise InputError(
            f"{path} is damaged. Restore it, or delete its folder to plan the rounds again."
        ) from None
