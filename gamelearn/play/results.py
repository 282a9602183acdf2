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
    UNKNOWN: "kept at a typical action and left out of totals, as the payoff is unknown",
    INDIFFERENT: "kept at a typical action, as the own action does not move the payoff",
    CONSTANT: "never seen to move",
}
OBJECTIONS = {
    "noisy": "the samples are too few or too noisy to pin down best responses at {point}. Take more samples",
    "misfit": "some payoffs change more abruptly with the own action than the fit can follow, as at a threshold, "
    "so the best responses may lie away from {point}. Sample a narrower range around it",
    "beyond": "{point} presses against the end of the actions that were sampled. Sample beyond it, or set "
    "`bounds` if actions end there",
    "far": "{point} lies away from the samples. Sample around it, with all players moved there together",
    "check": "the simulator contradicts the fit at {point}. Sample around it",
}


def dataset(
    source: xr.Dataset, values: Mapping[str, Any], coords: Mapping[str, Any] | None = None
) -> xr.Dataset:
    """One replicate's results, labelled like the game or estimate `source`."""
    labels = {dim: source[dim].values for dim in ("player", "decision")} | dict(coords or {})
    built = build(VARIABLES, values, labels, replicate=replicate_of(source))
    if "typical_action" in source and (lacking := np.isnan(source["typical_action"].values[0])).any():
        for name in (name for name in values if "action" in name):
            built[name].values[(..., lacking, slice(None))[: 2 + name.endswith("interval")]] = np.nan
    return built.assign({name: source[name].variable for name in {"decision_name"} & set(source)})


def point_values(problem: Problem, points: Sequence[Point]) -> dict[str, np.ndarray]:
    payoff = np.array([one.payoff for one in points])
    return {
        "action": np.array([problem.actions(one.t) for one in points]),
        "payoff": payoff,
        "regret": np.array([one.regret for one in points]),
        "total": total(problem, payoff),
    } | ({"supported": np.array([not one.objection for one in points])} if problem.judged else {})


def total(problem: Problem, payoff: np.ndarray) -> np.ndarray:
    """Of (..., player), over the players whose payoff the problem knows."""
    return payoff[..., problem.known].sum(axis=-1) + (0.0 if problem.known.any() else np.nan)


def equilibrium_values(problem: Problem, points: Sequence[Point]) -> dict[str, Any]:
    return {
        "is_equilibrium": [one.is_equilibrium for one in points],
        "stable": [one.stable and not one.objection for one in points],
        "isolated": [one.isolated for one in points],
        "role": problem.roles,
        "verdict": verdict(problem, points),
    } | ({"owner": problem.owners[problem.owner]} if len(problem.owners) < len(problem.owner) else {})


def verdict(problem: Problem, points: Sequence[Point]) -> str:
    if not problem.known.any():
        return "Cannot tell where play settles: no player's payoff is known."
    first, guesses = points[0], sum(bool(one.objection) for one in points)
    points = [one for one in points if not one.objection]
    stable = sum(one.stable for one in points)
    if first.objection and (first.is_equilibrium or first.objection != "noisy"):
        point = "the fitted equilibrium" if first.is_equilibrium else "the point of least regret"
        found = f"Cannot tell where play settles: {OBJECTIONS[first.objection].format(point=point)}."
        found += _direction(problem, first.t) if first.objection not in ("noisy", "misfit") else ""
    elif PLAYS not in problem.roles:
        found = "No player has a choice that matters to it, so any joint action is an equilibrium."
    elif not first.is_equilibrium:
        name = problem.owners[problem.owner[np.nanargmax(first.regret)]]
        found = (
            f"Found no pure equilibrium. At the point of least regret found, {name} would gain "
            f"the most by moving alone: {first.worst:.3g}."
        )
    elif len(points) > 1:
        found = f"Found {len(points)} pure equilibria, {stable} of them stable."
    else:
        found = f"Found one pure equilibrium, which is {'stable' if stable else 'not stable'}."
    if points and guesses:
        found += f" The fit has {guesses:,} more, which the samples do not support."
    if not problem.judged:
        found += " Whether the samples support this is unknown: `decide` can tell, given the samples."
    if not all(one.isolated for one in points):
        found += " Some form a continuum, which is listed once, by the worst of its points found."
    for role, meaning in _ASIDE.items():
        if count := np.sum(problem.roles == role):
            found += f" {count:,} {'player is' if count == 1 else 'players are'} {meaning}."
    return found


def _direction(problem: Problem, t: np.ndarray) -> str:
    """How the point differs from the typical sample."""
    shift = (t - problem.typical) * (problem.roles == PLAYS)[:, None]
    ways = [
        f"{word} for {count:,}"
        for word, sign in (("higher", 1), ("lower", -1))
        if (count := np.sum((sign * shift > 0.05).any(axis=1)))
    ]
    if not ways:
        return ""
    at = np.unravel_index(np.abs(shift).argmax(), shift.shape)
    return (
        f" Actions there seem {' and '.join(ways)} of {len(t):,} players than is typical, most of all for "
        f"{problem.game.players[at[0]]} ({problem.actions(t)[at]:.3g} against {problem.actions(problem.typical)[at]:.3g})."
    )
