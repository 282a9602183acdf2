"""Where the surrogates settle. The team optimum is the equilibrium of a single owner."""

from contextlib import suppress

import numpy as np
from scipy.optimize import root
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gamelearn.seek import constants as c
from gamelearn.seek import kernels
from gamelearn.seek.failures import Region
from gamelearn.seek.task import Task, scatter


def search(
    task: Task, means: kernels.Means, feasible: Region, start: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, float]:
    """An equilibrium, near `start` if there is one, or else a point of less regret than `last`; and that regret."""
    rng = task.random("search", means.x.shape[1])
    for first in (start, *scatter(rng, c.STARTS, *task.limits.T)):
        x, unrest = _settle(task, means, feasible, first)
        if task.team:
            return _shaken(task, means, feasible, x, start, rng), 0.0
        if unrest < c.SETTLED:
            return x, unrest
    roots = [_stationary(task, means, feasible, x) for x in (last, task.limits.mean(1))]
    return _least_regret(task, means, feasible, [last, start, *roots], rng)


def _settle(task: Task, means: kernels.Means, feasible: Region, x: np.ndarray) -> tuple[np.ndarray, float]:
    """Best responses in turn, with Anderson's acceleration, which also finds equilibria that repel them."""
    limits, best, least = feasible.limits(), x, np.inf
    history: list[tuple[np.ndarray, np.ndarray]] = []
    for _ in range(c.SWEEPS):
        x = feasible.project(x)
        reply, gain, span = kernels.respond(means, x, task.owner, limits, 1, c.GRID, False)
        reply = feasible.project(reply)
        cost = -kernels.payoffs(means, reply[None]).sum() if task.team else _worst(task, means, gain, span)
        if cost < least:
            best, least = reply if task.team else x, cost
        elif task.team:
            history.clear()
        if np.abs(reply - x).max() < c.STILL:
            return (best, least) if task.team else (reply, 0.0)
        history = [*history[1 - c.MEMORY :], (reply, reply - x)]
        replies, steps = np.diff(history, axis=0).swapaxes(0, 1)
        x = reply - np.linalg.lstsq(steps.T, reply - x, rcond=1e-6)[0] @ replies
    return best, least


def _stationary(task: Task, means: kernels.Means, feasible: Region, x: np.ndarray) -> np.ndarray:
    """Newton's method on the first-order conditions, for equilibria at which best responses jump, as mixed ones do."""
    steps = c.STILL * np.vstack([np.eye(task.decisions), -np.eye(task.decisions)])
    scale, (low, high) = c.STILL * means.frame[:, [1]], feasible.limits().T

    def climb(x: np.ndarray) -> np.ndarray:
        x, given = x.clip(low, high), x
        up, down = np.hsplit(kernels.gains(means, x, task.owner, task.by_player(x) + steps), 2)
        return (x + c.NEAR * ((up - down) / scale).ravel() / 2).clip(low, high) - given

    with suppress(ValueError), np.errstate(all="ignore"):  # no step, where the slopes do not change
        x = root(climb, x, method="krylov", options={"maxiter": c.MEMORY}).x
    return feasible.project(x)


def _shaken(
    task: Task,
    means: kernels.Means,
    feasible: Region,
    x: np.ndarray,
    start: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Once the climb has stalled, push a few coordinates and let the others adapt, for optima that differ in several.

    Changes that touch no payoff in common are kept or dropped separately, as in partition crossover.
    """
    touches = csr_array(means.metric > c.FAINT * 4, dtype=float)
    total = kernels.payoffs(means, x[None]).sum()
    for _ in range(c.SHAKES if np.sqrt(np.mean((x - start) ** 2)) < c.FAR else 0):
        held = feasible.limits()
        pushed = rng.choice(len(x), 1 + len(x) // c.SHAKES, replace=False)
        held[pushed] = scatter(rng, 1, *held[pushed].T).T
        other = x
        for limits in (held, held, feasible.limits(), feasible.limits()):
            other = kernels.respond(means, other.clip(*limits.T), task.owner, limits, 1, c.GRID // 2, False)[
                0
            ]
        changed = np.flatnonzero(np.abs(other - x) > c.RADIUS[0])
        count, part = connected_components(touches[changed] @ touches[changed].T)
        for k in range(count):
            mixed = feasible.project(np.where(np.isin(np.arange(len(x)), changed[part == k]), other, x))
            if (more := kernels.payoffs(means, mixed[None]).sum()) > total:
                x, total = mixed, more
    return _settle(task, means, feasible, x)[0]


def _least_regret(
    task: Task, means: kernels.Means, feasible: Region, starts: list[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """A random search: some players go part of the way to their best response, or take a step anywhere."""
    best, towards, least = starts[0], starts[0], np.inf
    for turn in range(c.SWEEPS * (1 + c.STARTS)):
        aim = towards if rng.random() < 0.5 else rng.random(len(best))
        x = best + (aim - best) * rng.random() ** 2 * (rng.random(len(best)) < 0.5)
        x = feasible.project(starts[turn] if turn < len(starts) else x)
        reply, gain, span = kernels.respond(means, x, task.owner, feasible.open_to(x), c.STARTS, c.GRID, True)
        if (cost := _worst(task, means, gain, span)) < least:
            best, towards, least = x, reply, cost
    return best, least


def slack(task: Task, means: kernels.Means) -> np.ndarray:
    """The gain of each owner that is too small to tell from none."""
    return c.RESOLUTION * np.sqrt(task.by_owner(means.frame[:, 1] ** 2))


def _worst(task: Task, means: kernels.Means, gain: np.ndarray, span: np.ndarray) -> float:
    return float(np.max((gain - slack(task, means)).clip(0) / span.clip(1e-300)))
