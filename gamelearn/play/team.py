"""The joint action at which each owner's summed payoff is greatest.

With one owner it is the team optimum. In a frozen arena it is every owner's best response.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gamelearn.model.parallel import parallel_map
from gamelearn.model.streams import stream
from gamelearn.play.arena import ROUGH, Arena, Walk
from gamelearn.play.newton import newton
from gamelearn.play.space import TIE

COOLING = np.linspace(0.5, 0.02, 20)  # shocks to the fields, as shares of their size


def optimum(arena: Arena, starts: int, seed: int = 0, near: Sequence[np.ndarray] = ()) -> np.ndarray:
    """The best of annealed searches, crossed part by part. It is no worse than any point in `near`."""

    def explore(k: int) -> np.ndarray:
        if k < len(near):
            return climb(arena, near[k])
        rng = stream(seed, "team", k - len(near))
        walk, size = Walk(arena, arena.random(rng)), arena.scale[:, None] / np.sqrt(arena.basis.size - 1)
        for heat in COOLING * rng.uniform(0.3, 1.5):
            walk.shocks = heat * size * rng.standard_normal(arena.objectives.own.shape)
            walk.sweep(precision=100 * ROUGH)
        return climb(arena, walk.t)

    found = parallel_map(explore, range(len(near) + starts), "team optimum")
    best, *others = sorted(found, key=lambda t: -totals(arena, t).sum())
    for other in others:
        best = _crossed(arena, _better(arena, best, other), other)
    best = climb(arena, best, 1e-7)
    polished = newton(arena, best)
    return best if polished is None else _better(arena, polished, best)


def totals(arena: Arena, t: np.ndarray) -> np.ndarray:
    """Of each owner."""
    objectives = arena.objectives
    payoffs = objectives.payoffs(arena.terms(t))
    return np.bincount(
        objectives.owner, np.exp(payoffs) * objectives.known if objectives.reweighted else payoffs
    )


def gains(arena: Arena, t: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """For each player, what its owner gains by the move, on the scale on which payoffs were fitted."""
    before, after = (totals(arena, each)[arena.objectives.owner] for each in (t, moved))
    gain = np.where(after - before > TIE * np.abs(before), after - before, 0.0)
    return np.log1p(gain / np.maximum(before, 1e-300)) if arena.objectives.reweighted else gain


def climb(arena: Arena, t: np.ndarray, precision: float = ROUGH) -> np.ndarray:
    """Let each player in turn do what is best for its owner."""
    walk = Walk(arena, t := arena.project(t))
    if (
        not walk.settle(40, precision=precision) and arena.objectives.sums
    ):  # a sweep sees them to second order
        walk.settle(20, 0.3, precision)
    return _better(arena, walk.t, t)


def _better(arena: Arena, t: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each owner, `t` unless `other` is better."""
    now = totals(arena, t)
    return np.where(
        (totals(arena, other) > now + 1e-13 * np.abs(now))[arena.objectives.owner, None], other, t
    )


def _crossed(arena: Arena, t: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Take from `other` each linked group of differing players in which it does better."""
    if not (differs := np.abs(other - t).max(axis=1) > 0.03).any():
        return t
    other = np.where(differs[:, None], other, t)
    # A sum over pairs is quadratic in the terms, so there the trapezoid rule is exact.
    gain = np.sum((arena.terms(other) - arena.terms(t)) * (arena.fields(t) + arena.fields(other)), axis=1)
    ends = np.array([arena.objectives.player, arena.objectives.links.other])
    ends = ends[:, np.r_[differs, np.zeros_like(differs)][ends].all(axis=0)]
    group = connected_components(sparse.coo_array((np.ones(ends.shape[1]), ends), shape=(len(t),) * 2))[1]
    taken = differs & (np.bincount(group, gain)[group] > 0)
    return _better(arena, t, climb(arena, np.where(taken[:, None], other, t))) if taken.any() else t
