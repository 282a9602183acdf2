"""Equilibria, the team optimum and regrets of a learned or true game."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.model.arguments import expect_datasets
from gamelearn.model.predict import over_actions
from gamelearn.model.schema import join, replicates
from gamelearn.play import results, search, support
from gamelearn.play.draws import Draws
from gamelearn.play.problem import Problem
from gamelearn.settings.play import SearchSettings


def equilibria(
    estimate: xr.Dataset,
    *,
    owners: Any = None,
    hold: Mapping[Any, Any] | None = None,
    starts: int | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """The distinct pure equilibria found from many starts: those that the samples support first.

    Where none is found, the one entry is the point of least regret, and `is_equilibrium` is false.

    Args:
        estimate: a learned or true game.
        owners: `{owner: players}`, or a table of `player, owner`. Each owner seeks its players' summed payoff.
        hold: `{player: action}` for players that stay put, while the rest settle.
        starts: starting points of the search; by default by the size of the game.
        seed: of those starts.

    >>> equilibria(estimate, owners={"north": ["p01", "p02"]}, hold={"p03": 0.5})["verdict"].item()
    """
    starts, parts = SearchSettings.parse({"starts": starts}).starts, []
    for one, problem in _problems(estimate, hold, owners):
        found = settle(problem, starts, seed)
        values = results.point_values(problem, found) | results.equilibrium_values(problem, found)
        parts.append(results.dataset(one, values))
    return join(parts, "replicate")


def team_optimum(
    estimate: xr.Dataset, *, hold: Mapping[Any, Any] | None = None, starts: int | None = None, seed: int = 0
) -> xr.Dataset:
    """The joint action of greatest total payoff found among those that the samples support.

    The arguments are those of `equilibria`.

    >>> predict(estimate, team_optimum(estimate))
    """
    starts, parts = SearchSettings.parse({"starts": starts}).starts, []
    for one, problem in _problems(estimate, hold):
        best = given(problem, support.team_optimum(problem, starts, seed))
        values = {name: value[0] for name, value in results.point_values(problem, [best]).items()}
        found = results.dataset(one, {f"team_{name}": value for name, value in values.items()})
        parts.append(found.rename({f"team_{name}": name for name in values}))
    return join(parts, "replicate")


def regret(game: xr.Dataset, actions: Any, *, owners: Any = None) -> xr.DataArray:
    """What each player, or its owner, would gain by its best response, over `sample` and `player`.

    It takes actions as `predict` does, the result of `equilibria` included, and lays its result out likewise.

    >>> regret(game, equilibria(estimate)).max("player")
    """
    expect_datasets(game=game)
    return over_actions(
        game, actions, partial(regrets, owners=owners), "regret", "gain from the best move alone"
    )


def regrets(game: xr.Dataset, actions: np.ndarray, owners: Any = None) -> np.ndarray:
    """Of one replicate, at joint actions (sample, player, decision); NaN throughout at an incomplete one."""
    problem, result = Problem.from_dataset(game, owners, uncertain=False), np.full(actions.shape[:2], np.nan)
    actions = np.where(
        problem.limits[..., 0] == problem.limits[..., 1], problem.actions(problem.typical), actions
    )
    for sample in np.flatnonzero(~np.isnan(actions).any(axis=(1, 2))):
        result[sample] = problem.regrets(problem.unit(actions[sample]))
    return result


def settle(
    problem: Problem, starts: int | None, seed: int, near: Sequence[np.ndarray] = ()
) -> list[search.Point]:
    """What `search.find` gives, judged by the samples."""
    found = search.find(problem, starts, seed, near)
    if problem.uncertainty:
        for one in found:
            one.objection = Draws(problem, problem.selfish, one.t).objection()
    return sorted(found, key=lambda one: ("", "noisy", "beyond", "far").index(one.objection))


def given(problem: Problem, t: np.ndarray) -> search.Point:
    """A point that need not be an equilibrium."""
    one = search.point(problem, t)
    one.objection = "" if support.pinned(problem, t) else "far"
    return one


def _problems(
    estimate: xr.Dataset, hold: Mapping[Any, Any] | None, owners: Any = None
) -> Iterator[tuple[xr.Dataset, Problem]]:
    expect_datasets(estimate=estimate)
    for one in replicates(estimate):
        yield one, Problem.from_dataset(one, owners).holding(hold)
