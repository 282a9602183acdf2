"""The most that each player can gain by leaving one call, as far as the answers tell."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np

from gamelearn.model.parallel import parallel_map
from gamelearn.seek import constants as c
from gamelearn.seek import kernels
from gamelearn.seek.model import Model
from gamelearn.seek.surrogate import Posterior
from gamelearn.seek.task import Task

STEPS = np.r_[c.OFFSETS, np.negative(c.OFFSETS)]
# (step, point): as shares of each step, where its chords are read. The shortest stands for all below it.
BETWEEN = np.where(np.abs(STEPS)[:, None] == c.OFFSETS[0], np.linspace(1 / 8, 1, 8), 1)


@dataclass(frozen=True)
class Deviations:
    """The other calls, and some probes that need not have been asked, seen from the one at `call`."""

    task: Task
    model: Model
    x: np.ndarray
    y: np.ndarray
    call: int

    @property
    def point(self) -> np.ndarray:
        return self.x[self.call]

    @cached_property
    def own(self) -> np.ndarray:
        """(player, 1, decision)"""
        return self.task.by_player(self.point)

    @cached_property
    def limits(self) -> list[np.ndarray]:
        """The lowest and the highest action that is open to each player."""
        return [self.task.by_player(side) for side in self.model.region.open_to(self.point).T]

    @cached_property
    def steps(self) -> np.ndarray:
        """(player, call, decision): how the player moved."""
        return self.task.by_player(self.x - self.point)

    @cached_property
    def off(self) -> np.ndarray:
        """(player, call): how far the others moved, weighted by their influence."""
        return (np.abs(self.x - self.point) @ self.model.influence).T

    @cached_property
    def failed(self) -> np.ndarray:
        return np.isnan(self.y).T

    @cached_property
    def probes(self) -> np.ndarray:
        """(player, probe, decision): for each decision in turn, the small `STEPS` and then a grid.

        The grid holds the levels of the trials, so one that came close to paying is tried again, with more care.
        """
        gaps = self.task.levels - 1
        grid = np.linspace(0, 1, 1 + gaps * ceil((c.GRID - 1) / gaps))[:, None] + 0 * self.own
        return along_axes(self.own, np.hstack([self.own + STEPS[:, None], grid])).clip(*self.limits)

    def gains(self, actions: np.ndarray) -> np.ndarray:
        """(player, level): what the surrogates expect of `actions` (player, level, decision)."""
        return kernels.gains(self.model.means, self.point, self.task.owner, actions)

    def paid(self) -> np.ndarray:
        """The best trial of each player. The surrogates pass through it, less what the others did to it."""
        return np.max(self.gains(self.own + self.steps) * ((self.off <= self.task.near) & ~self.failed), 1)

    def upper(self, *, noisy: bool) -> np.ndarray:
        """(player, decision, probe): a bound on the gain.

        The kernels round a kink off, so the gains that they expect of small steps miss its tip.
        """
        shape = len(self.own), self.task.decisions, -1
        upper = self.gains(self.probes).reshape(shape)
        small = upper[..., : len(STEPS)]
        if not noisy:
            np.maximum(small, self._tips(), out=small)
        upper += c.SIGMAS * self._spread().reshape(shape)
        # Payoffs are taken to be concave nearby, so a sure loss clears the larger small steps on its side.
        for side in np.split(small, 2, axis=2):
            side[np.logical_or.accumulate(side < 0, axis=2)] = 0
        return upper

    @cached_property
    def _small(self) -> np.ndarray:
        """(player, decision, step): the small steps, as far as they are open."""
        return (self.own + STEPS[:, None]).clip(*self.limits).swapaxes(1, 2) - self.own.swapaxes(1, 2)

    def _jump(self, which: list[int]) -> np.ndarray:
        """(player, decision): the loss for each unit of a short step, beyond what a parabola would lose.

        A kink moves with the others, so a call misplaces its tip by this times how far they were off.
        """
        spans = np.take(c.OFFSETS, which)
        expected = self.gains(self.probes).reshape(*self._small.shape[:2], -1)[..., : len(STEPS)]
        losses = -np.mean(np.split(expected, 2, axis=2), axis=0)[..., which] / spans
        inside = np.isclose(self._small, STEPS)[..., which[1] :: len(c.OFFSETS)].all(2)
        return (losses[..., 0] - losses[..., 1] * spans[0] / spans[1]).clip(0) * inside

    def _tips(self) -> np.ndarray:
        """The most that a concave payoff through the calls nearby can gain by each small step."""
        own, steps, sizes, jump = self.own, self.steps, np.abs(self.steps).sum(2), self._jump(c.KINK)
        off = np.where(self.failed, np.inf, self.off)
        missed = np.nan_to_num(self.y - kernels.payoffs(self.model.means, self.x)).T
        gains = self.gains(along_axes(own, own + steps)).reshape(*jump.shape, -1)
        gains += (missed - missed[:, [self.call]])[:, None]
        nearest = np.argsort(off + sizes, kind="stable")[:, : c.WITNESSES]
        misfit = np.ptp(np.take_along_axis(missed, nearest, 1), axis=1) / 2
        tips = np.zeros_like(self._small)
        for i, d in np.ndindex(jump.shape):
            step, at = steps[i, :, d], self._small[i, d]
            aside = off[i] + (sizes[i] - np.abs(step)) * c.LEADING
            calls = _witnesses(step, aside, self.call)
            height, shift = _chords(step[calls], gains[i, d, calls], aside[calls], at[:, None] * BETWEEN)
            tips[i, d] = (np.max(height + jump[i, d] * shift, axis=1) + misfit[i]) * (at != 0)
        return tips

    def hidden_tip(self) -> np.ndarray:
        """(player,): the tip of a kink that noise can hide.

        A concave payoff gains no more by a step than it loses by the opposite one. So this weighs the worst loss among
        the nearest calls against the error of a difference between their halves, as in the choice of a bandwidth.
        """
        nearest = np.where(self.failed, np.inf, np.abs(self.steps).sum(2)).argsort(kind="stable")
        losses = np.take_along_axis(-self.gains(self.own + self.steps), nearest, 1)
        count, noise = 1 + np.arange(len(self.x)), [[belief.noise] for belief in self.model.beliefs]
        least = np.min(
            np.maximum.accumulate(losses, axis=1) + c.SIGMAS * np.divide(noise, np.sqrt(count / 4)), axis=1
        )
        return least + self._jump(c.NOISY_KINK).sum(1) * np.median(self.off, axis=1)

    def _spread(self) -> np.ndarray:
        """(player, probe): the standard deviation of the owner's gain, through the payoffs that it touches most."""
        model, owner, probes = self.model, self.task.owner, self.probes
        players, count, decisions = probes.shape

        def variances(i: int) -> tuple[np.ndarray, np.ndarray]:
            movers = np.unique(np.flatnonzero(model.means.metric[:, i]) // decisions)
            movers = movers[owner[movers] == owner[i]]
            moved = np.tile(self.own[:, 0], (len(movers), count, 1, 1))
            moved[np.arange(len(movers)), :, movers] = probes[movers]
            x = np.vstack([model.rows.x, self.point, moved.reshape(-1, len(self.point))])
            y = np.r_[model.y[:, i], np.full(len(x) - len(model.y), np.nan)]
            posterior = Posterior(model.fitted[i], replace(model.rows, x=x), y)
            return movers, posterior.change_variance(len(model.y)).reshape(len(movers), count)

        total = np.zeros((players, count))
        for movers, variance in parallel_map(variances, range(players), "Checking"):
            total[movers] += variance
        return np.sqrt(total)


def along_axes(own: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each decision in turn takes its `values` (player, level, decision), while the others stay at `own`."""
    return np.hstack([np.where(axis, values, own) for axis in np.eye(own.shape[2])])


def _witnesses(step: np.ndarray, aside: np.ndarray, call: int) -> np.ndarray:
    """The cleanest call for each doubling of the step, in order. A chord between close ones would magnify errors."""
    calls = np.r_[call, np.flatnonzero(np.abs(step) > c.LEADING * aside)]
    calls = calls[np.argsort(aside[calls], kind="stable")]
    octave = np.sign(step[calls]) * np.ceil(np.log2(1 + np.abs(step[calls]) / c.REPEAT))
    return calls[np.unique(octave, return_index=True)[1]]


def _chords(
    step: np.ndarray, gain: np.ndarray, aside: np.ndarray, at: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lower of the chords from either side, extended to `at`, as in Kelley's cutting planes; and their `aside`."""
    slopes, k = np.r_[np.nan, np.diff(gain) / np.diff(step), np.nan], np.searchsorted(step, at)
    left, right = (k - 1).clip(0), k.clip(max=len(step) - 1)
    lines = (
        gain[left] + slopes[left] * (at - step[left]),
        gain[right] + slopes[right + 1] * (at - step[right]),
    )
    return np.nan_to_num(np.fmin(*lines)), (aside[left] + aside[right]) / 2
