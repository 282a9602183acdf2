"""What is learned across players, ahead of the blocks."""

from typing import Any

import xarray as xr

from gamelearn.estimate.learn import pool
from gamelearn.settings.estimator import EstimatorSettings


def make(settings: dict[str, Any], samples: xr.Dataset) -> xr.Dataset:
    return pool(samples, EstimatorSettings.parse(settings))
