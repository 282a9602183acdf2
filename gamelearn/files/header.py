"""Where the header of delimited text is: the row with the most names that the caller looks for."""

import io
import re
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from gamelearn.errors import InputError
from gamelearn.files.compression import Data
from gamelearn.files.sheet import TOP, Wanted, header_score
from gamelearn.files.stray_quotes import STRAY, Style

DELIMITERS = ",;\t|"
LONGEST_ROW = 2**26  # bytes
LONGEST_TITLE = 2**15  # characters above the header


def find_header(path: Path, data: Data, wanted: Wanted) -> tuple[list[str], Style, list[str]]:
    """The lines above the header, how cells are separated, and the header's cells."""
    top = pa.BufferReader(pa.py_buffer(data)[:LONGEST_ROW])
    text = io.TextIOWrapper(top, "utf-8", "ignore", newline="")
    lines = text.readlines(LONGEST_TITLE)
    if sum(map(len, lines)) >= LONGEST_ROW:
        raise InputError(f"{path}: a row is past the limit of {LONGEST_ROW:,} characters.")
    scores = [header_score(re.split(f'["{DELIMITERS}]', line), wanted) for line in lines[:TOP]]
    if not any(map(any, scores)):
        raise InputError(f"{path}: the file is empty, or has no header in its first {TOP} rows.")
    best = max(scores)
    last = max(at for at, found in enumerate(scores) if found == best)
    lines += text.readlines(2**18)
    # A quote that is open further up may belong to a heading of several lines.
    starts = [at for at in range(last + 1) if scores[at] == best or lines[at].count('"') % 2 or not best[0]]
    rows = ((at, *_first_row(lines[at:])) for at in starts if lines[at].strip())
    at, delimiter, names = max(rows, key=lambda row: header_score(row[2], wanted))
    spaced = any(2 * line.count(f"{delimiter} ") > line.count(delimiter) for line in lines[at : at + 2])
    style = Style(delimiter, "\0" if spaced else f"{delimiter} ")
    if style.joins_rows(delimiter.join(names), len(names)):
        raise InputError(f"{path}, row {at + 1}: {STRAY}")
    return lines[:at], style, names


def _first_row(lines: list[str]) -> tuple[str, list[str]]:
    """Its delimiter and its cells. Where it holds several marks, CleverCSV chooses by the rows below."""
    marks = [mark for mark in DELIMITERS if mark in lines[0]] or list(DELIMITERS)
    delimiter = marks[0]
    if len(marks) > 1:
        from clevercsv.consistency import ConsistencyDetector  # slow to import
        from clevercsv.dialect import SimpleDialect

        dialects = [SimpleDialect(mark, '"', "") for mark in marks]
        scores = ConsistencyDetector().compute_consistency_scores("".join(lines[:10]), dialects)
        delimiter = str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)
    text = ("".join(lines if lines[0].count('"') % 2 else lines[:1]) + '\n"\n').encode()  # ends any quote
    read = csv.ReadOptions(use_threads=False, block_size=len(text))
    parse = csv.ParseOptions(delimiter=delimiter, invalid_row_handler=lambda _: "skip")
    return delimiter, csv.read_csv(pa.BufferReader(text), read, parse).column_names
