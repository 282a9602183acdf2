"""Numbers as people write them. Where `1,234` could be either of two numbers, nothing is guessed."""

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gamelearn.files.sheet import Sheet, is_text

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "--", "—", ".", "?"]
MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one between thousands
GLANCE = 1000  # cells that usually settle a column's decimal mark


def numbers(sheet: Sheet, column: int, decimal: str | None = None, cure: str = "") -> np.ndarray:
    """A column's finite numbers, NaN where a cell is empty. `cure` adds to the message about a word."""
    cells = sheet.columns[column]
    values: np.ndarray | None
    if not is_text(cells) or not len(cells):
        chunks = pc.cast(
            cells, pa.float64(), safe=False
        ).chunks  # numpy's fresh memory is quicker than Arrow's
        values = np.concatenate([[], *(chunk.to_numpy(zero_copy_only=False) for chunk in chunks)])
    elif (values := _plain(sheet, cells, decimal)) is None:
        values = _written(sheet, column, decimal, cure).to_numpy()
    if np.isinf(values).any():
        raise sheet.error(
            f"the value in column {sheet.header[column]!r} is infinite. Correct it, or empty the cell if it "
            "is unknown.",
            int(np.isinf(values).argmax()),
        )
    return values


def holds_numbers(sheet: Sheet, column: int) -> bool:
    """Whether most of the cells that are not empty do."""
    if not is_text(sheet.columns[column]):
        return True
    text = _cleaned(sheet.columns[column]).drop_null()
    return 2 * np.sum(_fits(text, "point") | _fits(text, "comma")) >= len(text)


def _plain(sheet: Sheet, cells: pa.ChunkedArray, decimal: str | None) -> np.ndarray | None:
    """The quick way, for cells that a program wrote."""
    if decimal is None:
        first = " ".join(cells[:50].to_pylist())
        shown = [
            mark for mark, (sign, _) in MARKS.items() if re.search(rf"[{sign}](\d\d?|\d{{4,}})\b", first)
        ]
        decimal = "point" if sheet.points and "," not in first else shown[0] if len(shown) == 1 else None
    if decimal is None or (decimal == "comma" and pc.any(pc.match_substring(cells, ".")).as_py()):
        return None

    def convert(text: pa.Array) -> pa.Array:
        text = pc.replace_substring(text, ",", ".") if decimal == "comma" else text
        missing = pc.is_in(text, pa.array(["", "NA"], text.type))
        return pc.cast(pc.if_else(missing, None, text) if missing.true_count else text, pa.float64())

    with suppress(pa.ArrowInvalid), ThreadPoolExecutor(pa.cpu_count()) as pool:
        return pa.chunked_array(pool.map(convert, cells.chunks)).to_numpy()
    return None


def _written(sheet: Sheet, column: int, decimal: str | None, cure: str) -> pa.ChunkedArray:
    text, name = _cleaned(sheet.columns[column]), sheet.header[column]
    fits = {mark: _fits(text, mark) for mark in MARKS}
    if len(words := np.flatnonzero(~fits["point"] & ~fits["comma"])):
        raise sheet.error(
            f"{sheet.cell(column, words[0])!r} in column {name!r} is not a number ({len(words):,} such "
            f"cell(s)). Correct it, or empty the cell if it is unknown.{cure}",
            words[0],
        )
    if decimal is None and fits["point"].all() and fits["comma"].all():
        decimal = _left_open(sheet, column, text)
    decimal = decimal or max(MARKS, key=lambda mark: fits[mark].sum())
    if len(odd := np.flatnonzero(~fits[decimal])):
        raise sheet.error(
            f"{sheet.cell(column, odd[0])!r} does not fit the decimal {decimal} of column {name!r}. "
            "Write all of its numbers in one way.",
            odd[0],
        )
    text = pc.replace_substring(text, MARKS[decimal][1], "")
    text = pc.replace_substring(text, ",", ".") if decimal == "comma" else text
    values = pc.cast(pc.utf8_rtrim(text, "%"), pa.float64())
    percent = pc.ends_with(text, "%")
    _check_units(sheet, column, percent.fill_null(False).to_numpy(), np.abs(values.to_numpy()) > 0)
    return pc.if_else(percent, pc.divide(values, 100.0), values)


def _check_units(sheet: Sheet, column: int, percent: np.ndarray, nonzero: np.ndarray) -> None:
    """A column has one currency, which cells may leave out, or percentages throughout. Zero fits any unit."""
    rows, cells = np.flatnonzero(nonzero), sheet.columns[column].filter(pa.array(nonzero))
    differs = percent[rows] != percent[rows[:1]]
    pair = [0, differs.argmax()] if differs.any() else []
    priced = pc.match_substring_regex(cells, r"\p{Sc}").to_numpy()
    if not pair and priced.any():
        first = int(priced.argmax())
        sign = next(sign for sign in cells[first].as_py() if unicodedata.category(sign) == "Sc")
        differs = priced & ~pc.match_substring(cells, sign).to_numpy()
        pair = [first, differs.argmax()] if differs.any() else []
    if pair:
        one, other = rows[pair]
        raise sheet.error(
            f"{sheet.cell(column, other)!r} in column {sheet.header[column]!r} is in another unit than "
            f"{sheet.cell(column, one)!r} in row {sheet.rows[one]}. Write all of its numbers in one unit.",
            other,
        )


def _left_open(sheet: Sheet, column: int, text: pa.ChunkedArray) -> str:
    """The decimal mark of a column whose every cell fits both."""
    marked = np.flatnonzero(pc.match_substring_regex(text, "[.,]").fill_null(False).to_numpy())
    if not len(marked) or (sheet.points and not pc.any(pc.match_substring(text, ",")).as_py()):
        return "point"
    others = {_shown(_cleaned(cells[:GLANCE])) for cells in sheet.columns[:GLANCE] if is_text(cells)} - {None}
    if len(others) != 1:
        raise sheet.error(
            f"{sheet.cell(column, marked[0])!r} in column {sheet.header[column]!r} could be a fraction or "
            "thousands. Set `decimal` to `point` or `comma`.",
            marked[0],
        )
    return str(others.pop())


def _shown(text: pa.ChunkedArray) -> str | None:
    """The only decimal mark that all of the cells fit."""
    fitting = [mark for mark in MARKS if _fits(text, mark).all()]
    return fitting[0] if len(fitting) == 1 else None


def _cleaned(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_lower(cells)
    for pattern, replacement in (
        (r"^[\s\pZ'\p{Sc}]+|[\s\pZ\p{Sc}]+$", ""),
        (r"[−–]", "-"),
        (r"^\((.*)\)$|^(.*\d)-$", r"-\1\2"),  # an accountant's minus
        (r"^([+-]?)\pZ*\p{Sc}\pZ*", r"\1"),
        (r"[\pZ'’](\d{3}\b|%)", r"\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.if_else(pc.is_in(text, pa.array(MISSING, text.type)), None, text)


def _fits(text: pa.ChunkedArray, decimal: str) -> np.ndarray:
    mark, thousands = (f"[{sign}]" for sign in MARKS[decimal])
    whole = rf"(\d+|[1-9]\d{{0,2}}({thousands}\d{{2,3}})*{thousands}\d{{3}})"
    pattern = rf"^[+-]?(({whole}({mark}\d*)?|{mark}\d+)(e[+-]?\d+)?%?|inf|infinity)$"
    return pc.match_substring_regex(text, pattern).fill_null(True).to_numpy()
