"""Where a table's cells belong among samples and players, in the long and in the wide layout."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from gamelearn.errors import InputError
from gamelearn.files.order import by_name, by_time
from gamelearn.files.sheet import Sheet, key
from gamelearn.settings import limits
from gamelearn.settings.table import TableSettings

Reader = Callable[[int], np.ndarray]  # a column's values, NaN where missing
SPARSEST = 100  # cells of the grid of samples and players for each row, beyond a million cells


def wanted_by(settings: TableSettings) -> Callable[[str], bool]:
    """Whether a column's name is one that the settings speak of."""
    values = (*settings.action, settings.payoff, *settings.controls)
    keys = {
        *map(
            key, (*settings.sample, settings.player, settings.decision, settings.cluster or "sample", *values)
        )
    }
    return lambda name: key(name) in keys or _split(name, values) is not None


def layout_of(sheet: Sheet, settings: TableSettings) -> "Long | Wide":
    wanted = wanted_by(settings)
    if sum(map(wanted, sheet.header)) <= 1 and sum(map(wanted, sheet.labels(0)[1][:1000])) >= 2:
        raise sheet.error(
            "the names of the columns run down the first column, so the table looks transposed. "
            "Swap its rows and columns (in a spreadsheet: Paste Special, Transpose)."
        )
    wide = sheet.find(settings.player) is None and sheet.find(settings.action[0]) is None
    wide = wide and any(_split(name, (settings.action[0],)) for name in sheet.header)
    return (Wide if settings.layout == "wide" or (wide and not settings.layout) else Long)(sheet, settings)


class _Layout:
    """Each row has a `sample`, a position in `samples`."""

    players: list[str]

    def __init__(self, sheet: Sheet, settings: TableSettings, names: list[int]) -> None:
        """Leave out the few rows, such as totals and footnotes, that lack one of the columns `names`."""
        self.sheet, self.settings, self.notes = sheet, settings, list(sheet.notes)
        self._labels = {column: sheet.labels(column) for column in names}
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
        if not named.any():
            raise sheet.error("no row names its sample and player. Fill them in on every row.")
        if not named.all():
            self.notes.append(f"{np.sum(~named):,} row(s) that name no sample or no player were left out.")
            self.sheet = sheet.keep(named)
            self._labels = {column: self.sheet.labels(column) for column in names}

    def _ranked(self, column: int, order: Callable[[list[str]], np.ndarray]) -> tuple[np.ndarray, list[str]]:
        codes, labels = self._labels[column]
        try:
            positions = order(labels)
        except InputError as error:
            raise self.sheet.error(f"in column {self.sheet.header[column]!r}, {error}") from None
        return np.argsort(positions)[codes], [labels[at] for at in positions]

    def _name_samples(self, columns: list[int]) -> None:
        ranked = [self._ranked(c, lambda labels: by_time(labels, self.settings.date_format)) for c in columns]
        self.sample, self.samples = ranked[0]
        for codes, labels in ranked[1:]:
            pairs, self.sample = np.unique(self.sample * len(labels) + codes, return_inverse=True)
            self.samples = [
                f"{self.samples[pair // len(labels)]}/{labels[pair % len(labels)]}" for pair in pairs
            ]

    def _spread(self, cell: np.ndarray, size: int, column: int, values: np.ndarray) -> np.ndarray:
        """Each row's value in its cell. Rows of one cell must agree, where they are not empty."""
        result, known = np.full(size, np.nan), ~np.isnan(values)
        rows = slice(None) if known.all() else known
        result[cell[rows]] = values[rows]
        if (differ := (result[cell] != values) & known).any():
            first = int(differ.argmax())
            second = int(np.argmax((cell == cell[first]) & (values == result[cell[first]])))
            raise Conflict(self, column, *sorted((first, second)))
        return result

    def of_samples(self, column: int, values: np.ndarray) -> np.ndarray:
        return self._spread(self.sample, len(self.samples), column, values)

    def _count_repeats(self, cell: np.ndarray, size: int) -> int:
        """Note the rows that repeat another, and return how many cells have a row."""
        filled = np.zeros(size, bool)
        filled[cell] = True
        if repeats := len(cell) - int(filled.sum()):
            self.notes.append(f"{repeats:,} row(s) repeat another row, and count once.")
        return len(cell) - repeats

    def who(self, position: int) -> str:
        return f"sample {self.samples[self.sample[position]]!r}"


class Conflict(InputError):
    """Two rows give different values for one cell."""

    def __init__(self, layout: _Layout, column: int, first: int, second: int) -> None:
        sheet = layout.sheet
        self.place = (
            f"{sheet.name}, rows {sheet.rows[first]} and {sheet.rows[second]}: the column "
            f"{sheet.header[column]!r} holds both {sheet.cell(column, first)} and {sheet.cell(column, second)}"
        )
        super().__init__(
            f"{self.place} for {layout.who(first)}. Delete the wrong row. "
            "If both are right, list the columns that tell them apart, as in `sample: [store, week]`."
        )

    def __reduce__(self) -> tuple:
        return InputError, self.args


