"""Points of play as the values of a dataset, and in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.model.schema import build, replicate_of
from gamelearn.play.problem import CONSTANT, HELD, INDIFFERENT, PLAYS, UNKNOWN, Problem
from gamelearn.play.search import Point
from gamelearn.play.variables import VARIABLES

_ASIDE = {
    HELD: "held",
    UNKNOWN: "kept mid-range and left out of totals, as the payoff is unknown",
    INDIFFERENT: "kept mid-range, as the own action does not move the payoff",
    CONSTANT: "never seen to move",
}


def dataset(
    source: xr.Dataset, values: Mapping[str, Any], coords: Mapping[str, Any] | None = None
) -> xr.Dataset:
    """One replicate's results, labelled like the game or estimate `source`."""
    labels = {dim: source[dim].values for dim in ("player", "decision")} | dict(coords or {})
    return build(VARIABLES, values, labels, replicate=replicate_of(source))


def point_values(problem: Problem, points: Sequence[Point]) -> dict[str, np.ndarray]:
    payoff = np.array([one.payoff for one in points])
    return {
        "action": np.array([problem.actions(one.t) for one in points]),
        "payoff": payoff,
        "regret": np.array([one.regret for one in points]),
        "total": total(problem, payoff),
    }


def total(problem: Problem, payoff: np.ndarray) -> np.ndarray:
    """Of (..., player), over the players whose payoff the problem knows."""
    return payoff[..., problem.known].sum(axis=-1) + (0.0 if problem.known.any() else np.nan)


def equilibrium_values(problem: Problem, points: Sequence[Point]) -> dict[str, Any]:
    flags = {
        name: [getattr(one, name) for one in points] for name in ("is_equilibrium", "stable", "isolated")
    }
    return (
        point_values(problem, points) | flags | {"role": problem.roles, "verdict": verdict(problem, points)}
    )


def verdict(problem: Problem, points: Sequence[Point]) -> str:
    if not problem.known.any():
        return "Cannot tell where play settles: no player's payoff is known."
    first, stable = points[0], sum(one.stable for one in points)
    if PLAYS not in problem.roles:
        found = "No player has a choice that matters to it, so any joint action is an equilibrium."
    elif not first.is_equilibrium:
        name = problem.game.players[np.nanargmax(first.regret)]
        found = (
            f"Found no pure equilibrium. At the point of least regret found, player {name} would gain "
            f"the most by moving alone: {first.worst:.3g}."
        )
    elif len(points) > 1:
        found = f"Found {len(points)} pure equilibria, {stable} of them stable."
    else:
        found = f"Found one pure equilibrium, which is {'stable' if stable else 'not stable'}."
    if not all(one.isolated for one in points):
        found += " Some form a continuum, which is listed once, by the worst of its points found."
    for role, meaning in _ASIDE.items():
        if count := np.sum(problem.roles == role):
            found += f" {count:,} {'player is' if count == 1 else 'players are'} {meaning}."
    return found
