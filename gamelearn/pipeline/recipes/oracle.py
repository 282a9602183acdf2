"""Samples from the oracle."""

from typing import Any

import xarray as xr

from gamelearn.samples.oracle import query_oracle


def make(settings: dict[str, Any], game: xr.Dataset) -> xr.Dataset:
    return query_oracle(game, **settings)
