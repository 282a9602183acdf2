"""The nodes of a graph."""

import pandas as pd
import xarray as xr

from gamelearn.model.schema import names


def players(one: xr.Dataset) -> pd.DataFrame:
    """A row for each player of one replicate, with every variable that has one value for it."""
    described = sorted(
        str(name) for name, values in one.items() if set(values.dims) == {"replicate", "player"}
    )
    return pd.DataFrame({"player": names(one)} | {name: one[name].values.ravel() for name in described})
