"""A search in the user's terms: named players, and actions in their own units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gamelearn.errors import InputError
from gamelearn.files.by_player import read_baseline, read_owners
from gamelearn.seek.task import Task
from gamelearn.settings import limits


@dataclass(frozen=True)
class Goal:
    seek: str
    players: list[str]
    bounds: np.ndarray  # (player, decision, 2)
    tolerance: float
    owners: Any
    baseline: Any
    seed: int
    replicate: int
    labels: Sequence[Any] = ()  # of the decisions, where they have names

    @cached_property
    def owned(self) -> tuple[np.ndarray, np.ndarray]:
        """Each player's position among the owners, and their names."""
        owned = read_owners(self.owners, self.players)
        return (0 * owned[0], np.array(["team"], object)) if self.seek == "team_optimum" else owned

    @cached_property
    def task(self) -> Task:
        (low, high), decisions = np.moveaxis(self.bounds, -1, 0), self.bounds.shape[1]
        if low.size > limits.SOUGHT:
            raise InputError(f"seek: {low.size:,} decisions in all are past the limit of {limits.SOUGHT:,}.")
        given = read_baseline(self.baseline, self.players, self.labels or range(decisions))
        for player, decision in np.argwhere((given < low) | (given > high))[:1]:
            raise InputError(
                f"baseline: {given[player, decision]:g} for player {self.players[player]!r} is outside its "
                f"bounds [{low[player, decision]:g}, {high[player, decision]:g}]."
            )
        box = np.where((high > low).reshape(-1, 1), [0.0, 1.0], 0.5)
        baseline = np.nan_to_num(self.inside(given)[0], nan=0.5)
        team = self.seek == "team_optimum"
        return Task(
            self.owned[0], decisions, box, baseline, team, self.tolerance, (self.seed, self.replicate)
        )

    def inside(self, actions: np.ndarray) -> np.ndarray:
        """From (row, player, decision) to rows in the unit box."""
        low, high = self.bounds.reshape(-1, 2).T
        shares = (actions.reshape(-1, len(low)) - low) / np.where(high > low, high - low, 1)
        return np.where(high > low, shares.clip(0, 1), 0.5)

    def outside(self, x: np.ndarray) -> np.ndarray:
        low, high = self.bounds.reshape(-1, 2).T
        return (low * (1 - x) + high * x).clip(low, high).reshape(-1, *self.bounds.shape[:2]) + 0.0
