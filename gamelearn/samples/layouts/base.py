"""What the layouts share: rows that name a sample, and cells on which rows must agree."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gamelearn.errors import InputError
from gamelearn.files.order import by_time
from gamelearn.files.sheet import TOTAL, Sheet, key
from gamelearn.samples.layouts.spellings import unify
from gamelearn.settings.table import TableSettings

Reader = Callable[[int], np.ndarray]  # a column's values, NaN where missing
Labels = tuple[np.ndarray, list[str]]  # each row's position among the labels, and those


class Layout:
    """Each row has a `sample`, a position in `samples`."""

    players: list[str]

    def __init__(self, sheet: Sheet, settings: TableSettings, names: list[int]) -> None:
        """Leave out the few rows, such as totals and footnotes, that lack one of the columns `names`."""
        self.sheet, self.settings, self.notes = sheet, settings, list(sheet.notes)
        self._labels = self._read_all(names)
        named = np.ones(len(sheet.rows), bool)
        for column, (codes, _) in self._labels.items():
            empty = np.flatnonzero(codes < 0)
            # As many as one player's rows are more than an accident.
            if len(empty) > max(3, min(len(codes) / 20, len(self._labels[names[0]][1]) / 2)):
                raise sheet.error(
                    f"the column {sheet.header[column]!r} is empty in {len(empty):,} rows, from here on. "
                    "Fill it in on every row.",
                    empty[0],
                )
            named[empty] = False
        for codes, labels in map(self._labels.__getitem__, names[:1]):
            if totals := [at for at, label in enumerate(labels) if TOTAL.fullmatch(label)]:
                named &= ~np.isin(codes, totals)
        if not named.any():
            raise sheet.error("no row names its sample and player. Fill them in on every row.")
        if not named.all():
            self.notes.append(
                f"{np.sum(~named):,} row(s) were left out: totals, or with no sample or player."
            )
            self.sheet = sheet.keep(named)
            self._labels = self._read_all(names)
        for column in names if len(names) > 1 else []:
            others = [self._labels[other][0] for other in names if other != column]
            self._unify(column, others)

    def _read_all(self, columns: list[int]) -> dict[int, Labels]:
        with ThreadPoolExecutor() as pool:
            return dict(zip(columns, pool.map(self._read, columns), strict=True))

    def _read(self, column: int) -> Labels:
        is_player = key(self.sheet.header[column]) in map(key, self.settings.player)
        return self.sheet.labels(column, counts=not is_player)

    def _unify(self, column: int, others: list[np.ndarray] | None) -> None:
        codes, labels, merged = unify(*self._labels[column], others)
        self._labels[column] = codes, labels
        if merged:
            self.notes.append(
                f"In {self.sheet.header[column]!r}, {len(merged):,} spelling(s) count as another, such as "
                f"{merged[0][0]!r} as {merged[0][1]!r}."
            )

    def _ranked(self, column: int, order: Callable[[list[str]], np.ndarray]) -> Labels:
        if column not in self._labels:
            self._labels[column] = self._read(column)
            self._unify(column, None)
        codes, labels = self._labels[column]
        try:
            positions = order(labels)
        except InputError as error:
            raise self.sheet.error(f"in column {self.sheet.header[column]!r}, {error}") from None
        if (np.diff(positions) < 0).any():
            codes = np.append(np.argsort(positions), -1).astype(np.int32)[codes]
        return codes, [labels[at] for at in positions]

    def in_time_order(self, column: int, strict: bool = False) -> Labels:
        levels = self.sheet.levels.get(column)
        return self._ranked(column, lambda labels: by_time(labels, self.settings.date_format, levels, strict))

    def _name_samples(self, columns: list[int]) -> None:
        self.sample, self.samples = combined(list(map(self.in_time_order, columns)))

    def _spread(
        self, cell: np.ndarray, size: int, column: int, values: np.ndarray, why: str = ""
    ) -> np.ndarray:
        """Each row's value in its cell. Rows of one cell must agree, where they are not empty."""
        result, known = np.full(size, np.nan), ~np.isnan(values)
        rows = slice(None) if known.all() else known
        result[cell[rows]] = values[rows]
        if (differ := (result[cell] != values) & known).any():
            first = int(differ.argmax())
            second = int(np.argmax((cell == cell[first]) & (values == result[cell[first]])))
            sheet, (first, second) = self.sheet, sorted((first, second))
            why = why or (
                f"for {self.who(first)}. Delete the wrong row. If both are right, list the columns that tell "
                "them apart, as in `sample: [store, week]` or `player: [session, subject]`."
            )
            raise InputError(
                f"{sheet.name}, rows {sheet.rows[first]} and {sheet.rows[second]}: the column "
                f"{sheet.header[column]!r} holds {sheet.cell(column, first)} and {sheet.cell(column, second)} {why}"
            )
        return result

    def of_samples(self, column: int, values: np.ndarray, why: str = "") -> np.ndarray:
        return self._spread(self.sample, len(self.samples), column, values, why)

    def _count_repeats(self, cell: np.ndarray, size: int) -> int:
        """Note the rows that repeat another, and return how many cells have a row."""
        filled = np.zeros(size, bool)
        filled[cell] = True
        if repeats := len(cell) - int(filled.sum()):
            self.notes.append(f"{repeats:,} row(s) repeat another row, and count once.")
        return len(cell) - repeats

    def who(self, position: int) -> str:
        return f"sample {self.samples[self.sample[position]]!r}"


def combined(columns: list[Labels]) -> Labels:
    """One label from several columns, as in `store/week`, ordered by the first and then by the next."""
    codes, labels = columns[0]
    for more, parts in columns[1:]:
        pairs, codes = np.unique(codes * np.int64(len(parts)) + more, return_inverse=True)
        labels = [f"{labels[pair // len(parts)]}/{parts[pair % len(parts)]}" for pair in pairs]
    return codes, labels


def required(sheet: Sheet, name: str, setting: str) -> int:
    return sheet.require(name, f"Set `{setting}` to the name of the right column.")
