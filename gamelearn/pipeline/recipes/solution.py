"""The point that a search has found, under the names that it has among any experiment's equilibria."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.pipeline.recipes.rounds import finished


def make(settings: dict[str, Any], samples: xr.Dataset, answers: Path) -> xr.Dataset:
    found = finished(settings, answers).solution()
    if "condition" not in found.dims:  # they are the samples
        found = found.drop_dims("sample")
    point = [name for name in ("action", "payoff", "regret", "regret_high") if name in found]
    if found.attrs["seek"] == "team_optimum":
        return found.rename({name: f"team_{name}" for name in point})
    found = found.assign(
        {
            name: found[name].expand_dims("equilibrium", axis=found[name].get_axis_num("player"))
            for name in point
        }
    )
    return found.assign_coords(equilibrium=("equilibrium", np.arange(1), {"long_name": "equilibrium"}))
