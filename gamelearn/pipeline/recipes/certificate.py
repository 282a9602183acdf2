"""The paper's guarantees, checked."""

from typing import Any

import xarray as xr

from gamelearn.analysis.certificate import certify


def make(settings: dict[str, Any], game: xr.Dataset, samples: xr.Dataset, estimate: xr.Dataset) -> xr.Dataset:
    return certify(game.load(), samples.load(), estimate.load(), **settings)
