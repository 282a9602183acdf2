"""The estimate of one block of players."""

from typing import Any

import xarray as xr

from gamelearn.estimate.learn import fit_block
from gamelearn.settings.estimator import EstimatorSettings


def make(
    settings: dict[str, Any],
    samples: xr.Dataset,
    pooled: xr.Dataset | None = None,
    penalty: xr.Dataset | None = None,
) -> xr.Dataset:
    estimator = EstimatorSettings.parse(settings["estimator"])
    numbers = None if penalty is None else penalty["penalty"].values.ravel()
    pooled = xr.Dataset() if pooled is None else pooled.load()
    return fit_block(samples, estimator, pooled, settings["block"], settings["blocks"], numbers)
