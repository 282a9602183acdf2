"""The search for Python users: run it against a simulator, or ask what to try next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.estimate.learn import learn
from gamelearn.model.arguments import Baseline, Bounds, FilePath, Owners, Players, Seek, Table, known_keywords
from gamelearn.model.controls import with_controls
from gamelearn.model.predict import predict
from gamelearn.model.schema import names, replicate_of, replicates
from gamelearn.samples.simulator import open_simulator
from gamelearn.samples.simulator_version import ANSWERS
from gamelearn.samples.user_function import Function
from gamelearn.seek import graph, results
from gamelearn.seek.campaign import Campaign
from gamelearn.seek.goal import Goal
from gamelearn.seek.rounds import Advice
from gamelearn.settings.seek import TOLERANCE, NextSettings
from gamelearn.settings.simulator import BUDGET, SimulatorSettings


@known_keywords
def solve(
    function: str | Function | None = None,
    *,
    command: str | Sequence[str] | None = None,
    parameters: Mapping[str, Any] | None = None,
    players: int | Players,
    decisions: int = 1,
    bounds: Bounds = (-1.0, 1.0),
    seek: Seek = "equilibrium",
    samples: int = BUDGET,
    tolerance: float | None = None,
    conditions: Mapping[str, Any] | Sequence[Mapping[str, Any]] | Table | None = None,
    owners: Owners | None = None,
    baseline: Baseline | None = None,
    batch: int = 25,
    timeout: float | None = None,
    retries: int | None = None,
    design: Literal["space_filling", "uniform"] = "space_filling",
    files: FilePath | Sequence[FilePath] = (),
    truth: FilePath | None = None,
    folder: FilePath = ANSWERS,
    seed: int = 0,
    replicate: int = 0,
) -> xr.Dataset:
    """Search a simulator in rounds, until the answer is checked or `samples` calls are spent.

    Parameters
    ----------
    function
        `file.py:name` of a function from actions (batch, player, decision) to (batch, player). The function
        itself will also do, but then its answers are not kept.
    command
        Or a program that reads one file and writes another: `./model {actions} {payoffs}`.
    parameters
        Keyword arguments of the function, or values of `{name}` in the command.
    players
        Their names in the function's order, or their number.
    decisions
        Numbers in an action.
    bounds
        `(low, high)`, a pair for each player or each decision, or `{player: (low, high)}`.
    seek
        What to find: an `equilibrium`, where no owner gains by moving alone; the `team_optimum`, which has
        the greatest total payoff; or the `graph` of who affects whom.
    samples
        The most joint actions to ask, over all rounds, checks and conditions.
    tolerance
        The worst regret at which the search ends, as a share of the range that the own action spans in the
        payoff; for the team optimum, the gain still expected as a share of the gain so far; for the graph,
        the share of players whose neighbours may be unsettled. By default 0.0001.
    conditions
        Further keywords, under each set of which the answer is sought: `name: [values]` for every
        combination, or a table with a row for each and perhaps a `weight`.
    owners
        `{owner: players}`, or a table of `player, owner`. An owner sets its players' actions for their summed
        payoff, and a player that is not listed owns itself.
    baseline
        What is played today: a number, `{player: action}`, or a table. It is the first call, and the team's
        gain is measured from it. By default it is the middle of the bounds.
    batch
        Joint actions in one call of a function, and the fewest in a job.
    timeout
        Seconds for one joint action, after which its call is ended and has failed.
    retries
        How often a failed joint action is tried again before it counts as missing.
    design
        How joint actions are chosen. A search starts from the answers to this fixed design, if there are any.
    files
        Other files or folders that the answers depend on.
    truth
        A known graph to score against: a table of `source, target`, and perhaps `share`. Only the pipeline
        reads it. In Python, pass it to `score`.
    folder
        Where the answers of a file or a `command` are kept, so that none is asked twice. The pipeline looks
        there too.
    seed, replicate
        Together they name the random choices.

    Returns
    -------
    Dataset
        The `action` found, with each player's `payoff` and `regret` there; whether it has `converged`, and a
        `verdict` in words; the number of `calls`, and every answer. For the `graph`, an estimate takes the
        place of the point.

    Examples
    --------
    >>> import gamelearn
    >>> import numpy as np
    >>> def payoffs(actions):  # each wants to play 0.2 more than half of its neighbour's action
    ...     x = actions[:, :, 0]
    ...     return -((x - 0.2 - np.roll(x, 1, axis=1) / 2) ** 2)
    >>> found = gamelearn.solve(payoffs, players=3, bounds=(0, 1))
    >>> found["converged"].item(), found["action"].values.round(1).ravel().tolist()
    (True, [0.4, 0.4, 0.4])
    """
    settings = SimulatorSettings.among(locals()) | {"seek": seek or ""}
    with open_simulator(function, settings, folder, seed, replicate) as simulator:
        return Campaign(simulator, owners, baseline, seed, replicate).run().solution()


def suggest(
    samples: xr.Dataset,
    *,
    seek: Seek = "equilibrium",
    batch: int | None = None,
    tolerance: float = TOLERANCE,
    owners: Owners | None = None,
    baseline: Baseline | None = None,
    seed: int = 0,
) -> xr.DataArray:
    """Choose the joint actions that are most worth trying next, for a search that you run by hand.

    Parameters
    ----------
    samples
        All answers so far, from `from_arrays` or `read_table`. The suggestions stay within their bounds.
    batch
        Joint actions to try next; by default one round of the search.
    seek, tolerance, owners, baseline, seed
        As for `solve`.

    Returns
    -------
    DataArray
        Joint actions (sample, player, decision). The attribute `best` says which of the samples is best,
        `verdict` how good it is, and `converged` whether it has passed the check.

    Examples
    --------
    >>> import gamelearn
    >>> import numpy as np
    >>> tried = np.random.default_rng(0).uniform(0, 1, (15, 3))
    >>> payoffs = -((tried - 0.2 - np.roll(tried, 1, axis=1) / 2) ** 2)
    >>> gamelearn.suggest(gamelearn.from_arrays(tried, payoffs, bounds=(0, 1)), batch=5).shape
    (5, 3, 1)
    """
    chosen = NextSettings.parse({"seek": seek, "batch": batch, "tolerance": tolerance})
    one, *more = replicates(samples)
    if more:
        raise InputError(
            "The samples have several replicates. Choose one, as in `samples.sel(replicate=[0])`."
        )
    actions, payoffs, bounds = (one[name].values[0].astype(float) for name in ("action", "payoff", "bounds"))
    if "control" in one or "player_control" in one:
        payoffs -= _by_controls(one)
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


def _by_controls(samples: xr.Dataset) -> np.ndarray:
    """(sample, player): what the controls add to each payoff, as against their means."""
    estimate = learn(samples)
    plain = predict(estimate, samples["action"]).values[0]
    return np.nan_to_num(
        with_controls(estimate.squeeze("replicate"), samples.squeeze("replicate"), plain) - plain
    )
