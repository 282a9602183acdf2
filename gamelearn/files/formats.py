"""From a file of any format, or a data frame, to a `Sheet`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files import checksums
from gamelearn.files.frames import from_frame
from gamelearn.files.sheet import Sheet, Wanted, is_text
from gamelearn.files.text import read_text
from gamelearn.settings import limits

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
R_FILES = (".rds", ".rda", ".rdata")
DATASETS = (".zarr", ".nc", ".nc4", ".cdf", ".netcdf")


def read_sheet(
    source: Any,
    wanted: Wanted,
    sheet: str | None = None,
    encoding: str | None = None,
    numeric: Wanted | None = None,
) -> Sheet:
    """The rows below the header, which is the row with the most `wanted` names.

    Columns that are `numeric` may come as numbers, which is quicker.
    """
    if isinstance(source, pd.DataFrame):
        return _tidied(from_frame(source, "the data frame", 0))
    if isinstance(source, xr.Dataset):
        return _from_dataset(source, source.encoding.get("source", "the dataset"), wanted)
    path = _existing(source)
    if is_dataset(path):
        return _from_dataset(read_dataset(path), str(path), wanted)
    with _reading(path):
        return _tidied(_from_file(path, wanted, sheet, encoding, numeric))


def _from_file(
    path: Path, wanted: Wanted, sheet: str | None, encoding: str | None, numeric: Wanted | None
) -> Sheet:
    """The libraries of the rarer formats are imported only for them."""
    ending = path.suffix.lower()
    if ending in (".parquet", ".pq"):
        return from_frame(pd.read_parquet(path.resolve()), str(path), 1)
    if ending in WORKBOOKS:
        from gamelearn.files.workbook import read_workbook

        return read_workbook(path, wanted, sheet)
    if ending in R_FILES:
        from gamelearn.files.r_data import read_r

        return read_r(path, wanted, sheet, encoding)
    if ending == ".dta":
        return from_frame(_read_stata(path.resolve(), wanted, numeric), str(path), 1)
    return read_text(path, wanted, numeric, encoding)


def _read_stata(path: Path, wanted: Wanted, numeric: Wanted | None) -> pd.DataFrame:
    """Columns come as their value labels, such as players' names, unless they are `numeric`."""
    frame = pd.read_stata(path, convert_categoricals=False)
    if names := [name for name in frame if wanted(name) and not (numeric and numeric(name))]:
        try:
            frame[names] = pd.read_stata(path, columns=names)
        except ValueError:  # where two values share a label, only the values tell them apart
            for name in names:
                with suppress(ValueError):
                    frame[name] = pd.read_stata(path, columns=[name])[name]
    return frame


def is_dataset(path: Path) -> bool:
    return path.suffix.lower() in DATASETS or (path / "zarr.json").exists() or (path / ".zgroup").exists()


def read_dataset(source: Any) -> xr.Dataset:
    path = _existing(source)
    with _reading(path):
        if (path / checksums.SUMS).exists():  # a store of ours
            checksums.check_sums(path)
        engine = "zarr" if path.is_dir() else None
        quiet = warnings.catch_warnings(action="ignore")  # about a store's metadata
        with quiet, xr.open_dataset(path.resolve(), engine=engine) as dataset:
            if sum(variable.size for variable in dataset.variables.values()) > limits.VALUES:
                raise InputError(f"{path}: the dataset is past the limit of {limits.VALUES:,} numbers.")
            dataset.encoding["source"] = str(path)
            return dataset.load()


def _existing(source: Any) -> Path:
    if not isinstance(source, str | PathLike):
        raise InputError(f"Expected a path, a DataFrame or a Dataset, not {type(source).__name__}.")
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path}: there is no such file. Paths start at the working directory.")
    return path


@contextmanager
def within_memory(name: object) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(
            f"{name}: the table does not fit in the memory that is allowed. Give the job more, or leave out "
            "the columns and rows that are not needed."
        ) from None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with within_memory(path):
            yield
    except InputError:
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(
            f"{path}: cannot be read ({str(error)[:200]}). Check that it is whole, and that its ending "
            "fits its format: .csv or .tsv (also .gz, .bz2, .xz, .zip), .parquet, .xlsx, .dta, .rds, .rda, "
            ".zarr or .nc."
        ) from error


def _from_dataset(dataset: xr.Dataset, name: str, wanted: Wanted) -> Sheet:
    chosen = [variable for variable in dataset.data_vars if wanted(str(variable))]
    if not chosen:
        held = ", ".join(map(str, dataset.data_vars)) or "none"
        raise InputError(f"{name}: its variables are {held}. Set `action` and `payoff` to the right ones.")
    if prod(dataset[chosen].sizes.values()) > limits.VALUES:
        raise InputError(f"{name}: the dataset is past the limit of {limits.VALUES:,} numbers.")
    return from_frame(dataset[chosen].to_dataframe(), name, 0)


def _tidied(sheet: Sheet) -> Sheet:
    """Without blank rows, lone remarks in the first column, and the header's repeats where files were joined."""
    suspects, first = np.arange(0), int(len(sheet.header) > 2)
    for at, (name, column) in enumerate(zip(sheet.header[first:], sheet.columns[first:], strict=True)):
        cells = column.take(suspects) if at else column
        if is_text(cells):
            idle = pc.or_(pc.equal(pc.binary_length(cells), 0), pc.equal(cells, name))
        else:
            idle = pc.is_null(cells, nan_is_null=True)
        if not pc.any(idle).as_py():
            break
        suspects = suspects[idle.to_numpy()] if at else np.flatnonzero(idle.to_numpy())
    else:
        sheet = sheet.keep(np.isin(np.arange(len(sheet.rows)), suspects, invert=True))
    return sheet
