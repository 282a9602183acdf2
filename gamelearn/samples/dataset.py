"""The samples dataset, which every source produces."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from gamelearn.errors import InputError
from gamelearn.files.order import by_time
from gamelearn.model.arguments import Bounds, Players
from gamelearn.model.schema import Variable, build
from gamelearn.samples.bounds import box_of
from gamelearn.settings import limits

VARIABLES = {
    "action": Variable(("sample", "player", "decision"), "action, NaN where missing"),
    "payoff": Variable(("sample", "player"), "observed payoff, NaN where missing"),
    "bounds": Variable(("player", "decision", "bound"), "lowest and highest possible action"),
    "decision_name": Variable(("player", "decision"), "the player's own name for the decision"),
    "control": Variable(("sample", "covariate"), "control shared by all players"),
    "player_control": Variable(("sample", "player", "player_covariate"), "control of one player"),
    "cluster": Variable(("sample",), "number of the group of samples that share shocks"),
    "time": Variable(("sample",), "rank of the sample's period among the distinct periods"),
}


def from_arrays(
    actions: ArrayLike,
    payoffs: ArrayLike,
    players: Players | None = None,
    bounds: Bounds | None = None,
    *,
    time: ArrayLike | Literal[False] | None = None,
    replicate: int = 0,
) -> xr.Dataset:
    """Make samples from arrays of actions and payoffs.

    Parameters
    ----------
    actions
        What was played, in the shape (sample, player) or (sample, player, decision). NaN is missing.
    payoffs
        What each player got, in the shape (sample, player). NaN is missing.
    players
        Their names; by default their positions, as text.
    bounds
        The possible actions: a tuple `(low, high)` whose sides are numbers or have one for each player, a
        list with a pair for each player, or `{player: (low, high)}`. By default they are the observed range.
    time
        Each sample's period, as numbers or dates, or `False` if the samples are not a series. By default the
        order of the samples is tested.
    replicate
        The label of these samples along the dimension `replicate`.

    Returns
    -------
    Dataset
        The samples, for `learn` or `suggest`.

    Examples
    --------
    >>> import gamelearn
    >>> actions, payoffs = [[0.1, 0.5], [0.4, 0.2], [0.9, 0.7]], [[1.0, 2.0], [1.5, 1.0], [0.5, 2.5]]
    >>> gamelearn.from_arrays(actions, payoffs, players=["a", "b"], bounds=(0, 1))["action"].dims
    ('replicate', 'sample', 'player', 'decision')
    """
    action, payoff = _numbers(actions, "actions"), _numbers(payoffs, "payoffs")
    action = action[..., None] if action.ndim == 2 else action
    if action.ndim != 3 or payoff.shape != action.shape[:2] or not action.size:
        raise InputError(
            "Expected actions (sample, player[, decision]) and payoffs (sample, player) that are not empty, "
            f"not the shapes {np.shape(actions)} and {payoff.shape}."
        )
    _, count, decisions = action.shape
    if count > limits.PLAYERS or decisions > limits.DECISIONS:
        raise InputError(
            f"There are {count:,} players with {decisions} decisions; the limits are {limits.PLAYERS:,} and "
            f"{limits.DECISIONS}. The axes should be (sample, player, decision)."
        )
    names = np.array([str(name) for name in (range(count) if players is None else players)], object)
    if len(names) != count or len(set(names)) != count:
        raise InputError(
            f"players: expected {count} different names, not {len(set(names))} among {len(names)}."
        )
    for what, values in (("action", action), ("payoff", payoff)):
        if np.isinf(values).any():
            sample, player = np.argwhere(np.isinf(values))[0][:2]
            raise InputError(
                f"The {what} of player {names[player]!r} in sample {sample} is infinite. "
                "Use NaN if it is missing."
            )
    arrays = {"action": action, "payoff": payoff, "bounds": box_of(bounds, action, names)}
    samples = build(VARIABLES, arrays, {"player": names, "bound": ["low", "high"]}, replicate=replicate)
    return samples if time is None else with_time(samples, time)


def with_time(samples: xr.Dataset, time: Any) -> xr.Dataset:
    """The samples with the rank of each one's period or, if `time` is False, marked as no series."""
    if time is False:
        return samples.drop_vars("time", errors="ignore").assign_attrs(order="none")
    if np.shape(time) != (samples.sizes["sample"],):
        raise InputError(
            f"time: expected False, or a period for each of the {samples.sizes['sample']:,} samples, "
            f"not the shape {np.shape(time)}."
        )
    try:
        ranks, periods = pd.factorize(pd.Series(time), sort=True)
    except TypeError:
        raise InputError("time: expected numbers or dates, all of one kind.") from None
    if (ranks < 0).any():
        raise InputError(f"time: sample {ranks.argmin()} has none. Give each sample a period.")
    if any(isinstance(period, str) for period in periods) and not getattr(periods, "ordered", False):
        try:
            ranks = np.argsort(by_time(list(map(str, periods)), strict=True))[ranks]
        except InputError as error:
            raise InputError(f"time: {error}") from None
    return samples.assign(build(VARIABLES, {"time": ranks.astype(np.int64)}).data_vars.variables)


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what}: expected an array of numbers ({error}).") from None
