"""What an estimate keeps of its samples, so that it can say how sure it is at any joint action."""

import numpy as np
import xarray as xr

from gamelearn.estimate.dependence import Dependence, group_sums
from gamelearn.estimate.design import Design
from gamelearn.estimate.mistyped import trusted
from gamelearn.estimate.variables import VARIABLES as ESTIMATE_VARIABLES
from gamelearn.model.controls import with_controls
from gamelearn.model.game import Game, to_unit
from gamelearn.model.schema import Variable, build
from gamelearn.model.streams import stream

ROWS, VALUES = (256, 4096), 2**19  # fewest and most samples that are kept; actions, between those limits
LEVELS, REPEATS = 12, 3  # an action has levels if it has at most so many values, played so often on average
PILE, ZERO = 0.03, 0.05  # a range has a true end where this share of samples lies, or this near to zero

_ACTION = ("player", "decision")
VARIABLES = {
    "action_range": ESTIMATE_VARIABLES["action_range"],
    "reference_action": Variable(
        ("reference", *_ACTION), "action in a kept sample, from 0 to 1 by the knots"
    ),
    "reference_residual": Variable(("reference", "player"), "payoff less its prediction, in payoff_sd"),
    "reference_failed": Variable(("reference",), "a player who acted got no payoff"),
    "payoff_sd": Variable(("player",), "sd of the payoff, without what controls move"),
    "overfit": Variable(("player",), "mean square error in left-out samples over that in the fitted ones"),
    "effective_samples": Variable(("player",), "independent samples that would tell as much"),
    "typical_action": Variable(
        _ACTION, "mean action, or the level nearest to it; NaN if the player lacks it"
    ),
    "action_level": Variable((*_ACTION, "level"), "the values of an action that has few"),
    "open_end": Variable((*_ACTION, "bound"), "the samples end here, but actions need not"),
}


