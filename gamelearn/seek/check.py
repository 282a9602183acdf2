"""What is still in doubt at a call, and the trials that would settle it."""

from dataclasses import dataclass, replace

import numpy as np

from gamelearn.seek import constants as c
from gamelearn.seek import kernels, trials
from gamelearn.seek.deviations import Deviations
from gamelearn.seek.model import Model
from gamelearn.seek.search import slack
from gamelearn.seek.task import Task, scatter


@dataclass(frozen=True)
class Regret:
    """By owner, in the payoffs' units."""

    gain: np.ndarray
    unit: np.ndarray  # what `tolerance` is a share of
    slack: np.ndarray

    @property
    def share(self) -> np.ndarray:
        return (self.gain - self.slack).clip(0) / np.maximum(self.unit, self.slack)

    @property
    def faint(self) -> np.ndarray:
        """Whether the own actions do too little to the payoff for a model to measure the regret."""
        return self.unit * c.SETTLED < self.slack

    @property
    def worst(self) -> float:
        return float(self.share.max())


@dataclass(frozen=True)
class Check:
    call: int
    regret: Regret
    likely: Regret  # allowing for the error of the mean, which has no regret at its own peak
    bound: Regret
    untried: np.ndarray  # (player,): how many levels of its range
    distance: np.ndarray  # (player,): of its most doubtful small deviation, or 0 if it has none
    rows: np.ndarray  # joint actions that try those levels, and the doubtful deviations that lie far
    cornered: bool  # an owner stands at failures that only several of its decisions together could skirt
    drowned: np.ndarray  # (player,): its action counts, but the others' effects hide by how much
    passed: bool


def expected_regret(task: Task, model: Model, x: np.ndarray) -> Regret:
    """By the surrogates' mean."""
    _, gain, span = kernels.respond(
        model.means, x, task.owner, model.region.open_to(x), c.SWEEPS, c.GRID, True
    )
    if task.team:
        base, here, best = kernels.payoffs(model.means, np.array([task.baseline, x, model.point])).sum(1)
        # A baseline that is hard to beat must not make every gain a large share.
        gain, span = np.maximum(gain, best - here), np.maximum(here - base, c.FAINT * span)
    return Regret(gain, span, slack(task, model.means))


def check(at: Deviations, *, noisy: bool) -> Check:
    task, owner = at.task, at.task.owner
    regret = expected_regret(task, at.model, at.point)
    cares = regret.unit[owner] > 0
    np.maximum.at(regret.gain, owner, at.paid() * cares)
    upper = at.upper(noisy=noisy) * cares[:, None, None]
    most = upper.max(2).clip(0).sum(1)
    # A smooth payoff's regret grows with the square of the error.
    likely = replace(regret, gain=regret.gain + (task.by_owner(most) - regret.gain).clip(0) / c.SIGMAS**2)
    most = np.maximum(most, at.hidden_tip() * cares) if noisy else most
    bound = replace(regret, gain=np.maximum(regret.gain, task.by_owner(most)))

    # What an owner may gain is split evenly among its decisions.
    allowed = (task.tolerance * regret.unit / np.bincount(owner) / task.decisions)[owner, None]
    upper, size = upper.reshape(len(owner), -1), np.abs(at.probes - at.own).max(2)

    def doubts(share: float) -> np.ndarray:
        return upper * ((bound.share > share * task.tolerance)[owner, None] & (upper > share * allowed))

    small = doubts(c.MARGIN) * (size <= c.FAR)
    distance = size[np.arange(len(owner)), small.argmax(1)] * small.any(1)
    rows, untried = trials.across_ranges(at, doubts(1) * (size > c.FAR))
    due, drowned = _indifference(at, regret.faint[owner] & (not noisy and not task.team))
    rows, untried = np.vstack([rows, trials.each_alone(at, due)]), untried + due

    cornered = len(at.point) > len(regret.gain) and at.model.region.leans(at.point)
    passed = bound.worst <= task.tolerance and not untried.any() and not cornered
    return Check(at.call, regret, likely, bound, untried, distance, rows, cornered, drowned, passed)


def _indifference(at: Deviations, faint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A player that seems indifferent everywhere has to show it, by a move that leaves the payoff as it is.

    Returns who has yet to try that, and whose payoff did change when it moved alone.
    """
    task, (low, high), size = at.task, at.limits, np.abs(at.steps).max(2)
    moving, unproven = size > c.FAR, faint & (high > low).any((1, 2))
    if unproven.any():
        totals = np.array([task.by_owner(row) for row in at.y]).T[task.owner]
        unproven &= ~(moving & np.isclose(totals, totals[:, [at.call]], rtol=c.JITTER, atol=0)).any(1)
        anywhere = scatter(task.random("anywhere"), 1, *task.limits.T)[0]
        unproven &= expected_regret(task, at.model, anywhere).faint[task.owner]
    drowned = unproven & (moving & (np.sum(size >= c.JITTER, axis=0) == 1)).any(1)
    return unproven & ~drowned, drowned
