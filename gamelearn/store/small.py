"""A shortcut for reading and writing a small store, in which each variable is one chunk of numbers or text.

zarr takes over a millisecond a variable, which in a sweep of small fits is more than the fits take. The files hold
what zarr would write, and the metadata of each type come from it.
"""

import json
from collections.abc import Callable, Mapping
from functools import cache
from math import prod
from typing import Any

import numpy as np
import xarray as xr
from numcodecs import VLenUTF8
from xarray.conventions import encode_dataset_coordinates

SMALL_VALUES = 2**17
TYPES = ("float64", "float32", "int64", "int32", "int8", "bool", "string")
DECODED = {"units", "dtype", "scale_factor", "add_offset", "missing_value"}  # attributes that xarray acts on
Encoder = Callable[[xr.Dataset], Mapping[str, Any]]


def encode(dataset: xr.Dataset, chunks: Mapping[Any, tuple], by_zarr: Encoder) -> dict[str, bytes] | None:
    """The store's files, or None if the dataset is not that simple."""
    variables, attributes = encode_dataset_coordinates(dataset)
    if sum(variable.size for variable in variables.values()) > SMALL_VALUES:
        return None
    files, arrays = {}, {}
    for name, variable in variables.items():
        values = variable.values.ravel()
        text = values.dtype.kind in "OT" and set(map(type, values)) == {str}
        if (
            not (text or values.dtype in TYPES[:-1])
            or variable.shape != chunks[name]
            or DECODED & set(variable.attrs)
        ):
            return None
        array = _template("string" if text else values.dtype.name, by_zarr)["consolidated_metadata"][
            "metadata"
        ]["v"]
        arrays[name] = array | {
            "shape": variable.shape,
            "chunk_grid": array["chunk_grid"] | {"configuration": {"chunk_shape": variable.shape}},
            "attributes": variable.attrs | array["attributes"],
            "dimension_names": variable.dims,
        }
        if not variable.dims:
            del arrays[name]["dimension_names"]
        files[f"{name}/zarr.json"] = _json(arrays[name])
        files[_chunk(name, variable.shape)] = bytes(
            VLenUTF8().encode(values.astype(object)) if text else values.data
        )
    group = _template("string", by_zarr)
    consolidated = group["consolidated_metadata"] | {"metadata": dict(sorted(arrays.items()))}
    return files | {
        "zarr.json": _json(group | {"attributes": attributes, "consolidated_metadata": consolidated})
    }


def decode(read: Callable[[str], bytes]) -> xr.Dataset | None:
    """The dataset of a store whose files `read` gives, or None if it is not that simple."""
    group = json.loads(read("zarr.json"))
    arrays = group["consolidated_metadata"]["metadata"]
    if sum(prod(array["shape"]) for array in arrays.values()) > SMALL_VALUES or any(
        array["data_type"] not in TYPES
        or array["shape"] != array["chunk_grid"]["configuration"]["chunk_shape"]
        or DECODED & set(array["attributes"])
        for array in arrays.values()
    ):
        return None
    variables, coordinates = {}, group["attributes"].pop("coordinates", "").split()
    for name, array in arrays.items():
        content, attributes = read(_chunk(name, array["shape"])), array["attributes"]
        if array["data_type"] == "string":
            values = VLenUTF8().decode(content).astype("T")
        else:
            values = np.frombuffer(content, array["data_type"]).copy()
        attributes.pop("_FillValue", None)
        coordinates += attributes.pop("coordinates", "").split()
        variables[name] = xr.Variable(
            array.get("dimension_names") or (), values.reshape(array["shape"]), attributes
        )
    return xr.Dataset(variables, attrs=group["attributes"]).set_coords(coordinates)


@cache
def _template(kind: str, by_zarr: Encoder) -> dict[str, Any]:
    """The metadata of a store with one variable of this type."""
    values = np.array(["x"], object) if kind == "string" else np.ones(1, kind)
    return json.loads(bytes(by_zarr(xr.Dataset({"v": ("i", values)}))["zarr.json"]))


def _chunk(name: object, shape: tuple) -> str:
    return f"{name}/c" + "/0" * len(shape)


def _json(metadata: dict[str, Any]) -> bytes:
    return json.dumps(metadata, default=lambda value: value.tolist()).encode()