def with_reference(estimate: xr.Dataset, samples: xr.Dataset) -> xr.Dataset:
    """The estimate of one replicate and of all players, with the variables above."""
    game, one = Game.from_dataset(estimate), samples.squeeze("replicate")
    actions = one["action"].transpose("sample", "player", "decision").values
    payoffs = one["payoff"].transpose("sample", "player").values
    ordered = np.sort(np.ascontiguousarray(actions.transpose(1, 2, 0)))
    low, high = trusted(ordered)
    actions = np.where((actions < low) | (actions > high), np.nan, actions)
    ordered = np.where((ordered < low[..., None]) | (ordered > high[..., None]), np.nan, ordered)
    levels, logged = _levels(ordered), np.array(estimate.attrs.get("log_action", 0), bool)
    typical = _mean(np.exp(actions, out=actions.copy(), where=logged))
    typical = np.log(typical, out=typical, where=logged)
    if (few := np.isfinite(levels).any(axis=-1)).any():
        typical[few] = levels[few, np.nanargmin(np.abs(levels[few] - typical[few, None]), axis=1)]

    acted = ~np.isnan(actions).all(axis=2) | np.isnan(low).all(axis=1)
    rows = np.sort(stream(0, "reference").permutation(len(actions))[: np.clip(VALUES // low.size, *ROWS)])
    fitted = game.payoffs(np.where(np.isnan(actions), np.nan_to_num(typical), actions))
    residual = np.where(acted, payoffs, np.nan) - fitted
    if "control_mean" in estimate:
        residual -= with_controls(estimate.squeeze("replicate"), one, fitted) - fitted
    least, most = trusted(np.sort(residual.T))
    residual[(residual < least) | (residual > most)] = np.nan
    spread = np.nan_to_num(_sd(fitted + residual))
    spread = np.where(spread > 0, spread, 1e-12 * np.nan_to_num(np.abs(game.own[:, 0])) + 1e-300)
    residual /= spread
    raw = _sd(np.where(np.isnan(residual), np.nan, payoffs))
    used = np.sum(acted & ~np.isnan(payoffs), axis=0)
    dependence = Dependence(Design(samples, screened=estimate.attrs["method"] == "auto"))
    effective = used / _design_effect(dependence, "order" not in samples.attrs, residual, fitted / spread)
    held_out = (1 - estimate["r2"].values[0]) * (raw / spread) ** 2
    # R² may count mistyped payoffs, so it is believed only as far as this many parameters a sample can overfit.
    parts = 1 + np.sum(game.source >= 0, axis=1) + (game.aggregates.member.shape[1] if game.aggregates else 0)
    load = np.minimum(2 * game.basis.size * parts / np.maximum(effective, 1), 0.99)
    values = {
        "action_range": np.where(
            np.isnan(low)[..., None], estimate["action_range"].values[0], np.stack([low, high], axis=-1)
        ),
        "reference_action": to_unit(actions[rows], game.knots).astype(np.float32),
        "reference_residual": residual[rows].astype(np.float32),
        "reference_failed": (np.isnan(payoffs[rows]) & acted[rows] & (used > 0)).any(axis=1),
        "payoff_sd": spread,
        "overfit": np.clip(
            np.nan_to_num(held_out / (_mean(residual**2) + 1e-12), nan=1), 1, ((1 + load) / (1 - load)) ** 2
        ),
        "effective_samples": effective,
        "typical_action": typical,
        "action_level": levels,
        "open_end": _open_ends(one["bounds"].values, ordered, np.stack([low, high], axis=-1), logged)
        & ~few[..., None],
    }
    if "decision_name" in samples:
        estimate = estimate.assign(decision_name=samples["decision_name"].variable)
    kept = build(VARIABLES, values).drop_vars(["replicate", "player", "decision", "bound"])
    return estimate.assign(kept.data_vars.variables).assign_coords(kept.coords.variables)


def _levels(ordered: np.ndarray) -> np.ndarray:
    new = ~np.isnan(ordered) & (np.diff(ordered, prepend=np.nan) != 0)
    count = new.sum(axis=-1)
    new &= ((count <= LEVELS) & (REPEATS * count <= np.sum(~np.isnan(ordered), axis=-1)))[..., None]
    player, decision, _ = np.nonzero(new)
    levels = np.full((*count.shape, max(new.sum(axis=-1).max(), 1)), np.nan)
    levels[player, decision, new.cumsum(axis=-1)[new] - 1] = ordered[new]
    return levels


def _open_ends(bounds: np.ndarray, ordered: np.ndarray, ends: np.ndarray, logged: np.ndarray) -> np.ndarray:
    """Bounds that equal every player's observed range were not declared."""
    width = np.diff(ends)
    slack = np.abs(bounds - ends) > 0.1 * width
    if np.any((bounds != ends) & ~slack & ~np.isnan(ends)):
        return slack
    piled = np.sum(ordered[:, :, None] == ends[..., None], axis=-1) >= max(PILE * ordered.shape[-1], 3)
    natural = (np.abs(ends) <= ZERO * width) & ~logged[..., None]
    return slack | ~(piled | natural)


def _design_effect(
    dependence: Dependence, in_order: bool, residual: np.ndarray, fitted: np.ndarray
) -> np.ndarray:
    """By how much clusters and serial correlation raise the variance of a fit's level, or of its slope."""
    effect = np.ones(residual.shape[1])
    groups = [(group, dependence.ordered and group is dependence.period) for group in dependence.groups]
    # The noise may drift from row to row, even where the actions were drawn at random.
    for group, ordered in groups or [(np.arange(len(residual)), True)] * in_order:
        for score in map(np.nan_to_num, (residual - _mean(residual), residual * (fitted - _mean(fitted)))):
            sums = group_sums(score, group)
            energy = np.sum(sums**2, axis=0) + 1e-300
            lag = np.sum(sums[1:] * sums[:-1], axis=0) / energy * ordered
            lag = np.where(lag > 3 / np.sqrt(len(sums)), np.minimum(lag, 0.98), 0)
            shared = energy / (np.sum(score**2, axis=0) + 1e-300)
            effect = np.maximum(effect, shared * (1 + lag) / (1 - lag))
    return effect


def _mean(values: np.ndarray) -> np.ndarray:
    """Over samples; NaN where there are none."""
    count = np.sum(~np.isnan(values), axis=0)
    return np.nansum(values, axis=0) / np.where(count > 0, count, np.nan)


def _sd(values: np.ndarray) -> np.ndarray:
    centred = values - _mean(values)
    size = np.fmax.reduce(np.abs(centred), axis=0) + 1e-300  # or squares could overflow
    return size * np.sqrt(_mean((centred / size) ** 2))
