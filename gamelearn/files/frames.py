"""From a data frame to a `Sheet`."""

import numpy as np
import pandas as pd
import pyarrow as pa

from gamelearn.files.sheet import Sheet, as_text, heading, tidy


def from_frame(frame: pd.DataFrame, name: str, first_row: int) -> Sheet:
    labels = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    header = [heading("_".join(filter(None, map(as_text, label)))) for label in labels]
    values: list[pd.Series | pd.Index] = [column for _, column in frame.items()]
    for level, label in enumerate(frame.index.names):
        if label is not None and str(label) not in header:
            header.append(str(label))
            values.append(frame.index.get_level_values(level))
    levels = {
        at: [tidy(as_text(level)) for level in column.dtype.categories]
        for at, column in enumerate(values)
        if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    }
    return Sheet(name, header, list(map(_column, values)), first_row + np.arange(len(frame)), levels=levels)


def _column(values: pd.Series | pd.Index) -> pa.ChunkedArray:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iufb":
        return pa.chunked_array([np.asarray(values, values.dtype.newbyteorder("="))])
    if values.dtype.kind in "iufb":
        return pa.chunked_array([pa.array(values)])
    if isinstance(values.dtype, pd.StringDtype):
        return pa.table({"text": values})["text"].fill_null("")
    try:
        codes, different = pd.factorize(values)
    except TypeError:  # cells that are lists
        codes, different = pd.factorize(values.astype(str))
    texts = pa.array([*map(as_text, different), ""], pa.large_string())
    return pa.chunked_array([texts.take(np.where(codes < 0, len(different), codes))])
