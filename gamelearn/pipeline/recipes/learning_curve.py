"""Refits on subsets of the samples."""

from typing import Any

import xarray as xr

from gamelearn.analysis.learning_curve import learning_curve


def make(settings: dict[str, Any], samples: xr.Dataset, estimate: xr.Dataset) -> xr.Dataset:
    return learning_curve(samples.load(), estimate.load(), **settings)
