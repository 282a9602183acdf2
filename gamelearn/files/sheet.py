"""A table of any format, with its columns as they were saved, and the row numbers that an editor shows."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from gamelearn.errors import InputError
from gamelearn.settings.base import suggest

INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b")) | dict.fromkeys(map(ord, "\xa0\u202f"), " ")
WHOLE = re.compile(r"-?\d+[.,]0")
TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|mean|average", re.I)  # in place of a name
TOP = 100  # the header is among this many first rows
Wanted = Callable[[str], bool]  # whether a column's name is one that the caller looks for


def key(name: str) -> str:
    """What is left of a column's name without its case and spacing."""
    return re.sub(r"[\s_-]+", "_", tidy(name).casefold())


def tidy(name: str) -> str:
    """A name without what no one can see."""
    plain = name.isascii() and name.isprintable()
    return (name if plain else unicodedata.normalize("NFC", name.translate(INVISIBLE))).strip()


def heading(name: str) -> str:
    """A column's name on one line."""
    return " ".join(filter(None, map(str.strip, tidy(name).splitlines())))


def header_score(row: Sequence[str], wanted: Wanted) -> tuple[int, int]:
    """How well a row serves as the header: by its wanted names or, if it has hardly any, by its width."""
    names = list(filter(None, map(heading, row)))
    matches = sum(map(wanted, names))
    return matches, 1 if matches > 1 else len(names)


def choose(path: Path, names: list[str], chosen: str | None, rate: Callable[[str], tuple[int, int]]) -> str:
    """Which of a file's tables to read: the `chosen` one, or that whose header has the highest score."""
    if chosen is not None and chosen not in names:
        raise InputError(f"{path}: there is no sheet {chosen!r}. {suggest(chosen, names)}")
    if chosen is not None or len(names) == 1:
        return names[0] if chosen is None else chosen
    scores = {name: rate(name) for name in names}
    best = max(names, key=scores.__getitem__)
    if scores[best][0] and len(rivals := [name for name in names if scores[name][0] == scores[best][0]]) > 1:
        raise InputError(f"{path}: {', '.join(rivals)} each hold such a table. Set `sheet` to one of them.")
    return best


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str  # for messages
    header: list[str]
    columns: list[pa.ChunkedArray]  # text, or numbers where the format knows them
    rows: np.ndarray
    points: bool = True  # whether 1.234 is a fraction, where nothing else tells
    notes: list[str] = field(default_factory=list)
    levels: dict[int, list[str]] = field(default_factory=dict)  # of columns whose labels come with an order

    def error(self, message: str, position: int | None = None) -> InputError:
        place = "" if position is None else f", row {self.rows[position]}"
        return InputError(f"{self.name}{place}: {message}")

    def find(self, name: str) -> int | None:
        found = self._positions.get(key(name), [])
        found = [column for column in found if self.header[column] == name] or found
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are called {name!r}. Rename all but one.")
        return found[0] if found else None

    def require(self, name: str, cure: str = "Rename the column that holds it.") -> int:
        column = self.find(name)
        if column is None:
            names = [name[:40] for name in self.header if name]
            hint = suggest(name, names[:30]) if names else ""
            raise self.error(f"there is no column {name!r}. {hint} {cure}")
        return column

    def labels(self, column: int, counts: bool = False) -> tuple[np.ndarray, list[str]]:
        """Each row's position among the column's different texts (-1 where it is empty), and those texts.

        If the column `counts` things, `7.0` is `7`.
        """
        cells = self.columns[column]
        if not len(cells):
            return np.empty(0, np.int32), []
        encoded = cells.dictionary_encode().combine_chunks()
        texts = [tidy(as_text(value)) for value in encoded.dictionary.to_pylist()]
        texts = [text[:-2] if WHOLE.fullmatch(text) else text for text in texts] if counts else texts
        positions = {text: at for at, text in enumerate(dict.fromkeys(filter(None, texts)))}
        codes = (encoded.indices.fill_null(len(texts)) if cells.null_count else encoded.indices).to_numpy()
        if len(positions) < len(texts) or cells.null_count:
            codes = np.array([*(positions.get(text, -1) for text in texts), -1], np.int32)[codes]
        return codes, list(positions)

    def texts(self, column: int) -> np.ndarray:
        codes, labels = self.labels(column)
        return np.array([*labels, ""], object)[codes]

    def cell(self, column: int, position: int) -> str:
        return as_text(self.columns[column][position].as_py())[:80]

    def keep(self, mask: np.ndarray) -> Self:
        if mask.all():
            return self
        kept = pa.array(mask)
        return replace(self, columns=[column.filter(kept) for column in self.columns], rows=self.rows[mask])

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for column, name in enumerate(self.header):
            positions.setdefault(key(name), []).append(column)
        return positions


def is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def as_text(value: object) -> str:
    """A cell as a spreadsheet shows it: the number 7 is `7`, even where it is stored as a float."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
