"""A check of the datasets that public functions are given."""

from os import PathLike

import xarray as xr

from gamelearn.errors import InputError


def expect_datasets(**arguments: object) -> None:
    """Raise an error that names the first of the arguments that is not a dataset."""
    for name, value in arguments.items():
        if isinstance(value, str | PathLike):
            raise InputError(f"{name}: expected a dataset, not a path. Open it with `xarray.open_zarr`.")
        if not isinstance(value, xr.Dataset):
            raise InputError(f"{name}: expected a dataset, not {type(value).__name__}.")
