"""The conditions under which a simulator is asked."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gamelearn.errors import InputError
from gamelearn.files.formats import read_sheet
from gamelearn.files.numbers import numbers
from gamelearn.files.sheet import Sheet, heading, key
from gamelearn.settings import limits


def read_conditions(conditions: Any) -> tuple[list[dict[str, Any]], np.ndarray]:
    """The keywords of each condition, and weights that sum to 1.

    `conditions` is None, `{name: values}` for every combination, a list of rows, or the path of a table.
    """
    if isinstance(conditions, str):
        sheet = read_sheet(conditions, lambda name: name[:1].isalpha())
        columns = {heading(name): _column(sheet, at) for at, name in enumerate(sheet.header) if heading(name)}
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    elif isinstance(conditions, dict):
        rows = [dict(zip(conditions, row, strict=True)) for row in product(*conditions.values())]
    else:
        rows = conditions or [{}]
    if not 0 < len(rows) <= limits.CONDITIONS:
        raise InputError(f"conditions: expected 1 to {limits.CONDITIONS:,} of them, not {len(rows):,}.")
    weights = [next((value for name, value in row.items() if key(name) == "weight"), 1) for row in rows]
    keywords = [{name: _whole(value) for name, value in row.items() if key(name) != "weight"} for row in rows]
    for at, (row, weight) in enumerate(zip(keywords, weights, strict=True)):
        if row.keys() != keywords[0].keys() or any(pd.isna(value) or value == "" for value in row.values()):
            raise InputError(f"conditions: number {at + 1} lacks a value that another has: {row}.")
        if isinstance(weight, str) or not weight >= 0:
            raise InputError(f"conditions: the weight of {row} should be a number from 0 up, not {weight!r}.")
        if row in keywords[:at]:
            raise InputError(f"conditions: {row} is listed twice. Keep one, with the sum of their weights.")
    if not sum(weights):
        raise InputError("conditions: every weight is 0.")
    return keywords, np.array(weights) / sum(weights)


def _column(sheet: Sheet, at: int) -> list[Any]:
    """Numbers if any cell is one, so that a mistyped cell is reported rather than passed as text."""
    texts = list(sheet.texts(at))
    return numbers(sheet, at).tolist() if any(text.lstrip("+-.")[:1].isdigit() for text in texts) else texts


def _whole(value: Any) -> Any:
    """270.0 is the condition 270, and has its answers."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
