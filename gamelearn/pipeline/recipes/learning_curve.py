"""A learning curve, whole or from the refits of its subsets."""

from typing import Any

import xarray as xr

from gamelearn.analysis.learning_curve import compare, learning_curve


def make(
    settings: dict[str, Any], samples: xr.Dataset, estimate: xr.Dataset, parts: list[xr.Dataset]
) -> xr.Dataset:
    if parts:
        return compare(samples, estimate, parts)
    return learning_curve(samples.load(), estimate.load(), **settings)
