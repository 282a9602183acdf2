"""Edge lists, and the positions of players on a map."""

from typing import Any

import numpy as np
import pandas as pd

from gamelearn.files.escapes import unprotect
from gamelearn.files.formats import read_sheet
from gamelearn.files.numbers import numbers
from gamelearn.files.sheet import Sheet, key


def read_edges(path: Any) -> pd.DataFrame:
    """The columns `source` and `target`, as text, and `share` if the file has it."""
    sheet = read_sheet(path, lambda name: key(name) in ("source", "target", "share"))
    edges = _frame(sheet, ["source", "target"], [] if sheet.find("share") is None else ["share"])
    return edges.assign(**{name: edges[name].map(unprotect) for name in ("source", "target")})


def read_positions(path: Any) -> pd.DataFrame:
    """The columns `player`, as text, `x` and `y`."""
    sheet = read_sheet(path, lambda name: key(name) in ("player", "x", "y"))
    return _frame(sheet, ["player"], ["x", "y"])


def _frame(sheet: Sheet, names: list[str], values: list[str]) -> pd.DataFrame:
    """Full rows, one for each combination of `names`."""
    columns = {name: sheet.texts(sheet.require(name)) for name in names}
    columns |= {name: numbers(sheet, sheet.require(name)) for name in values}
    for name, column in columns.items():
        if len(empty := np.flatnonzero(column == "" if name in names else np.isnan(column))):
            raise sheet.error(f"the {name} is empty. Fill it in, or delete the row.", empty[0])
    frame = pd.DataFrame(columns).drop_duplicates()
    if len(again := frame.index[frame.duplicated(names)]):
        who = ", ".join(repr(name) for name in frame.loc[again[0], names])
        raise sheet.error(f"an earlier row has other numbers for {who}. Keep one of them.", again[0])
    return frame.reset_index(drop=True)
