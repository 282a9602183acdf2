"""An estimate, whole or from its blocks."""

from typing import Any

import xarray as xr

from gamelearn.estimate.learn import learn
from gamelearn.estimate.reference import with_reference
from gamelearn.model.schema import join


def make(
    settings: dict[str, Any], samples: xr.Dataset, blocks: list[xr.Dataset], penalty: xr.Dataset | None = None
) -> xr.Dataset:
    if blocks:
        return with_reference(join([block.load() for block in blocks if block.variables], "player"), samples)
    if penalty is not None:
        settings = settings | {"penalty": penalty["penalty"].values}
    return learn(samples, **settings)
