"""An estimate, whole or from its blocks."""

from typing import Any

import xarray as xr

from gamelearn.estimate.learn import learn
from gamelearn.estimate.reference import with_reference
from gamelearn.model.schema import join


def make(
    settings: dict[str, Any], samples: xr.Dataset, parts: list[xr.Dataset], penalty: xr.Dataset | None = None
) -> xr.Dataset:
    if parts:
        return with_reference(join([block.load() for block in parts if block.variables], "player"), samples)
    if penalty is not None:
        settings = settings | {"penalty": penalty["penalty"].values}
    return learn(samples, **settings)
