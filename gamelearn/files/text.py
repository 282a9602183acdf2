"""Delimited text."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pandas.io.common import get_handle
from pyarrow import csv as arrow_csv

from gamelearn.errors import InputError
from gamelearn.files.sheet import Sheet, tidy

Wanted = Callable[[str], bool]  # whether a column's name is one that the caller looks for
Data = bytes | mmap
UNCLOSED = 'a quote (") is never closed. Close or remove it.'
DELIMITERS = ",;\t|"
TOP = 100  # the header is among this many first rows
LONGEST_ROW = 2**26  # characters
LARGEST_FILE = 2**32  # bytes of text


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> tuple[tuple[int, int], int]:
    """How well the best row serves as the header, and which it is: wanted names count first, then width."""
    merit = [(sum(map(wanted, filter(None, row))), sum(map(bool, row))) for row in rows[:TOP]]
    best = max(merit, default=(0, 0))
    return best, merit.index(best) if merit else 0


def read_text(path: Path, wanted: Wanted, numeric: Wanted | None, encoding: str | None) -> Sheet:
    data = _utf8(path, _bytes(path), encoding)
    return _body(path, data, *_layout(path, data, wanted), numeric)


def _bytes(path: Path) -> Data:
    with get_handle(path.resolve(), "rb", compression="infer", is_text=False) as opened:
        if opened.compression["method"] is None and 0 < path.stat().st_size <= LARGEST_FILE:
            return mmap(opened.handle.fileno(), 0, access=ACCESS_READ)
        buffer = io.BytesIO()
        while buffer.write(opened.handle.read(2**24)):
            if max(buffer.tell(), path.stat().st_size) > LARGEST_FILE:
                raise InputError(
                    f"{path}: the text is past the limit of {LARGEST_FILE:,} bytes. Use Parquet."
                )
    return buffer.getvalue()


def _utf8(path: Path, data: Data, encoding: str | None) -> Data:
    encoding = encoding or json.detect_encoding(data[:4])  # by the byte-order mark
    if encoding == "utf-8" and np.frombuffer(data, np.uint8).max(initial=0) < 128:
        return data
    try:
        return str(data, encoding).encode()
    except UnicodeDecodeError as error:
        row = data[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, row {row}: this is not {encoding} text. Save it as CSV UTF-8, or set `encoding` "
            "(Excel's plain CSV is usually `cp1252`)."
        ) from None
    except LookupError:
        raise InputError(f"encoding: {encoding!r} is not known. Try `cp1252` or `utf-16`.") from None


def _layout(path: Path, data: Data, wanted: Wanted) -> tuple[str, int, list[str]]:
    """The delimiter, and the header's line and names."""
    text, lines = io.TextIOWrapper(pa.BufferReader(data), "utf-8"), []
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


def _body(
    path: Path, data: Data, delimiter: str, line: int, header: list[str], numeric: Wanted | None
) -> Sheet:
    names, uneven = [str(column) for column in range(len(header))], {}

    def set_aside(row: Any) -> str:
        uneven[row.number] = row.text
        return "skip"

    def parse(data: Data, careful: bool) -> pa.Table:
        block = min(max(2**22, 2**12 * len(names)), 2**30)
        types = dict.fromkeys(names, pa.string())
        if numeric and delimiter == "," and not careful:
            types |= {name: pa.float64() for name, title in zip(names, header, strict=True) if numeric(title)}
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                use_threads=not careful, block_size=block, skip_rows=line, column_names=names
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=data.find(b'"') >= 0,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside if careful else None,
            ),
            arrow_csv.ConvertOptions(column_types=types, null_values=["", "NA"], check_utf8=False),
        )

    try:
        table = parse(data, careful=False)
    except pa.ArrowInvalid:  # words among numbers, or uneven rows, whose place threads do not know
        table = parse(data[:] + b"\n", careful=True)
    if len(table) and str(table.columns[-1][-1].as_py()).count("\n") > 2:
        raise InputError(f"{path}, row {line + len(table) + len(uneven)}: {UNCLOSED}")
    rows, notes = np.arange(line + 1, line + 1 + len(table) + len(uneven), dtype=np.uint32), []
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
            raise InputError(f"{path}, row {number}: {UNCLOSED}")
        short += any(cells[1:]) and len(cells) < width
        rows.append((cells + [""] * width)[:width])
    return rows, short
