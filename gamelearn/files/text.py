"""Delimited text."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pandas.io.common import get_handle
from pyarrow import csv as arrow_csv

from gamelearn.errors import InputError
from gamelearn.files.sheet import Sheet, tidy

Wanted = Callable[[str], bool]  # whether a column's name is one that the caller looks for
DELIMITERS = ",;\t|"
TOP = 100  # the header is among this many first rows
LONGEST_ROW = 2**26  # characters
LARGEST_FILE = 2**32  # bytes of text


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> tuple[tuple[int, int], int]:
    """How well the best row serves as the header, and which it is: wanted names count first, then width."""
    merit = [(sum(map(wanted, filter(None, row))), sum(map(bool, row))) for row in rows[:TOP]]
    best = max(merit, default=(0, 0))
    return best, merit.index(best) if merit else 0


def read_text(path: Path, wanted: Wanted, encoding: str | None) -> Sheet:
    data = _utf8(path, encoding)
    return _body(path, data, *_layout(path, data, wanted))


def _utf8(path: Path, encoding: str | None) -> bytes:
    buffer = io.BytesIO()
    with get_handle(path.resolve(), "rb", compression="infer", is_text=False) as opened:
        while buffer.write(opened.handle.read(2**24)):
            if buffer.tell() > LARGEST_FILE:
                raise InputError(
                    f"{path}: the text is past the limit of {LARGEST_FILE:,} bytes. Use Parquet."
                )
    data = buffer.getvalue()
    encoding = encoding or json.detect_encoding(data)  # by the byte-order mark
    try:
        return data if encoding == "utf-8" and data.isascii() else data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        row = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, row {row}: this is not {encoding} text. Save it as CSV UTF-8, or set `encoding` "
            "(Excel's plain CSV is usually `cp1252`)."
        ) from None
    except LookupError:
        raise InputError(f"encoding: {encoding!r} is not known. Try `cp1252` or `utf-16`.") from None


def _layout(path: Path, data: bytes, wanted: Wanted) -> tuple[str, int, list[str]]:
    """The delimiter, and the header's line and names."""
    text, lines = io.TextIOWrapper(io.BytesIO(data), "utf-8"), []
    for line in islice(iter(lambda: text.readline(LONGEST_ROW), ""), TOP):
        lines.append(line)
        if len(line) == LONGEST_ROW:
            raise InputError(f"{path}: a row is past the limit of {LONGEST_ROW:,} characters.")
        if len(line) > 2**14:
            break  # no title is so long
    split = {delimiter: [_cells(line, delimiter) for line in lines] for delimiter in DELIMITERS}
    found = {delimiter: find_header(rows, wanted) for delimiter, rows in split.items()}
    delimiter = max(found, key=lambda delimiter: found[delimiter][0])
    (_, width), at = found[delimiter]
    if not width:
        raise InputError(f"{path}: the file is empty.")
    return delimiter, at + 1, split[delimiter][at]


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return [
            tidy(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        ]
    except csv.Error:  # a very wide row is one huge cell under the wrong delimiter
        return [line[:80]]


def _body(path: Path, data: bytes, delimiter: str, line: int, header: list[str]) -> Sheet:
    names, uneven = [str(column) for column in range(len(header))], {}

    def set_aside(row: Any) -> str:
        uneven[row.number] = row.text
        return "skip"

    reading = arrow_csv.ReadOptions(
        use_threads=False,  # threads lose the row numbers
        block_size=min(max(2**22, 2**12 * len(header)), 2**30),
        skip_rows=line,
        column_names=names,
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
    )
    as_strings = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    body = pa.BufferReader(data if data.endswith(b"\n") else data + b"\n")
    table = arrow_csv.read_csv(body, reading, parsing, as_strings)
    rows, notes = line + 1 + np.arange(len(table) + len(uneven)), []
    if uneven:
        cells, short = _evened(path, uneven, delimiter, len(header))
        added = np.isin(rows, list(uneven))
        table = pa.concat_tables([table, pa.table(list(map(list, zip(*cells, strict=True))), names)])
        table = table.take(np.argsort(np.argsort(added, kind="stable")))
        if short:
            notes.append(f"{short:,} row(s) end early; their last cells count as missing.")
    return Sheet(str(path), header, table.columns, rows, delimiter == ",", notes)


def _evened(path: Path, uneven: dict[int, str], delimiter: str, width: int) -> tuple[list[list[str]], int]:
    """Rows with more or fewer cells than the header, at its width; and how many lack some."""
    rows, short = [], 0
    for number, text in uneven.items():
        cells = [] if text.startswith("#") else _cells(text, delimiter)
        if any(cells[width:]):
            raise InputError(
                f"{path}, row {number}: there are {len(cells)} cells, but {width} in the header. "
                f"Put quotes around names and numbers that hold a {delimiter!r}."
            )
        if text.count('"') % 2 and "\n" in text:
            raise InputError(f'{path}, row {number}: a quote (") is never closed. Close or remove it.')
        short += any(cells) and len(cells) < width
        rows.append((cells + [""] * width)[:width])
    return rows, short
