"""R's `.rds`, `.rda` and `.RData` files. They are only parsed: no R code in them runs."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from rdata.conversion import DEFAULT_CLASS_MAP, convert
from rdata.parser import parse_data

from gamelearn.errors import InputError
from gamelearn.files.compression import unpacked
from gamelearn.files.frames import from_frame
from gamelearn.files.sheet import Sheet, Wanted, choose, header_score

COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZ": "bz2", b"\xfd7": "xz"}  # R's endings do not tell
CLASSES = {
    **DEFAULT_CLASS_MAP,
    "Date": lambda days, _: _moments(days, "D"),
    "POSIXct": lambda seconds, _: _moments(seconds, "s"),
    "ts": lambda values, _: values,
}


def read_r(path: Path, wanted: Wanted, chosen: str | None, encoding: str | None) -> Sheet:
    with path.open("rb") as file:
        data = unpacked(path, COMPRESSIONS.get(file.read(2)))
    with warnings.catch_warnings(record=True, action="always") as raised:  # mostly of classes such as `tbl`
        parsed = parse_data(data[:], extension=path.suffix.lower())
        objects = convert(parsed, CLASSES, default_encoding=encoding or parsed.extra.encoding or "utf-8")
    if any("while decoding" in str(warning.message) for warning in raised):
        raise InputError(
            f"{path}: its text is not {encoding or 'Unicode'}. Set `encoding`, perhaps to `cp1252`."
        )
    tables = dict(_tables(objects, ""))
    if not tables:
        raise InputError(f"{path}: it holds no data frame, and no matrix with named columns.")
    name = choose(path, list(tables), chosen, lambda name: header_score(list(map(str, tables[name])), wanted))
    return from_frame(tables[name], f"{path}, table {name!r}" if name else str(path), 1)


def _moments(values: Any, unit: Any) -> np.ndarray:
    return pd.to_datetime(np.ma.filled(values.astype(float), np.nan), unit=unit).to_numpy()


def _tables(value: Any, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Data frames and matrices, also within named lists, as in `shops$sales`."""
    if isinstance(value, pd.DataFrame):
        yield name, value
    elif isinstance(value, xr.DataArray) and value.ndim == 2 and value.dims[1] in value.coords:
        yield name, pd.DataFrame(value.values, columns=value[value.dims[1]].values)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _tables(item, f"{name}${key}" if name else str(key))
