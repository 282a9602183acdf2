"""Delimited text, which Arrow parses."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gamelearn.errors import InputError
from gamelearn.files.compression import Data, unpacked
from gamelearn.files.header import DELIMITERS, find_header
from gamelearn.files.sheet import Sheet, Wanted, heading
from gamelearn.files.stray_quotes import STRAY, Style

SPARSEST = 10  # cells for each byte of text, beyond ten million cells
COMMENT = re.compile(r"#(?!\d).*")  # `#1` is a name
# Arrow cannot skip the spaces before an opening quote. A doubled quote before a word opens no cell.
PADDING = re.compile(rf' (?<![^\r\n{DELIMITERS}] ) *(?="(?!"[^"\s{DELIMITERS}]))'.encode())


def read_text(path: Path, wanted: Wanted, numeric: Wanted | None, encoding: str | None) -> Sheet:
    data = _utf8(path, unpacked(path), encoding)
    if data.find(b'"') >= 0 and data.find(b" ") >= 0:
        data = PADDING.sub(b"", data)
    title, style, names = find_header(path, data, wanted)
    start = len("".join(title).encode())
    text, header = pa.py_buffer(data)[start:], list(map(heading, names))
    quoted = data.find(b'"', max(data.find(b"\n", start), start)) >= 0  # many programs quote only the header
    width, first, uneven = len(names), len(title) + 2, {}
    if width > SPARSEST:  # empty rows are filled up
        count = max(np.count_nonzero(np.frombuffer(text, np.uint8) == end) for end in b"\r\n") - 1
        if count * width > max(10**7, SPARSEST * len(text)):
            raise InputError(f"{path}: nearly all of its {count:,} rows are empty. Delete those.")

    def parse(text: Data, numbers: Wanted | None = None, set_aside: Callable | None = None) -> pa.Table:
        """The rows below the first. Threads cannot tell the number of a row that is set aside."""
        types = {str(at): "double" if numbers and numbers(name) else "utf8" for at, name in enumerate(header)}
        block = min(max(2**22, 2**12 * width), 2**30)
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(
                use_threads=not set_aside, block_size=block, column_names=list(types), skip_rows_after_names=1
            ),
            csv.ParseOptions(
                delimiter=style.delimiter,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=types, null_values=["", "NA"], check_utf8=False),
        )

    def set_aside(row: csv.InvalidRow) -> str:
        uneven[row.number - 2] = row.text, row.actual_columns - width
        return "skip"

    try:
        table = parse(text, numeric if style.delimiter == "," else None)
    except pa.ArrowInvalid:  # words among numbers, or rows of another width
        table = parse(text if data[-1:] == b"\n" else text.to_pybytes() + b"\n", set_aside=set_aside)
    notes = []
    if uneven:
        rows = (_evened(f"{path}, row {first + at}", *row, style, width) for at, row in uneven.items())
        try:
            evened = parse("".join(["header\n", *rows]).encode())
        except pa.ArrowInvalid:
            raise InputError(f"{path}, row {first + max(uneven)}: {STRAY}") from None
        added = np.isin(np.arange(len(table) + len(evened)), list(uneven))
        table = pa.concat_tables([table, evened]).take(np.argsort(np.argsort(added, kind="stable")))
        if short := sum(1 - width < extra < 0 and not COMMENT.match(row) for row, extra in uneven.values()):
            notes.append(f"{short:,} row(s) end early; their last cells count as missing.")
    if quoted and (at := style.joined_row(table, data[-256:])) is not None:
        raise InputError(f"{path}, row {first + at}: {STRAY}")
    numbers = np.arange(first, first + len(table), dtype=np.uint32)
    return Sheet(str(path), header, table.columns, numbers, style.delimiter == ",", notes)


def _utf8(path: Path, data: Data, encoding: str | None) -> Data:
    encoding = encoding or json.detect_encoding(data[:4])  # by the byte-order mark
    if encoding == "utf-8" and np.frombuffer(data, np.uint8).max(initial=0) < 128:
        return data
    try:
        return str(data, encoding).encode()
    except UnicodeDecodeError as error:
        if b"\0" in data[:1024]:  # no encoding would help
            raise ValueError("it is not text") from None
        row = data[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, row {row}: this is not {encoding} text. Save it as CSV UTF-8, or set `encoding` "
            "(Excel's plain CSV is usually `cp1252`)."
        ) from None
    except LookupError:
        raise InputError(f"encoding: {encoding!r} is not known. Try `cp1252` or `utf-16`.") from None


def _evened(place: str, row: str, extra: int, style: Style, width: int) -> str:
    """A row with `extra` cells too many, or too few, as a line of the header's width."""
    if COMMENT.fullmatch(row):
        return "\n"
    if style.joins_rows(row, width + min(extra, 0)):
        raise InputError(f"{place}: {STRAY}")
    row, *surplus = row.rsplit(style.delimiter, max(extra, 0))
    if any(cell.strip() not in ("", '""') for cell in surplus):
        raise InputError(
            f"{place}: there are {width + extra} cells, but {width} in the header. "
            f"Put quotes around names and numbers that hold a {style.delimiter!r}."
        )
    return row + style.delimiter * -extra + "\n"
