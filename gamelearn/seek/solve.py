"""The search for Python users: run it against a simulator, or ask what to try next."""

from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.schema import names, replicate_of, replicates
from gamelearn.samples.simulator import Folder, open_simulator
from gamelearn.samples.simulator_version import ANSWERS
from gamelearn.samples.user_function import Function
from gamelearn.seek import graph, results
from gamelearn.seek.campaign import Campaign
from gamelearn.seek.goal import Goal
from gamelearn.seek.rounds import Advice
from gamelearn.settings.seek import TOLERANCE, NextSettings


def solve(
    function: str | Function | None = None,
    *,
    seek: str = "equilibrium",
    owners: Any = None,
    baseline: Any = None,
    seed: int = 0,
    replicate: int = 0,
    folder: Folder = ANSWERS,
    **settings: Any,
) -> xr.Dataset:
    """Ask a simulator in rounds, until the answer is checked or `samples` calls are spent.

    Parameters
    ----------
    function : from actions (batch, player, decision) to payoffs (batch, player), or `"file.py:name"`.
    seek : "equilibrium", "team_optimum", or "graph", which returns an estimate in place of a point.
    owners : `{owner: players}`, or a table of `player, owner`. Each sets its players' actions for their sum.
    baseline : what is played today. The team's gain is measured from it; by default it is mid-range.
    seed, replicate : name the random choices.
    folder : where the answers of a file or a `command` are kept, so that none is bought twice.
    settings : those of `simulator`, such as `players`, `bounds`, `samples`, `tolerance` and `conditions`.

    Returns `action`, `payoff`, `regret`, `calls`, `converged`, a `verdict` in words, and every answer.

    >>> found = solve(profits, players=40, bounds=(1, 4), samples=300)
    """
    with open_simulator(function, settings | {"seek": seek or ""}, folder, seed, replicate) as simulator:
        return Campaign(simulator, owners, baseline, seed, replicate).run().solution()


def suggest(
    samples: xr.Dataset,
    *,
    seek: str = "equilibrium",
    batch: int | None = None,
    tolerance: float = TOLERANCE,
    owners: Any = None,
    baseline: Any = None,
    seed: int = 0,
) -> xr.DataArray:
    """The joint actions (sample, player, decision) that are most worth trying next, within the samples' bounds.

    Parameters
    ----------
    samples : all answers so far, from `from_arrays` or `read_table`.
    batch : how many joint actions; by default as many as `solve` would ask in this round.
    seek, tolerance, owners, baseline, seed : as for `solve`.

    The attribute `verdict` says how good the best sample is, `best` which one it is, and `converged`
    whether it has passed the check.

    >>> actions = suggest(from_arrays(tried, payoffs, bounds=(1, 4)), batch=20)
    """
    chosen = NextSettings.parse({"seek": seek, "batch": batch, "tolerance": tolerance})
    one, *more = replicates(samples)
    if more:
        raise InputError(
            "The samples have several replicates. Choose one, as in `samples.sel(replicate=[0])`."
        )
    actions, payoffs, bounds = (one[name].values[0].astype(float) for name in ("action", "payoff", "bounds"))
    logged = np.broadcast_to(one.attrs.get("log_action", 0), actions.shape[2]).astype(bool)
    if one.attrs.get("log_payoff"):  # owners add payoffs, not their logarithms
        payoffs = np.exp(payoffs)
    actions[..., logged], bounds[:, logged] = np.exp(actions[..., logged]), np.exp(bounds[:, logged])
    absent = np.isnan(actions).all(0)  # a decision that a player does not have
    bounds[absent], actions[:, absent] = 0, 0
    whole = np.isfinite(actions).all((1, 2))
    actions, payoffs, players = actions[whole], payoffs[whole], list(names(one))
    silent = np.isnan(payoffs).all(0)
    payoffs[:, silent & ~silent.all()] = 0  # a player without payoffs has no reason to move

    labels = one["decision"].values.tolist()
    goal = Goal(
        chosen.seek, players, bounds, chosen.tolerance, owners, baseline, seed, replicate_of(one), labels
    )
    attrs: dict[str, Any]
    if chosen.seek == "graph":
        x, attrs = graph.design(goal.task, len(whole), chosen.batch), {"verdict": ""}
    else:
        advice = Advice(goal.task, goal.inside(actions), payoffs)
        x, attrs = (
            advice.batch(chosen.batch),
            {"verdict": results.verdict(goal, advice), "converged": advice.converged},
        )
        attrs |= {"best": int(np.flatnonzero(whole)[advice.answer.call])} if advice.ready else {}
    proposed = np.where(absent, np.nan, goal.outside(x))
    coords = {
        "sample": len(whole) + np.arange(len(proposed)),
        "player": players,
        "decision": labels,
    }
    return xr.DataArray(
        proposed, coords, name="action", attrs={"long_name": "joint action to try next", **attrs}
    )
