"""The long layout."""

import numpy as np

from gamelearn.files.order import by_name
from gamelearn.files.sheet import Sheet, key
from gamelearn.samples.layouts.base import Layout, Reader, combined, required
from gamelearn.settings import limits
from gamelearn.settings.table import TableSettings

SPARSEST = 100  # cells of the grid of samples and players for each row, beyond a million cells


class Long(Layout):
    """A row for each sample and player, or for each of their decisions."""

    def __init__(self, sheet: Sheet, settings: TableSettings) -> None:
        samples = [required(sheet, name, "sample") for name in settings.sample]
        players = [required(sheet, name, "player") for name in settings.player]
        decision = sheet.find(settings.decision)
        if decision is not None and (
            len(settings.action) > 1 or key(settings.decision) == key(settings.action[0])
        ):
            decision = None
        super().__init__(sheet, settings, [*samples, *players, *([] if decision is None else [decision])])
        self._name_samples(samples)
        self.player, self.players = combined([self._ranked(column, by_name) for column in players])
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
        self.cell = self.sample * (np.int32 if self.size < 2**29 else np.int64)(self.shape[1])
        self.cell += self.player
        self.slot = self.cell if decision is None else self.cell * len(self.decisions) + which
        size = self.size * len(self.decisions)
        self._in_order = rows == self.size == size and bool((self.cell[1:] > self.cell[:-1]).all())
        if not self._in_order and (absent := size - self._count_repeats(self.slot, size)):
            self.notes.append(f"{absent:,} of the {size:,} rows of a full table are absent.")

    def actions(self, read: Reader) -> np.ndarray:
        columns = [required(self.sheet, name, "action") for name in self.settings.action]
        size = self.size * len(self.decisions)
        grids = [self._spread(self.slot, size, column, read(column)) for column in columns]
        return (grids[0] if len(grids) == 1 else np.stack(grids, axis=-1)).reshape(*self.shape, -1)

    def _spread(self, cell: np.ndarray, size: int, column: int, values: np.ndarray) -> np.ndarray:
        return values if self._in_order and cell is self.cell else super()._spread(cell, size, column, values)

    def columns(self, name: str, setting: str) -> list[int]:
        return [required(self.sheet, name, setting)]

    def of_players(self, name: str, setting: str, read: Reader) -> np.ndarray:
        [column] = self.columns(name, setting)
        return self._spread(self.cell, self.size, column, read(column)).reshape(self.shape)

    def who(self, position: int) -> str:
        return f"{super().who(position)} and player {self.players[self.player[position]]!r}"
