"""The nodes of a graph."""

import pandas as pd
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.schema import names


def one_replicate(dataset: xr.Dataset, replicate: int | None = None) -> xr.Dataset:
    """The replicate with this label, by default the first. It keeps the dimension."""
    if not isinstance(dataset, xr.Dataset) or "player" not in dataset.dims:
        raise InputError("Expected a dataset over players, such as the one that `learn` returns.")
    if "replicate" not in dataset.dims:
        dataset = dataset.expand_dims("replicate")
    labels = dataset["replicate"].values.tolist()
    if replicate is not None and replicate not in labels:
        raise InputError(f"replicate: there is no {replicate!r}; they run from {labels[0]} to {labels[-1]}.")
    position = 0 if replicate is None else labels.index(replicate)
    return dataset if len(labels) == 1 else dataset.isel(replicate=slice(position, position + 1))


def players(one: xr.Dataset) -> pd.DataFrame:
    """A row for each player of one replicate, with every variable that has one value for it."""
    described = sorted(
        str(name) for name, values in one.items() if set(values.dims) == {"replicate", "player"}
    )
    return pd.DataFrame({"player": names(one)} | {name: one[name].values.ravel() for name in described})
