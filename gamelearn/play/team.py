"""The joint action at which each owner's summed payoff is greatest.

With one owner it is the team optimum. Where owners deviate unilaterally, it is every owner's best response.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gamelearn.model.parallel import parallel_map
from gamelearn.model.streams import stream
from gamelearn.play.best_responses import ROUGH, BestResponses, Dynamics
from gamelearn.play.newton import newton
from gamelearn.play.space import TIE

COOLING = np.linspace(0.5, 0.02, 20)  # shocks to the fields, as shares of their size


def optimum(
    responses: BestResponses, starts: int, seed: int = 0, near: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """The best of annealed searches, crossed part by part. It is no worse than any point in `near`."""

    def explore(k: int) -> np.ndarray:
        if k < len(near):
            return coordinate_ascent(responses, near[k])
        rng = stream(seed, "team", k - len(near))
        dynamics = Dynamics(responses, responses.random(rng))
        size = responses.scale[:, None] / np.sqrt(responses.basis.size - 1)
        for temperature in COOLING * rng.uniform(0.3, 1.5):
            dynamics.shocks = temperature * size * rng.standard_normal(responses.objectives.own.shape)
            dynamics.sweep(precision=100 * ROUGH)
        return coordinate_ascent(responses, dynamics.t)

    found = parallel_map(explore, range(len(near) + starts), "team optimum")
    best, *others = sorted(found, key=lambda t: -totals(responses, t).sum())
    for other in others:
        best = _crossover(responses, _better(responses, best, other), other)
    best = coordinate_ascent(responses, best, 1e-7)
    polished = newton(responses, best)
    return best if polished is None else _better(responses, polished, best)


def totals(responses: BestResponses, t: np.ndarray) -> np.ndarray:
    """Of each owner."""
    objectives = responses.objectives
    payoffs = objectives.payoffs(responses.terms(t))
    return np.bincount(
        objectives.owner, np.exp(payoffs) * objectives.known if objectives.reweighted else payoffs
    )


def gains(responses: BestResponses, t: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """For each player, what its owner gains by the move, on the scale on which payoffs were fitted."""
    before, after = (totals(responses, each)[responses.objectives.owner] for each in (t, moved))
    gain = np.where(after - before > TIE * np.abs(before), after - before, 0.0)
    return np.log1p(gain / np.maximum(before, 1e-300)) if responses.objectives.reweighted else gain


def coordinate_ascent(responses: BestResponses, t: np.ndarray, precision: float = ROUGH) -> np.ndarray:
    """Let each player in turn do what is best for its owner."""
    dynamics = Dynamics(responses, t := responses.project(t))
    if (
        not dynamics.settle(40, precision=precision) and responses.objectives.sums
    ):  # a sweep sees them to second order
        dynamics.settle(20, 0.3, precision)
    return _better(responses, dynamics.t, t)


def _better(responses: BestResponses, t: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each owner, `t` unless `other` is better."""
    now = totals(responses, t)
    return np.where(
        (totals(responses, other) > now + 1e-13 * np.abs(now))[responses.objectives.owner, None], other, t
    )


def _crossover(responses: BestResponses, t: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Take from `other` each linked group of differing players in which it does better."""
    if not (differs := np.abs(other - t).max(axis=1) > 0.03).any():
        return t
    other = np.where(differs[:, None], other, t)
    # A sum over pairs is quadratic in the terms, so there the trapezoid rule is exact.
    gain = np.sum(
        (responses.terms(other) - responses.terms(t)) * (responses.fields(t) + responses.fields(other)),
        axis=1,
    )
    ends = np.array([responses.objectives.player, responses.objectives.links.other])
    ends = ends[:, np.r_[differs, np.zeros_like(differs)][ends].all(axis=0)]
    group = connected_components(sparse.coo_array((np.ones(ends.shape[1]), ends), shape=(len(t),) * 2))[1]
    taken = differs & (np.bincount(group, gain)[group] > 0)
    return (
        _better(responses, t, coordinate_ascent(responses, np.where(taken[:, None], other, t)))
        if taken.any()
        else t
    )
