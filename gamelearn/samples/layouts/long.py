"""The long layout."""

import numpy as np
import pandas as pd

from gamelearn.files.order import by_name
from gamelearn.files.sheet import Sheet, key
from gamelearn.samples.layouts.base import Layout, Reader, combined, required
from gamelearn.settings import limits
from gamelearn.settings.table import TableSettings

SPARSEST = 100  # cells of the grid of samples and players for each row, beyond a million cells


class Long(Layout):
    """A row for each sample and player, or for each of their decisions."""

    decision_names: np.ndarray | None = None  # (player, decision), where players do not share them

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
        choices = len(self.players)  # decisions of all players together
        if decision is not None:
            which, choices = self._own_decisions(which)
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
        size, full = self.size * len(self.decisions), len(self.samples) * choices
        self._in_order = rows == self.size == size and bool((self.cell[1:] > self.cell[:-1]).all())
        if not self._in_order and (absent := full - self._count_repeats(self.slot, size)):
            self.notes.append(f"{absent:,} of the {full:,} rows of a full table are absent.")

    def _own_decisions(self, which: np.ndarray) -> tuple[np.ndarray, int]:
        """Where decisions have too many names to share, each player numbers its own from 0."""
        code = self.player.astype(np.int64) * len(self.decisions) + which
        pairs = np.sort(pd.unique(code))
        if len(self.decisions) <= limits.DECISIONS:
            return which, len(pairs)
        player, name = np.divmod(pairs, len(self.decisions))
        rank = np.arange(len(pairs)) - np.searchsorted(player, player)
        if rank.max() >= limits.DECISIONS:
            raise self.sheet.error(
                f"the column {self.settings.decision!r} names {rank.max() + 1:,} decisions of player "
                f"{self.players[player[rank.argmax()]]!r}; the limit is {limits.DECISIONS}. If each has its own "
                "payoff, make it a player and set `owners`. If the column means something else, rename it."
            )
        self.decision_names = np.full((len(self.players), rank.max() + 1), "", object)
        self.decision_names[player, rank] = np.array(self.decisions, object)[name]
        self.decisions = list(map(str, range(rank.max() + 1)))
        return rank[np.searchsorted(pairs, code)], len(pairs)

    def actions(self, read: Reader) -> np.ndarray:
        columns = [required(self.sheet, name, "action") for name in self.settings.action]
        grids = [self._grid(self.slot, len(self.decisions), column, read) for column in columns]
        return grids[0] if len(grids) == 1 else np.concatenate(grids, axis=-1)

    def _grid(self, cell: np.ndarray, depth: int, column: int, read: Reader) -> np.ndarray:
        values = read(column)
        values = values if self._in_order else self._spread(cell, self.size * depth, column, values)
        return values.reshape(*self.shape, depth)

    def columns(self, name: str, setting: str) -> list[int]:
        return [required(self.sheet, name, setting)]

    def of_players(self, name: str, setting: str, read: Reader) -> np.ndarray:
        [column] = self.columns(name, setting)
        return self._grid(self.cell, 1, column, read)[..., 0]

    def who(self, position: int) -> str:
        return f"{super().who(position)} and player {self.players[self.player[position]]!r}"
