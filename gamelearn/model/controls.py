"""What controls do to a prediction. A category's indicator is called `control=category`."""

from contextlib import suppress

import numpy as np
import xarray as xr

from gamelearn.model.schema import logged, names


def with_controls(estimate: xr.Dataset, samples: xr.Dataset, payoffs: np.ndarray) -> np.ndarray:
    """The game's payoffs (sample, player) of one replicate, scaled and shifted by the controls in `samples`."""
    given = _columns(samples := samples.sel(player=names(estimate)))
    if "control_gain" in estimate:
        actions = samples["action"].transpose("sample", "player", "decision").values.copy()
        np.log(actions, out=actions, where=logged(estimate) & ~logged(samples["action"]) & (actions > 0))
        for decision, step in enumerate(
            np.moveaxis(np.nan_to_num(actions - estimate["action_mean"].values), 2, 0)
        ):
            payoffs = payoffs + step * _effects(estimate.isel(decision=decision), "control_slope", given)
        payoffs = payoffs * (1 + _effects(estimate, "control_gain", given))
    return payoffs + _effects(estimate, "control_coefficient", given)


def _effects(estimate: xr.Dataset, name: str, given: dict[str, np.ndarray]) -> np.ndarray:
    """A missing value, or a category that was never seen, is average."""
    coefficient, mean = (
        estimate[each].transpose("control", "player").values for each in (name, "control_mean")
    )
    groups: dict[tuple[str, str], list[int]] = {}
    labels = list(map(str, estimate["control"].values))
    for at, label in enumerate(labels):
        groups.setdefault(label.partition("=")[:2], []).append(at)
    total = np.zeros(())
    for (_, is_category), members in groups.items():
        effect, seen = np.zeros(()), np.zeros((), bool)
        for at in members:
            value = _value(labels[at], given)
            effect = effect + coefficient[at] * (value - mean[at])
            seen = seen | (value > 0 if is_category else ~np.isnan(value))
        total = total + np.where(seen, effect, 0)
    return total


def _columns(samples: xr.Dataset) -> dict[str, np.ndarray]:
    """Each control over (sample, player or 1)."""
    columns: dict[str, np.ndarray] = {}
    for variable, dim in (("control", "covariate"), ("player_control", "player_covariate")):
        if variable in samples:
            values = samples[variable].transpose(dim, "sample", ...).values
            columns |= dict(zip(samples[dim].values, values.reshape(*values.shape[:2], -1), strict=True))
    return columns


def _value(label: str, given: dict[str, np.ndarray]) -> np.ndarray:
    """Whole numbers may be given as numbers or as categories, whichever the estimate has."""
    if label in given:
        return given[label]
    name, is_category, category = label.partition("=")
    with suppress(KeyError, ValueError):
        if is_category:
            return (given[name] == float(category)).astype(float)
        levels = {float(each[len(name) + 1 :]): given[each] for each in given if each.startswith(f"{name}=")}
        shown = np.array(list(levels.values()))
        return np.where(shown.any(axis=0), np.tensordot(list(levels), shown, 1), np.nan)
    return np.array(0.0 if is_category else np.nan)
