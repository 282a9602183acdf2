"""Equilibria, the team optimum and regrets of a learned or true game."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.predict import over_actions
from gamelearn.model.schema import join, replicates
from gamelearn.play import results, search
from gamelearn.play.problem import Problem
from gamelearn.play.team import optimum
from gamelearn.settings.play import SearchSettings


def equilibria(
    estimate: xr.Dataset,
    *,
    owners: Any = None,
    hold: Mapping[Any, Any] | None = None,
    starts: int | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """The distinct pure equilibria found from many starts, lowest regret first.

    Where none is found, the one entry is the point of least regret, and `is_equilibrium` is false. `hold`
    fixes some players' actions and solves for the rest.

    >>> equilibria(estimate, hold={"p03": 0.5})["verdict"].item()
    """
    starts = SearchSettings.parse({"starts": starts}).starts
    parts = [
        results.dataset(one, results.equilibrium_values(problem, search.find(problem, starts, seed)))
        for one, problem in _problems(estimate, hold, owners)
    ]
    return join(parts, "replicate")


def team_optimum(
    estimate: xr.Dataset, *, hold: Mapping[Any, Any] | None = None, starts: int | None = None, seed: int = 0
) -> xr.Dataset:
    """The joint action of greatest total payoff found: its `action`, `payoff`, `regret` and `total`.

    >>> predict(estimate, team_optimum(estimate))
    """
    starts, parts = SearchSettings.parse({"starts": starts}).starts, []
    for one, problem in _problems(estimate, hold):
        best = search.point(problem, optimum(problem.team, starts or problem.team.starts, seed))
        values = {name: value[0] for name, value in results.point_values(problem, [best]).items()}
        found = results.dataset(one, {f"team_{name}": value for name, value in values.items()})
        parts.append(found.rename({f"team_{name}": name for name in values}))
    return join(parts, "replicate")


def regret(game: xr.Dataset, actions: Any, *, owners: Any = None) -> xr.DataArray:
    """What each player would gain by its best response, over `sample` and `player`.

    It takes actions as `predict` does, the result of `equilibria` included, and lays its result out likewise.

    >>> regret(game, equilibria(estimate)).max("player")
    """
    return over_actions(
        game, actions, partial(regrets, owners=owners), "regret", "gain from the best move alone"
    )


def regrets(game: xr.Dataset, actions: np.ndarray, owners: Any = None) -> np.ndarray:
    """Of one replicate, at joint actions (sample, player, decision); NaN throughout at an incomplete one."""
    problem, result = Problem.from_dataset(game, owners), np.full(actions.shape[:2], np.nan)
    for sample in np.flatnonzero(~np.isnan(actions).any(axis=(1, 2))):
        result[sample] = problem.regrets(problem.unit(actions[sample]))
    return result


def _problems(
    estimate: xr.Dataset, hold: Mapping[Any, Any] | None, owners: Any = None
) -> Iterator[tuple[xr.Dataset, Problem]]:
    if not isinstance(estimate, xr.Dataset):
        raise InputError("Expected a game or an estimate, as `learn` returns it.")
    for one in replicates(estimate):
        yield one, Problem.from_dataset(one, owners).holding(hold)
