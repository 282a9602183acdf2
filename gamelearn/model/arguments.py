"""The kinds of argument that public functions share, and checks of what they are given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from inspect import signature
from os import PathLike
from typing import Any, Literal, ParamSpec, TypeAlias, TypeVar

import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from gamelearn.errors import InputError
from gamelearn.settings.base import suggest

FilePath: TypeAlias = str | PathLike[str]
Table: TypeAlias = FilePath | pd.DataFrame
Names: TypeAlias = str | Sequence[str]
Players: TypeAlias = Iterable[str | int]
Bounds: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]
Edges: TypeAlias = Table | Iterable[Sequence[str | int]]
Owners: TypeAlias = Table | Mapping[Any, Players]
Hold: TypeAlias = Mapping[Any, ArrayLike]
Baseline: TypeAlias = ArrayLike | Mapping[Any, ArrayLike] | Table
Actions: TypeAlias = ArrayLike | pd.DataFrame | xr.DataArray | xr.Dataset
Seek: TypeAlias = Literal["equilibrium", "team_optimum", "graph"]

P = ParamSpec("P")
R = TypeVar("R")


def known_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Answer a mistyped keyword as a mistyped setting of a config is answered: with the nearest name."""
    names = signature(function).parameters

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        for key in keywords:
            if key not in names:
                hint = "Call `gamelearn.solve` to search." if key == "seek" else suggest(key, names)
                raise InputError(f"{key}: `{function.__name__}` has no such setting. {hint}")
        return function(*arguments, **keywords)

    return checked


def expect_datasets(**arguments: object) -> None:
    """Raise an error that names the first of the arguments that is not a dataset."""
    for name, value in arguments.items():
        if isinstance(value, str | PathLike):
            raise InputError(f"{name}: expected a dataset, not a path. Open it with `xarray.open_zarr`.")
        if not isinstance(value, xr.Dataset):
            raise InputError(f"{name}: expected a dataset, not {type(value).__name__}.")
