"""What is sought, and the answers so far. Within this package, actions are rows in the unit box."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gamelearn.model.streams import stream
from gamelearn.seek import constants as c


@dataclass(frozen=True)
class Task:
    owner: np.ndarray  # (player,): numbers from 0 without gaps. The team optimum has one owner.
    decisions: int
    limits: np.ndarray  # (coordinate, 2): 0 and 1, or the same value twice for a decision that is fixed
    baseline: np.ndarray  # (coordinate,)
    team: bool
    tolerance: float
    seed: tuple[int, int]  # and replicate

    @cached_property
    def opening(self) -> int:
        """The calls of the first round. Telling a few neighbours from all others takes a logarithm."""
        return max(12, round((c.TEAM_OPENING if self.team else c.OPENING) * np.log2(len(self.baseline))))

    @cached_property
    def near(self) -> float:
        """How far the others may be from a point, weighted by influence, while a player tries to leave it."""
        return c.NEAR * min(1, (len(self.owner) - 1) / c.CROWD)

    @cached_property
    def levels(self) -> int:
        """How many levels of each decision a check tries, evenly from bound to bound."""
        return int(np.clip(c.TRIAL_ROWS // (2 * len(self.baseline) - len(self.owner)), *c.TRIALS))

    def batch(self, calls: int) -> int:
        """The calls of a later round."""
        share = c.GROWTH * min(1 + calls / c.MOST_ROWS, 2)
        return max(self.opening // 4, round(share * (calls - 2 * self.opening)))

    def repeatable(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The call that is asked twice, to show the noise: the baseline, or if that fails, the first that does not."""
        near, answered = np.abs(x - self.baseline).max(1) < c.RADIUS[0], np.isfinite(y).any(1)
        return (
            x[answered.argmax()]
            if answered.any() and near.any() and not answered[near].any()
            else self.baseline
        )

    def repeated(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """(player,): how far the repetition differs, or NaN without one."""
        twice = y[np.abs(x - self.repeatable(x, y)).max(1) < 2 * c.REPEAT]
        return np.ptp(twice, axis=0) if len(twice) > 1 else np.full(y.shape[1], np.nan)

    def random(self, *names: object) -> np.random.Generator:
        return stream(*self.seed, "seek", *names)

    def by_player(self, x: np.ndarray) -> np.ndarray:
        """From (row, coordinate) to (player, row, decision)."""
        return x.reshape(-1, len(self.owner), self.decisions).swapaxes(0, 1).copy()

    def by_owner(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owner, values)


def scatter(rng: np.random.Generator, count: int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A Latin hypercube with more points near its faces, which suits polynomials."""
    cells = rng.permuted(np.tile(np.arange(count)[:, None], len(low)), axis=0)
    return low + (high - low) * (1 - np.cos(np.pi * (cells + rng.random(cells.shape)) / max(count, 1))) / 2
