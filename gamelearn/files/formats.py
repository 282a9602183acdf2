"""From a file of any format, or a data frame, to a `Sheet`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files import checksums
from gamelearn.files.sheet import Sheet, as_text, is_text, tidy
from gamelearn.files.text import TOP, Wanted, find_header, read_text
from gamelearn.settings import limits
from gamelearn.settings.base import suggest

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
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
        return _tidied(_from_frame(source, "the data frame", 0))
    if isinstance(source, xr.Dataset):
        return _from_dataset(source, source.encoding.get("source", "the dataset"), wanted)
    path = _existing(source)
    if is_dataset(path):
        return _from_dataset(read_dataset(path), str(path), wanted)
    with _reading(path):
        if path.suffix.lower() in (".parquet", ".pq"):
            return _tidied(_from_frame(pd.read_parquet(path.resolve()), str(path), 1))
        if path.suffix.lower() in WORKBOOKS:
            return _tidied(_from_workbook(path, wanted, sheet))
        return _tidied(read_text(path, wanted, numeric, encoding))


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
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(f"{path}: there is no such file. Paths start at the working directory.")
    return path


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(
            f"{path}: cannot be read ({str(error)[:200]}). Check that it is whole, and that its ending "
            "fits its format: .csv or .tsv (also .gz, .bz2, .xz, .zip), .parquet, .xlsx, .zarr or .nc."
        ) from error


def _from_workbook(path: Path, wanted: Wanted, chosen: str | None) -> Sheet:
    with pd.ExcelFile(path.resolve(), engine="calamine") as book:
        names = list(map(str, book.sheet_names))
        if chosen is not None and chosen not in names:
            raise InputError(f"{path}: there is no sheet {chosen!r}. {suggest(chosen, names)}")

        def cells(name: str, rows: int | None = None) -> pd.DataFrame:
            return pd.read_excel(book, name, header=None, dtype=object, na_filter=False, nrows=rows).map(
                as_text
            )

        tops = {name: cells(name, TOP).to_numpy().tolist() for name in ([chosen] if chosen else names)}
        found = {name: find_header(top, wanted) for name, top in tops.items()}
        name = max(found, key=lambda name: found[name][0])
        (matches, width), at = found[name]
        if not width:
            raise InputError(f"{path}: the sheet {name!r} is empty.")
        if matches and len(rivals := [name for name in found if found[name][0][0] == matches]) > 1:
            raise InputError(f"{path}: the sheets {', '.join(rivals)} each hold such a table. Set `sheet`.")
        whole = cells(name)
    body = whole[at + 1 :].set_axis(whole.iloc[at].tolist(), axis=1)
    return _from_frame(body, f"{path}, sheet {name!r}", at + 2)


def _from_dataset(dataset: xr.Dataset, name: str, wanted: Wanted) -> Sheet:
    chosen = [variable for variable in dataset.data_vars if wanted(str(variable))]
    if not chosen:
        held = ", ".join(map(str, dataset.data_vars)) or "none"
        raise InputError(f"{name}: its variables are {held}. Set `action` and `payoff` to the right ones.")
    if prod(dataset[chosen].sizes.values()) > limits.VALUES:
        raise InputError(f"{name}: the dataset is past the limit of {limits.VALUES:,} numbers.")
    return _from_frame(dataset[chosen].to_dataframe(), name, 0)


def _from_frame(frame: pd.DataFrame, name: str, first_row: int) -> Sheet:
    labels = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    header = [tidy("_".join(filter(None, map(as_text, label)))) for label in labels]
    columns = [_column(values) for _, values in frame.items()]
    for level, label in enumerate(frame.index.names):
        if label is not None and str(label) not in header:
            header.append(str(label))
            columns.append(_column(frame.index.get_level_values(level)))
    return Sheet(name, header, columns, first_row + np.arange(len(frame)))


def _column(values: pd.Series | pd.Index) -> pa.ChunkedArray:
    if values.dtype.kind in "iufb":
        return pa.chunked_array(
            [pa.array(values.to_numpy() if isinstance(values.dtype, np.dtype) else values)]
        )
    try:
        codes, different = pd.factorize(values)
    except TypeError:  # cells that are lists
        codes, different = pd.factorize(values.astype(str))
    texts = pa.array([*map(as_text, different), ""], pa.large_string())
    return pa.chunked_array([texts.take(np.where(codes < 0, len(different), codes))])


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
