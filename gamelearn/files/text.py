"""Delimited text. Python's `csv` says what it means; Arrow is a shortcut where the quotes leave no doubt."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from itertools import islice, tee
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from gamelearn.errors import InputError
from gamelearn.files.compression import Data, unpacked
from gamelearn.files.sheet import TOP, Sheet, Wanted, heading, merit

DELIMITERS = ",;\t|"
LONGEST_ROW = 2**26  # characters
LONGEST_TITLE = 2**14
MOST_UNEVEN = 2**14  # rows that are set aside one by one
BATCH = 2**13  # cells that are Python strings at one time
SPARSEST = 10  # cells for each byte of text, beyond ten million cells


def read_text(path: Path, wanted: Wanted, numeric: Wanted | None, encoding: str | None) -> Sheet:
    data = _utf8(path, unpacked(path), encoding)
    delimiter, above, lines = _find_header(path, data, wanted)
    header = list(map(heading, next(_reader(lines, delimiter))))
    parser = _Parser(path, delimiter, len(header), spaced=f"{delimiter} " in lines[0])
    next(parser.rows(lines, len(above) + 1), None)  # as a check of its quotes
    start, first = len("".join(above + lines).encode()), len(above) + 2
    body = pa.py_buffer(data)[start:]
    parser.check_density(body)
    breaks = parser.line_breaks(body) if data.find(b'"', start) >= 0 else False
    flags = [bool(numeric and numeric(name)) for name in header]
    if breaks is None or (table := parser.quickly(body, first, flags, breaks)) is None:
        table = parser.table(parser.rows(_lines(path, body), first))
    notes = [f"{parser.short:,} row(s) end early; their last cells count as missing."] if parser.short else []
    rows = np.arange(first, first + len(table), dtype=np.uint32)
    return Sheet(str(path), header, table.columns, rows, delimiter == ",", notes)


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


def _lines(path: Path, data: Data | pa.Buffer) -> Iterator[str]:
    text = io.TextIOWrapper(pa.BufferReader(data), "utf-8", newline="")
    while line := text.readline(LONGEST_ROW):
        if len(line) == LONGEST_ROW:
            raise InputError(f"{path}: a row is past the limit of {LONGEST_ROW:,} characters.")
        yield line


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_header(path: Path, data: Data, wanted: Wanted) -> tuple[str, list[str], list[str]]:
    """The delimiter and the lines that give the most wanted names, and the lines above them."""
    [rest] = tee(_lines(path, data), 1)
    whole, best, found, passed = copy(rest), (0, 0), None, 0
    for at in range(TOP):
        for delimiter in DELIMITERS:
            reader = _reader(copy(rest), delimiter)
            with suppress(csv.Error):  # a very wide row is one huge cell under the wrong delimiter
                if (score := merit(next(reader, []), wanted)) > best:
                    best, found = score, (delimiter, at, reader.line_num)
        passed += (length := len(next(rest, "")))
        if not length or (passed if best[0] > 1 else length) > LONGEST_TITLE:
            break
    if found is None:
        raise InputError(f"{path}: the file is empty, or has no header in its first {TOP} rows.")
    delimiter, at, count = found
    return delimiter, list(islice(whole, at)), list(islice(whole, count))


def _consists_of(body: pa.Buffer, cell: str, end: str) -> bool:
    """Whether the text is nothing but cells of this pattern, with one of the characters `end` between."""
    offsets = pa.py_buffer(np.array([0, len(body)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    return pc.match_substring_regex(whole, rf"^((?:{cell})[{end}])*(?:{cell})$")[0].as_py()


@dataclass
class _Parser:
    path: Path
    delimiter: str
    width: int
    spaced: bool  # whether a space may follow a delimiter
    short: int = field(default=0, init=False)  # rows that lack their last cells

    def check_density(self, body: pa.Buffer) -> None:
        """Short rows are filled up, so that many of them under a wide header would fill the memory."""
        if self.width > SPARSEST:
            text = np.frombuffer(body, np.uint8)
            parts = np.split(text, range(2**20, len(text), 2**20))
            rows = sum(max(np.count_nonzero(part == end) for end in b"\r\n") for part in parts)
            if rows * self.width > max(10**7, SPARSEST * len(body)):
                raise InputError(f"{self.path}: nearly all of its {rows:,} rows are empty. Delete those.")

    def rows(self, lines: Iterable[str], first: int) -> Iterator[list[str]]:
        """The cells of each row, at the header's width. `first` is the number of the first row."""
        lines, raw = tee(lines)
        reader, seen, number = _reader(lines, self.delimiter), 0, first
        try:
            for cells in reader:
                spanned, seen = list(islice(raw, reader.line_num - seen)), reader.line_num
                if len(spanned) > 1 or (len(cells) != self.width and "\n" in "".join(cells[-1:])):
                    self._check_quotes(spanned)
                yield cells if len(cells) == self.width else self._evened(cells, number)
                number += 1
        except csv.Error:
            raise InputError(
                f'{self.path}, row {number}: a quote (") is never closed, or only in a later row, or after '
                f"more than {csv.field_size_limit():,} characters. Close or remove it."
            ) from None

    def _check_quotes(self, lines: list[str]) -> None:
        """A row of several lines must be strict CSV, and not rows that two stray quotes happen to join."""
        next(_reader(lines, self.delimiter, strict=True))
        separator = re.compile(re.escape(self.delimiter) + ("" if self.spaced else "(?! )"))  # not of prose
        if sum(len(separator.findall(line)) + 1 >= max(2, self.width) for line in lines) > 1:
            raise csv.Error

    def _evened(self, cells: list[str], number: int) -> list[str]:
        cells = [] if cells and cells[0].startswith("#") else cells
        if any(map(str.strip, cells[self.width :])):
            raise InputError(
                f"{self.path}, row {number}: there are {len(cells)} cells, but {self.width} in the header. "
                f"Put quotes around names and numbers that hold a {self.delimiter!r}."
            )
        self.short += any(cells[1:]) and len(cells) < self.width
        return (cells + [""] * self.width)[: self.width]

    def table(self, rows: Iterator[list[str]]) -> pa.Table:
        schema = pa.schema((str(column), pa.string()) for column in range(self.width))
        batches = []
        while batch := list(islice(rows, max(1000, BATCH // self.width))):
            batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
        return pa.Table.from_batches(batches, schema)

    def line_breaks(self, body: pa.Buffer) -> bool | None:
        """Whether quoted cells hold line breaks. None if only `rows` can tell what the quotes mean."""
        mark = rf"\x{ord(self.delimiter):02x}"
        end = rf"{mark}\r\n"
        quoted, rest = r'"([^"\r\n]|"")*"', rf'([^" {end}][^{end}]*)?'
        if _consists_of(body, rf"({quoted}| *){rest}|{quoted} +", end):
            return False
        comma = "" if self.spaced else f"|{mark} "
        prose = rf'"([^"{mark}]|""{comma})*"'  # which cannot hide a row
        return _consists_of(body, rf"{quoted}|{prose}| *{rest}", end) or None

    def quickly(self, body: pa.Buffer, first: int, numeric: list[bool], breaks: bool) -> pa.Table | None:
        """What `rows` gives where `line_breaks` knows the quotes, perhaps with numbers where `numeric`.

        None if too many rows are uneven for a shortcut.
        """
        names, uneven = list(map(str, range(self.width))), {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            uneven[row.number - 1] = row.text
            return "skip" if len(uneven) < MOST_UNEVEN else "error"

        def parse(careful: bool) -> pa.Table:
            numbers = self.delimiter == "," and not careful
            types = [pa.float64() if numbers and flag else pa.string() for flag in numeric]
            block = min(max(2**22, 2**12 * self.width), 2**30)
            return arrow_csv.read_csv(
                pa.BufferReader(body),
                arrow_csv.ReadOptions(use_threads=not careful, block_size=block, column_names=names),
                arrow_csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=breaks,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside if careful else None,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict(zip(names, types, strict=True)),
                    null_values=["", "NA"],
                    check_utf8=False,
                ),
            )

        for careful in (False, True):  # for words among numbers, and uneven rows, which threads cannot place
            with suppress(pa.ArrowInvalid):
                table = parse(careful)
                break
        else:
            return None
        if not uneven:
            return table
        evened = (
            self._evened(next(_reader([text], self.delimiter)), first + at) for at, text in uneven.items()
        )
        table = pa.concat_tables([table, self.table(evened)])
        added = np.isin(np.arange(len(table)), list(uneven))
        return table.take(np.argsort(np.argsort(added, kind="stable")))
