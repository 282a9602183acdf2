"""Payoffs of a game at given actions."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.game import Game
from gamelearn.model.schema import names, replicates


def predict(estimate: xr.Dataset, actions: Any) -> xr.DataArray:
    """The payoffs of a learned or true game, over `sample` and `player`.

    `actions` is an array (sample, player[, decision]), a data frame with a column for each player, a
    DataArray, or a samples dataset; labelled players are matched by name. An action beyond the bounds counts
    as the nearest bound. The result has a `replicate` dimension if `actions` has, or the estimate has several.
    """
    return over_actions(estimate, actions, _payoffs, "payoff", "predicted payoff")


def _payoffs(estimate: xr.Dataset, actions: np.ndarray) -> np.ndarray:
    return Game.from_dataset(estimate).payoffs(actions)


def over_actions(
    estimate: xr.Dataset,
    actions: Any,
    function: Callable[[xr.Dataset, np.ndarray], np.ndarray],
    name: str,
    long_name: str,
) -> xr.DataArray:
    """Label what `function` makes of each replicate and its actions (sample, player, decision)."""
    given = _labelled(actions, names(estimate), estimate.sizes["decision"])
    values, labels = [], []
    for one in replicates(estimate):
        labels.append(one["replicate"].item())
        x = given
        if "replicate" in given.dims:
            x = given.isel(replicate=0) if given.sizes["replicate"] == 1 else given.sel(replicate=labels[-1])
        values.append(function(one, x.transpose("sample", "player", "decision").values))
    coords = {"replicate": labels, "sample": given["sample"].values, "player": names(estimate)}
    result = xr.DataArray(np.stack(values), coords, tuple(coords), name, {"long_name": long_name})
    return result if "replicate" in given.dims or len(labels) > 1 else result.squeeze("replicate", drop=True)


def _labelled(actions: Any, players: np.ndarray, decisions: int) -> xr.DataArray:
    if isinstance(actions, xr.Dataset):
        actions = actions["action"]
    elif hasattr(actions, "columns"):
        actions = xr.DataArray(actions.rename(columns=str), dims=("sample", "player"))
    elif not isinstance(actions, xr.DataArray):
        array = np.asarray(actions, float)
        if array.ndim == 1 or (decisions > 1 and array.ndim == 2):
            array = array[None]  # one joint action
        if array.ndim not in (2, 3):
            raise InputError(f"actions: expected the shape (sample, player[, decision]), not {array.shape}.")
        actions = xr.DataArray(array, dims=("sample", "player", "decision")[: array.ndim])
    if "equilibrium" in actions.dims:
        actions = actions.rename(equilibrium="sample")
    for dim in ("sample", "decision"):
        if dim not in actions.dims:
            actions = actions.expand_dims(dim)
    if "player" in actions.coords:
        missing = sorted(set(players) - set(actions["player"].values))
        if missing:
            raise InputError(f"actions: there are none for the player {missing[0]!r}.")
        actions = actions.sel(player=players)
    if (actions.sizes.get("player"), actions.sizes["decision"]) != (len(players), decisions):
        raise InputError(
            f"actions: expected {len(players)} players with {decisions} decision(s), not {dict(actions.sizes)}."
        )
    return actions
