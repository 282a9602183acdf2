"""Equilibria, the team optimum and regrets of a learned or true game."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.model.arguments import Actions, Hold, Owners, expect_datasets
from gamelearn.model.predict import over_actions
from gamelearn.model.schema import join, replicates
from gamelearn.play import results, search, support
from gamelearn.play.draws import Draws
from gamelearn.play.problem import Problem
from gamelearn.settings.play import SearchSettings


def equilibria(
    estimate: xr.Dataset,
    *,
    owners: Owners | None = None,
    hold: Hold | None = None,
    starts: int | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """Find where play settles: the pure Nash equilibria, at which nobody gains by moving alone.

    Parameters
    ----------
    estimate
        A learned or true game.
    owners
        `{owner: players}`, or a table of `player, owner`. An owner sets its players' actions for their summed
        payoff, and a player that is not listed owns itself.
    hold
        `{player: action}` for players that stay put while the rest settle.
    starts
        Starting points of the search; by default 2 to 48, by the size of the game.
    seed
        Names the random choice of those points.

    Returns
    -------
    Dataset
        The `action`, `payoff` and `regret` of each distinct `equilibrium` found, and a `verdict` in words.
        Those that are `supported` by the samples come first. If none is found, the one entry is the point of
        least regret, and `is_equilibrium` is false.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> found = gamelearn.equilibria(game, hold={"p3": 0.5}).isel(replicate=0, equilibrium=0)
    >>> found["is_equilibrium"].item(), found["action"].sel(player="p3").item()
    (True, 0.5)
    """
    starts, parts = SearchSettings.parse({"starts": starts}).starts, []
    for one, problem in _problems(estimate, hold, owners):
        found = settle(problem, starts, seed)
        values = results.point_values(problem, found) | results.equilibrium_values(problem, found)
        parts.append(results.dataset(one, values))
    return join(parts, "replicate")


def team_optimum(
    estimate: xr.Dataset, *, hold: Hold | None = None, starts: int | None = None, seed: int = 0
) -> xr.Dataset:
    """Find the joint action of greatest total payoff, among those that the samples support.

    Parameters
    ----------
    estimate, hold, starts, seed
        As for `equilibria`.

    Returns
    -------
    Dataset
        The `action`, each player's `payoff` and `regret` there, their `total`, and for an estimate whether
        the point is `supported`.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> best, settled = gamelearn.team_optimum(game), gamelearn.equilibria(game)
    >>> best["total"].item() > settled["total"].max().item()
    True
    """
    starts, parts = SearchSettings.parse({"starts": starts}).starts, []
    for one, problem in _problems(estimate, hold):
        best = given(problem, support.team_optimum(problem, starts, seed))
        values = {name: value[0] for name, value in results.point_values(problem, [best]).items()}
        found = results.dataset(one, {f"team_{name}": value for name, value in values.items()})
        parts.append(found.rename({f"team_{name}": name for name in values}))
    return join(parts, "replicate")


def regret(game: xr.Dataset, actions: Actions, *, owners: Owners | None = None) -> xr.DataArray:
    """Compute what each player would gain by its best response, if the others stayed put.

    Parameters
    ----------
    game
        A learned or true game.
    actions
        As for `predict`.
    owners
        As for `equilibria`. Each player then shows its owner's regret.

    Returns
    -------
    DataArray
        The regrets over `sample` and `player`, in the payoff's units. At an equilibrium they are all 0.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> gamelearn.regret(game, gamelearn.equilibria(game)).max().item() < 1e-6
    True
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
    return sorted(found, key=lambda one: ("", "noisy", "misfit", "beyond", "far").index(one.objection))


def given(problem: Problem, t: np.ndarray) -> search.Point:
    """A point that need not be an equilibrium."""
    one = search.point(problem, t)
    one.objection = "" if support.supported(problem, t) else "far"
    return one


def _problems(
    estimate: xr.Dataset, hold: Mapping[Any, Any] | None, owners: Any = None
) -> Iterator[tuple[xr.Dataset, Problem]]:
    expect_datasets(estimate=estimate)
    for one in replicates(estimate):
        yield one, Problem.from_dataset(one, owners).holding(hold)
