"""Edge lists, and the positions of players on a map."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from gamelearn.files.escapes import folded, unprotect
from gamelearn.files.formats import read_sheet
from gamelearn.files.numbers import numbers
from gamelearn.files.sheet import TOTAL, Sheet, key


def read_edges(path: Any) -> pd.DataFrame:
    """The columns `source` and `target`, as text, and `share` if the file has it."""
    sheet = read_sheet(path, lambda name: key(name) in ("source", "target", "share"))
    source, target = (sheet.texts(sheet.require(name)) for name in ("source", "target"))
    sheet = sheet.keep(~_totals(source, target))
    _check_spellings(sheet)
    edges = _frame(sheet, ["source", "target"], [] if sheet.find("share") is None else ["share"])
    return edges.assign(**{name: edges[name].map(unprotect) for name in ("source", "target")})


def read_positions(path: Any) -> pd.DataFrame:
    """The columns `player`, as text, `x` and `y`."""
    sheet = read_sheet(path, lambda name: key(name) in ("player", "x", "y"))
    player, x, y = (sheet.texts(sheet.require(name)) for name in ("player", "x", "y"))
    sheet = sheet.keep(~_totals(player, np.where((x == "") | (y == ""), "", player)))
    return _frame(sheet, ["player"], ["x", "y"])


def _totals(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Rows such as `Total,12` or `Total,`. In `Total,Shell`, and if it has other rows, `Total` is a player."""
    count = Counter([*first, *second])
    return np.array(
        [
            bool(TOTAL.fullmatch(name)) and (not other or (count[name] == 1 and other.isdecimal()))
            for name, other in zip(first, second, strict=True)
        ],
        bool,
    )


def _check_spellings(sheet: Sheet) -> None:
    """`A` and `a` are two players if an edge joins them, or if each is both a source and a target."""
    source, target = (sheet.texts(sheet.require(name)) for name in ("source", "target"))
    both, edges = set(source) & set(target), set(zip(source, target, strict=True))
    usual: dict[str, str] = {}
    for name, _ in Counter([*source, *target]).most_common():
        other = usual.setdefault(folded(name), name)
        if other != name and not {name, other} <= both and not {(name, other), (other, name)} & edges:
            raise sheet.error(
                f"{name!r} is {other!r} in another spelling. Write it in one way, or rename one of the players.",
                int(np.argmax((source == name) | (target == name))),
            )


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
