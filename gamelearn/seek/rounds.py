"""From the answers so far to the best point and the next batch."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gamelearn.seek import constants as c
from gamelearn.seek import kernels
from gamelearn.seek.check import Check, Regret, check, expected_regret
from gamelearn.seek.deviations import Deviations, along_axes
from gamelearn.seek.model import Model, fit
from gamelearn.seek.task import Task, scatter


@dataclass(frozen=True)
class Advice:
    """A pure function of the task and the answers. `memo` only saves work while answers are appended."""

    task: Task
    x: np.ndarray  # (call, coordinate)
    y: np.ndarray  # (call, player), NaN where the simulator failed
    memo: list[Model] = field(default_factory=list)
    lent: Model | None = None  # of a similar game, with its answer as its point

    @cached_property
    def ready(self) -> bool:
        """Whether there are answers enough for a model."""
        return self._enough(len(self.x))

    def _enough(self, calls: int) -> bool:
        return bool(np.isfinite(self.y[:calls]).sum(0).min() >= self.task.opening // 2)

    @cached_property
    def model(self) -> Model:
        """Fits start from each other at fixed numbers of calls, so it is no matter how calls were batched."""
        task, last = self.task, self.memo[0] if self.memo else self.lent
        calls = self._after(self.memo[0].calls) if self.memo else task.opening
        while calls <= min(len(self.x), c.MOST_ROWS):
            if self._enough(calls):
                last = fit(task, self.x[:calls], self.y[:calls], last)
                self.memo[:] = [last]
            calls = self._after(calls)
        return (
            self.memo[0]
            if self.memo and self.memo[0].calls == len(self.x)
            else fit(task, self.x, self.y, last)
        )

    def _after(self, calls: int) -> int:
        """The calls of the next fit. Those before the baseline came in no rounds, and so need few fits."""
        begun = (np.abs(self.x[: 2 * calls] - self.task.baseline).max(1) < c.RADIUS[0]).any()
        return calls + (self.task.batch(calls) if begun else calls)

    @cached_property
    def usable(self) -> np.ndarray:
        """The calls that can be the answer: those with every payoff, unless nearly all lack some."""
        missing = np.isnan(self.y).mean(1)
        few = np.quantile(missing[missing < 1], 0.25, method="lower") if (missing < 1).any() else 0
        return np.flatnonzero(missing <= few)

    @cached_property
    def _blur(self) -> float:
        """The radius below which noise hides what a move does."""
        noise, scale = np.transpose([(each.noise, each.scale) for each in self.model.beliefs])
        # What a fit takes for noise may be its own fault.
        noise[self.task.repeated(self.x, self.y) < c.STEEP * c.REPEAT * scale] = 0
        return c.NOISE_RADIUS * np.sqrt(np.mean(noise / scale))

    @property
    def noisy(self) -> bool:
        return bool(self._blur > c.RADIUS[0])

    def _ranked(self, count: int) -> list[int]:
        """Of the calls nearest to the model's point, the best first."""
        task, model, usable = self.task, self.model, self.usable
        if task.team:
            return [usable[kernels.payoffs(model.means, self.x[usable]).sum(1).argmax()]]
        apart = np.linalg.norm(self.x[usable] - model.point, axis=1)
        records = np.flatnonzero(apart <= np.minimum.accumulate(apart))[-c.CANDIDATES :]
        nearest = usable[np.union1d(apart.argsort(kind="stable")[:count], records)]

        def rank(call: int) -> float:
            """Of the calls that are good enough, the earliest that is not stale."""
            regret, enough = expected_regret(task, model, self.x[call]).worst, c.ENOUGH * task.tolerance
            return regret + enough if self._stale(call) else max(regret, enough)

        return sorted(nearest, key=rank)

    def _stale(self, call: int) -> bool:
        """Whether the call has had its chance to pass. At a kink it may be worse than the model expects."""
        return len(self.x) - call > c.PATIENCE * self.task.opening

    @cached_property
    def best(self) -> int:
        """The call that is the answer so far."""
        if self.ready:
            return self._ranked(c.CANDIDATES)[0]
        if self.task.team:
            return self.usable[np.nansum(self.y[self.usable], axis=1).argmax()]
        guess = self.lent.point if self.lent else self.task.baseline
        return self.usable[np.abs(self.x[self.usable] - guess).max(1).argmin()]

    @cached_property
    def regret(self) -> float:
        """What the model expects at the best call, in the terms of `tolerance`."""
        return expected_regret(self.task, self.model, self.x[self.best]).worst

    @cached_property
    def settled(self) -> bool:
        """Whether the best call is about as good as the model's point, and so worth a check."""
        return self.ready and self.regret <= max(self.task.tolerance, c.SETTLED, 2 * self.model.unrest)

    @cached_property
    def check(self) -> Check:
        return self._check(self.best)

    def _check(self, call: int) -> Check:
        return check(Deviations(self.task, self.model, self.x, self.y, call), noisy=self.noisy)

    @cached_property
    def finished(self) -> bool:
        """Whether more calls would tell no more."""
        return self.settled and self.check.passed

    @property
    def converged(self) -> bool:
        return self.settled and self.answer.passed and not self.answer.drowned.any()

    @cached_property
    def answer(self) -> Check:
        """The call to end with. Where none passed the check, an earlier one may be safer than the latest."""
        if self.finished or not (self.settled or len(self.task.owner) <= c.CROWD):
            return self.check
        others = [call for call in self._ranked(c.TRIAL_ROWS)[: c.CANDIDATES] if call != self.best]
        checks = list(map(self._check, others))
        return min([self.check, *checks], key=lambda each: (not each.passed, each.likely.worst))

    @property
    def expected(self) -> Regret:
        return self.answer.likely if self.noisy else self.answer.regret

    def within(self, calls: int) -> np.ndarray:
        """The next batch of a run that may make so many more calls. Its last call tries the model's point."""
        return self.x[:0] if calls <= 0 or self.finished else self.batch()[: max(calls - 1, 1)]

    def batch(self, size: int | None = None) -> np.ndarray:
        """The next calls: the model's point, the trials that are due, and calls around the point."""
        task, calls = self.task, len(self.x)
        rng = task.random("batch", calls)
        if self.lent and calls < task.opening // 2:
            low, high = np.clip([self.lent.point - c.NEAR, self.lent.point + c.NEAR], *task.limits.T)
            rows = np.vstack(
                [self.lent.point, self._baseline(), scatter(rng, task.opening // 2 - calls, low, high)]
            )
            return self._new(rows)
        if calls < task.opening and not self.lent:
            return self._opening(rng, size or task.opening - calls)
        if not self.ready:
            return self._retreat(rng, size or task.batch(calls))
        first = [] if self._held else [self.model.point]
        rows = self._new(np.vstack([*first, self._trials(), self._baseline()]))
        count = max(size - len(rows) if size else self._count(len(rows)), 0)
        around = self._ladder(rng, count) if self._held else self._around(rng, count)
        batch = self._new(np.vstack([rows, self.model.region.project(around)]))
        return self._filled(rng, batch, size or 1)[:size]

    def _trials(self) -> np.ndarray:
        """Only the largest deviations at first, as they may move the point; and few where no call can pass."""
        if not self.settled:
            return self.x[:0]
        hopeful = self.model.unrest < c.SETTLED
        return self.check.rows[: 2 * self.task.opening if hopeful else self.task.batch(len(self.x)) // 2]

    @property
    def _doubts_only(self) -> bool:
        """Whether the point is found, and what is left to do is to check it."""
        return self.settled and not self.noisy and self.model.unrest < c.SETTLED

    @property
    def _held(self) -> bool:
        """Whether the best call is good enough to keep. A new one would outdate the small trials."""
        return (
            self._doubts_only and self.regret <= c.ENOUGH * self.task.tolerance and not self._stale(self.best)
        )

    def _count(self, trials: int) -> int:
        """The calls near the point that go into a round with so many others."""
        task, calls = self.task, len(self.x)
        doubted = int(np.sum(self.check.distance > 0)) if self._doubts_only else 0
        if not self._doubts_only or not (trials or doubted):
            fewest = task.batch(0) * (2 if self.noisy else 1)  # a few noisy calls change no plan
            return max(task.batch(calls), fewest) - trials
        if self._held:
            return min(task.batch(calls // 2), c.RUNGS + 2 * doubted) * (doubted > 0)
        # Many trials tell much of what is near, too.
        return task.batch(calls // 2) // (1 + (trials > task.batch(0))) * (doubted > 0)

    def _around(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Calls in which everyone moves."""
        task, point = self.task, self.model.point
        if task.team and not self.settled and not self.noisy:
            # Steps that are expected to cost much are shorter, or their effects would drown those of the others.
            own = task.by_player(point)
            ends = along_axes(own, own + np.array([[-c.TRUST], [c.TRUST]])).clip(0, 1)
            gains = kernels.gains(self.model.means, point, task.owner, ends)
            loss = -gains.reshape(-1, 2).min(1).clip(max=-1e-100)
            radius = c.TRUST * np.clip(np.median(loss) / loss, *c.STRETCH)
            return scatter(rng, count, point - radius, point + radius)
        if self._doubts_only:
            radius = np.repeat(np.clip(2 * self.check.distance, c.FINE, c.FAR), task.decisions)
        else:
            step = np.sqrt(np.mean((self.x[self.usable] - point) ** 2, axis=1).min())
            radius = np.clip(max(c.STEP_SHARE * step, self._blur), *c.RADIUS)
        moves = scatter(rng, count, -radius + 0 * point, radius)
        if not self.noisy:  # effects are steepest at a bound, so those who stay there move on many scales
            moves[:, np.isin(point, [0, 1]) & (point == self.x[self.best])] *= rng.random((count, 1)) ** 3
        return point + moves

    def _ladder(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Opposite steps from the best call, of falling size, for the players whose small deviations are in doubt."""
        distance = np.repeat(self.check.distance, self.task.decisions)
        top = np.clip(2 * distance, c.RUNG * np.sqrt(self.task.tolerance), c.FAR)
        sizes = np.geomspace(top, distance.clip(c.OFFSETS[0]), -(-count // 2)) * (distance > 0)
        steps = sizes * rng.choice([-1, 1], sizes.shape) * rng.uniform(0.8, 1, sizes.shape)
        return self.x[self.best] + np.hstack([steps, -steps]).reshape(-1, len(distance))[:count]

    def _baseline(self) -> np.ndarray:
        """What is missing of the baseline and of a near repetition, allowing for actions that were rounded."""
        first = self.task.repeatable(self.x, self.y)
        pair = np.array([first, first + c.REPEAT * np.where(first < 0.5, 1, -1)])
        return pair.clip(*self.task.limits.T)[np.sum(np.abs(self.x - first).max(1) < c.RADIUS[0]) :]

    def _opening(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """The baseline; the whole box; and everyone low, middling or high together."""
        task, (low, high) = self.task, self.task.limits.T
        first = task.random("opening")
        corners = np.linspace(0, 1 - c.APART, c.TOGETHER)[:, None]
        together = corners + c.APART * scatter(first, c.TOGETHER, low, high)
        wide = scatter(first, task.opening - 2 - c.TOGETHER, low, high)
        rows = np.vstack([self._baseline(), wide, together])
        return self._filled(rng, self._new(rows.clip(low, high)), size)[:size]

    def _retreat(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """Where most calls fail: ever nearer to those that did not, or without any, all along the diagonal."""
        low, high = self.task.limits.T
        centers, share = rng.random((size, 1)), rng.random((size, 1)) ** 2
        if len(self.usable):
            centers = self.x[rng.choice(self.usable, size)]
            share[:] = min(self.task.opening / len(self.x), 1) / 2
        return (centers + share * (scatter(rng, size, low, high) - centers)).clip(low, high)

    def _filled(self, rng: np.random.Generator, rows: np.ndarray, size: int) -> np.ndarray:
        return np.vstack([rows, scatter(rng, max(size - len(rows), 0), *self.task.limits.T)])

    def _new(self, rows: np.ndarray) -> np.ndarray:
        """Those that were not asked yet, in their order."""
        _, first = np.unique(np.vstack([self.x, rows]).round(9) + 0.0, axis=0, return_index=True)
        first -= len(self.x)
        return rows[np.sort(first[first >= 0])]
