"""A user's table, as imported."""

from typing import Any

import xarray as xr

from gamelearn.samples.table import read_table


def make(settings: dict[str, Any]) -> xr.Dataset:
    return read_table(**settings)
