"""The graph that a fraction of the samples gives: one point of a learning curve."""

from typing import Any

import xarray as xr

from gamelearn.analysis.learning_curve import refit


def make(settings: dict[str, Any], samples: xr.Dataset) -> xr.Dataset:
    return refit(samples.load(), settings["fraction"], settings["estimator"])