class Long(_Layout):
    """A row for each sample and player, or for each of their decisions."""

    def __init__(self, sheet: Sheet, settings: TableSettings) -> None:
        samples = [_required(sheet, name, "sample") for name in settings.sample]
        player = _required(sheet, settings.player, "player")
        decision = sheet.find(settings.decision)
        if decision is not None and (
            len(settings.action) > 1 or key(settings.decision) == key(settings.action[0])
        ):
            decision = None
        super().__init__(sheet, settings, [*samples, player, *([] if decision is None else [decision])])
        self._name_samples(samples)
        self.player, self.players = self._ranked(player, by_name)
        which, self.decisions = (
            (np.zeros(1, int), [""]) if decision is None else self._ranked(decision, by_name)
        )
        if len(self.decisions) > limits.DECISIONS:
            raise sheet.error(
                f"the column {settings.decision!r} names {len(self.decisions):,} decisions; the limit is "
                f"{limits.DECISIONS}. If it means something else, rename it."
            )
        self.shape = len(self.samples), len(self.players)
        self.size, rows = self.shape[0] * self.shape[1], len(self.sample)
        if (
            self.size > min(limits.VALUES, max(10**6, SPARSEST * rows))
            or self.shape[0] == rows > self.shape[1] > 1
        ):
            raise sheet.error(
                f"{rows:,} rows name {self.shape[0]:,} samples and {self.shape[1]:,} players, so players are "
                "hardly seen together. Set `sample` to a column that the rows of one occasion share."
            )
        self.cell = self.sample * self.shape[1] + self.player
        self.slot = self.cell if decision is None else self.cell * len(self.decisions) + which
        size = self.size * len(self.decisions)
        if absent := size - self._count_repeats(self.slot, size):
            self.notes.append(f"{absent:,} of the {size:,} rows of a full table are absent.")

    def actions(self, read: Reader) -> np.ndarray:
        columns = [_required(self.sheet, name, "action") for name in self.settings.action]
        size = self.size * len(self.decisions)
        grids = [self._spread(self.slot, size, column, read(column)) for column in columns]
        return (grids[0] if len(grids) == 1 else np.stack(grids, axis=-1)).reshape(*self.shape, -1)

    def columns(self, name: str, setting: str) -> list[int]:
        return [_required(self.sheet, name, setting)]

    def of_players(self, name: str, setting: str, read: Reader) -> np.ndarray:
        [column] = self.columns(name, setting)
        return self._spread(self.cell, self.size, column, read(column)).reshape(self.shape)

    def who(self, position: int) -> str:
        return f"{super().who(position)} and player {self.players[self.player[position]]!r}"


class Wide(_Layout):
    """A row for each sample, with columns such as `action_NAME` or `NAME payoff`."""

    def __init__(self, sheet: Sheet, settings: TableSettings) -> None:
        numbered = settings.sample == ["sample"] and sheet.find("sample") is None
        samples = [] if numbered else [_required(sheet, name, "sample") for name in settings.sample]
        super().__init__(sheet, settings, samples)
        if samples:
            self._name_samples(samples)
        else:
            self.sample = np.arange(len(sheet.rows))
            self.samples = list(map(str, self.sample))
            self.notes.append("No column names the samples, so they are taken in the order of the rows.")
        self._count_repeats(self.sample, len(self.samples))

        values = (*settings.action, settings.payoff, *settings.controls)
        others = {*map(key, (*settings.sample, *settings.controls, settings.cluster or ""))}
        self._columns: dict[str, dict[str, int]] = {name: {} for name in values}
        for column, name in enumerate(sheet.header):
            parts = None if key(name) in others else _split(name, values)
            if parts and self._columns[parts[0]].setdefault(parts[1], column) != column:
                raise sheet.error(f"two columns hold the {parts[0]} of {parts[1]!r}. Delete one of them.")
        names = list(
            {player for name in (*settings.action, settings.payoff) for player in self._columns[name]}
        )
        self.players, self.decisions = [names[at] for at in by_name(names)], [""]

    def actions(self, read: Reader) -> np.ndarray:
        return np.stack([self.of_players(name, "action", read) for name in self.settings.action], axis=-1)

    def columns(self, name: str, setting: str) -> list[int]:
        if setting == "controls" and (shared := self.sheet.find(name)) is not None:
            return [shared]
        if not self._columns[name]:
            raise self.sheet.error(
                f"a wide table needs columns such as '{name}_NAME', with a player's name, but has none. "
                f"Rename them, or set `{setting}` to the word that they share."
            )
        return list(self._columns[name].values())

    def of_players(self, name: str, setting: str, read: Reader) -> np.ndarray:
        self.columns(name, setting)
        grid = np.full((len(self.samples), len(self.players)), np.nan)
        for at, player in enumerate(self.players):
            column = self.sheet.find(name) if setting == "controls" else None
            if (column := self._columns[name].get(player, column)) is not None:
                grid[:, at] = self.of_samples(column, read(column))
        return grid


def _required(sheet: Sheet, name: str, setting: str) -> int:
    return sheet.require(name, f"Set `{setting}` to the name of the right column.")


def _split(column: str, names: tuple[str, ...]) -> tuple[str, str] | None:
    """Which of `names` a wide column holds, and of which player."""
    for name, pattern in _patterns(names):
        if match := pattern.fullmatch(column):
            return name, match[match.lastindex or 0].strip()
    return None


@cache
def _patterns(names: tuple[str, ...]) -> list[tuple[str, re.Pattern]]:
    forms = (r"{}\s*[(\[](.+)[)\]]", r"{}\s*[\s_.:-](.+)", r"(.+?)[\s_.:-]\s*{}")
    words = {name: r"[\s_-]+".join(map(re.escape, key(name).split("_"))) for name in names}
    longest_first = sorted(names, key=len, reverse=True)
    return [(name, re.compile(form.format(words[name]), re.I)) for form in forms for name in longest_first]
