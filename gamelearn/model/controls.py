"""What controls add to a prediction. A category's indicator is called `control=category`."""

from contextlib import suppress

import numpy as np
import xarray as xr

from gamelearn.model.schema import names


def control_effects(estimate: xr.Dataset, samples: xr.Dataset) -> np.ndarray:
    """(sample, player), of one replicate. A missing value, or a category that was never seen, is average."""
    given = _columns(samples.sel(player=names(estimate)))
    coefficient, mean = (
        estimate[name].transpose("control", "player").values
        for name in ("control_coefficient", "control_mean")
    )
    groups: dict[str, list[int]] = {}
    labels = list(map(str, estimate["control"].values))
    for at, label in enumerate(labels):
        groups.setdefault(label.partition("=")[0], []).append(at)
    total = np.zeros((samples.sizes["sample"], estimate.sizes["player"]))
    for members in groups.values():
        effect, seen = np.zeros_like(total), np.zeros(total.shape, bool)
        for at in members:
            value = _value(labels[at], given)
            effect += coefficient[at] * (value - mean[at])
            seen |= value > 0 if "=" in labels[at] else ~np.isnan(value)
        total += np.where(seen, effect, 0)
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
    """Whole numbers count as categories in a long table and as numbers in a short one, so either may be given."""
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
