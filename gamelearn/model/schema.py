"""How datasets are declared, built and joined. Each stage declares its own variables with `Variable`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError


@dataclass(frozen=True)
class Variable:
    """A variable's dimensions after `replicate`, its meaning, and what fills its empty slots."""

    dims: tuple[str, ...]
    long_name: str
    padding: float | None = None  # by default NaN, -1 or the empty string


def build(
    variables: Mapping[str, Variable],
    values: Mapping[str, Any],
    coords: Mapping[str, Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    replicate: int = 0,
) -> xr.Dataset:
    """One replicate's dataset. Dimensions without a coordinate in `coords` count from 0."""
    data, index = {}, {"replicate": [replicate], **(coords or {})}
    for name, value in values.items():
        variable, array = variables[name], _plain(value)
        described: dict[str, Any] = {"long_name": variable.long_name}
        if variable.padding is not None:
            described["padding"] = variable.padding
        data[name] = xr.Variable(("replicate", *variable.dims), array[None], described)
        for dim, size in zip(variable.dims, array.shape, strict=True):
            index.setdefault(dim, np.arange(size))
    labelled = {
        name: xr.Variable(name, _plain(value), {"long_name": name.replace("_", " ")})
        if not isinstance(value, xr.Variable)
        else value
        for name, value in index.items()
    }
    return xr.Dataset(data, labelled, dict(attrs or {}))


def join(parts: Sequence[xr.Dataset], dim: str) -> xr.Dataset:
    """Concatenate along `dim`. Slots (such as `neighbor`) are padded to the longest, and names are aligned."""
    if len(parts) == 1:
        return parts[0]
    fills = {name: _padding(variable) for part in parts for name, variable in part.variables.items()}
    return xr.concat(parts, dim, "minimal", "minimal", "override", fill_value=fills, join="outer")


def _padding(variable: xr.Variable) -> Any:
    by_kind = {"f": np.nan, "i": -1, "b": False}
    return variable.attrs.get("padding", by_kind.get(variable.dtype.kind, ""))


def with_replicates(dataset: xr.Dataset) -> xr.Dataset:
    """With that dimension, which a user may have selected away."""
    if "replicate" in dataset.dims:
        return dataset
    return dataset.expand_dims("replicate" if "replicate" in dataset.coords else {"replicate": [0]})


def replicates(dataset: xr.Dataset) -> Iterator[xr.Dataset]:
    """Each replicate as a dataset of its own, which keeps the dimension."""
    dataset = with_replicates(dataset)
    for position in range(dataset.sizes["replicate"]):
        yield dataset.isel(replicate=slice(position, position + 1))


def one_replicate(dataset: xr.Dataset, replicate: int | None = None) -> xr.Dataset:
    """The replicate with this label, by default the first. It keeps the dimension."""
    if not isinstance(dataset, xr.Dataset) or "player" not in dataset.dims:
        raise InputError("Expected a dataset over players, such as the one that `learn` returns.")
    labels = (dataset := with_replicates(dataset))["replicate"].values.tolist()
    if replicate is not None and replicate not in labels:
        raise InputError(f"replicate: there is no {replicate!r}; they run from {labels[0]} to {labels[-1]}.")
    position = 0 if replicate is None else labels.index(replicate)
    return dataset if len(labels) == 1 else dataset.isel(replicate=slice(position, position + 1))


def same_replicate(dataset: xr.Dataset, one: xr.Dataset) -> xr.Dataset:
    return one_replicate(dataset, replicate_of(one))


def replicate_of(dataset: xr.Dataset) -> int:
    return int(dataset["replicate"].item())


def names(dataset: xr.Dataset) -> np.ndarray:
    """The players' names, as Python strings."""
    if "position" in dataset.coords and not np.array_equal(
        dataset["position"], np.arange(dataset["position"].size)
    ):
        raise InputError(
            "Players were reordered or left out, but `source` counts positions in the whole dataset. "
            "Pass it whole, and select players from the result."
        )
    return np.asarray(dataset["player"].values, dtype=object)


def logged(data: xr.Dataset | xr.DataArray) -> np.ndarray:
    """(decision,): whether it is in logarithms."""
    return np.broadcast_to(data.attrs.get("log_action", 0), data.sizes["decision"]).astype(bool)


def positions(values: np.ndarray) -> dict[str, xr.Variable]:
    """The coordinate that `source` refers to, by which `names` notices that players were reordered."""
    return {
        "position": xr.Variable("player", values, {"long_name": "position of the player in the whole game"})
    }


def _plain(value: Any) -> np.ndarray:
    array = np.asarray(value)
    return array.astype(object) if array.dtype.kind in "UT" else array
