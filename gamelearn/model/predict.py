"""Payoffs of a game at given actions."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.arguments import Actions, expect_datasets
from gamelearn.model.controls import with_controls
from gamelearn.model.game import Game, to_unit
from gamelearn.model.schema import logged, names, replicates
from gamelearn.model.uncertainty import Uncertainty

# By which shares of its observed range an action may lie outside it:
REACH = 0.1  # and count as at its end
FAR = 1.0  # and still get payoffs, with a warning

Data = TypeVar("Data", xr.Dataset, xr.DataArray)


def predict(estimate: xr.Dataset, actions: Actions, *, interval: bool = False) -> xr.DataArray:
    """Predict every player's payoff at joint actions of your choice.

    An action beyond the bounds counts as the nearest bound. From a tenth of the observed range beyond that
    range there is a warning, and from a whole range on the payoffs that depend on it are NaN.

    Controls are taken at their mean, unless `actions` is a samples dataset that has them. Where a table was
    read with `log`, actions and payoffs are in the table's own units; but the samples themselves (or their
    `action`) hold logarithms, and get payoffs that compare with theirs.

    Parameters
    ----------
    estimate
        A learned or true game.
    actions
        An array (sample, player[, decision]), a data frame with a column for each player, a DataArray,
        samples, or the result of `equilibria` or `team_optimum`. Labelled players are matched by name.
    interval
        Whether to add the coordinates `low` and `high`, a 90% interval of the mean payoff, and `supported`.

    Returns
    -------
    DataArray
        The payoffs over `sample` and `player`. It has the dimension `replicate` if `actions` has, or if the
        estimate has several.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> gamelearn.predict(game, [[0, 0, 0, 0], [0.5, 0, 0, 0]]).shape
    (2, 4)
    """
    expect_datasets(estimate=estimate)
    payoffs = over_actions(estimate, actions, _payoffs, "payoff", "predicted payoff")
    if "control_mean" in estimate and isinstance(actions, xr.Dataset) and "sample" in actions.dims:
        plain = payoffs.values.reshape(-1, *payoffs.shape[-2:])
        for values, one in zip(plain, replicates(estimate), strict=True):
            values[:] = with_controls(one.squeeze("replicate"), _matching(actions, one), values)
    given = actions["action"] if isinstance(actions, xr.Dataset) else actions
    in_logs = estimate.attrs.get("log_payoff") and not getattr(given, "attrs", {}).get("log_payoff")
    units = np.exp if in_logs else np.asarray
    if interval:
        margins = over_actions(estimate, actions, _margins, "margin", "").values
        ends = np.moveaxis(units(payoffs.values[..., None] + margins[..., :2]), -1, 0)
        more = {"low": ends[0], "high": ends[1], "supported": margins[..., 2] > 0}
        payoffs = payoffs.assign_coords({name: (payoffs.dims, value) for name, value in more.items()})
    return payoffs.copy(data=units(payoffs.values))


def _payoffs(estimate: xr.Dataset, actions: np.ndarray) -> np.ndarray:
    game = Game.from_dataset(estimate)
    actions, beyond = _as_fitted(estimate, game, actions)
    if (beyond > REACH).any():
        player = game.players[np.unravel_index(beyond.argmax(), beyond.shape)[1]]
        warnings.warn(
            f"{np.sum(beyond > REACH):,} action(s) lie outside the range in which the game is known, most of all one "
            f"of player {player!r}. Payoffs there are a guess or, if far outside, NaN.",
            stacklevel=4,
        )
    return game.payoffs(np.where(beyond > FAR, np.nan, actions))


def _margins(estimate: xr.Dataset, actions: np.ndarray) -> np.ndarray:
    """(sample, player, 3): what to add to each payoff for the ends of its interval, and whether it is supported."""
    if "reference_action" not in estimate:
        raise InputError(
            "interval: only an estimate has one. If release 0.1 made this one, `learn` it again."
        )
    game = Game.from_dataset(estimate)
    model, (actions, beyond) = Uncertainty(estimate, game), _as_fitted(estimate, game, actions)
    t = to_unit(np.where(beyond > REACH, np.nan, actions), game.knots)
    step, parts = max(1, 2**16 // len(game.players)), []
    for start in range(0, len(t), step):
        errors = model.errors(model.at(t[start : start + step]))
        allowed = (model.constraints.excess(model.actions(t[start : start + step])) > 0).sum(axis=1) == 0
        parts.append(np.dstack([model.margins(errors), (model.excess(errors) <= 0) & allowed]).swapaxes(0, 1))
    return np.concatenate(parts)


def _as_fitted(estimate: xr.Dataset, game: Game, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The actions on the scale of the fit, and by which share of their range they lie outside it."""
    if (logs := logged(estimate)).any():
        raw, actions = actions, np.where(logs, np.log(np.maximum(actions, 1e-300)), actions)
        low, high = game.knots[..., 0] - 1e-9, game.knots[..., -1] + 1e-9
        fitted, given = ((low <= x) & (x <= high) for x in (actions, raw))
        if np.mean((given & ~fitted)[..., logs]) > 0.5:
            raise InputError(
                "actions: these look like logarithms. Give the table's own units, or the samples."
            )
    low, high = np.moveaxis(
        estimate["action_range"].values[0] if "action_range" in estimate else game.knots[..., [0, -1]], -1, 0
    )
    if "action_range" in estimate:  # an action that never varied does not matter, so it may be missing
        actions = np.where(np.isnan(actions) & (low == high), low, actions)
    beyond = np.maximum(low - actions, actions - high) / np.where(high > low, high - low, np.nan)
    return actions, np.nan_to_num(beyond)


def _matching(given: Data, estimate: xr.Dataset) -> Data:
    """The part of `given` for one replicate's estimate."""
    if "replicate" not in given.dims:
        return given
    only = given.sizes["replicate"] == 1
    return given.isel(replicate=0) if only else given.sel(replicate=estimate["replicate"].item())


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
        values.append(function(one, _matching(given, one).transpose("sample", "player", "decision").values))
    coords = {"replicate": labels, "sample": given["sample"].values, "player": names(estimate)}
    dims = (*coords, "part")[: values[0].ndim + 1]
    result = xr.DataArray(np.stack(values), coords, dims, name, {"long_name": long_name})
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
    if (logs := logged(actions)).any():  # the samples of such a table
        actions = actions.transpose(..., "decision")
        actions = actions.copy(data=np.exp(actions.values, out=actions.values.copy(), where=logs))
    return actions
