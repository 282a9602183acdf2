"""The wide layout."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from gamelearn.files.escapes import folded
from gamelearn.files.order import by_name
from gamelearn.files.sheet import Sheet, key
from gamelearn.samples.layouts.base import Layout, Reader, required
from gamelearn.settings.table import TableSettings

SEPARATED = (r"{}\s*[(\[](.+)[)\]]", r"{}\s*[\s_.:-](.+)", r"(.+?)[\s_.:-]\s*{}")
JOINED = (r"{}(\d+)", r"{}(?-i:(?<=[a-z])([A-Z]\w*))", r"([a-z]*\d+){}")  # PRICE1, priceAnn, p1price


class Wide(Layout):
    """A row for each sample, with columns such as `action_NAME`, `NAME payoff` or `PRICE1`."""

    def __init__(self, sheet: Sheet, settings: TableSettings) -> None:
        numbered = settings.sample == ["sample"] and sheet.find("sample") is None
        samples = [] if numbered else [required(sheet, name, "sample") for name in settings.sample]
        super().__init__(sheet, settings, samples)
        if samples:
            self._name_samples(samples)
        else:
            self.sample = np.arange(len(sheet.rows))
            self.samples = list(map(str, self.sample))
            self.notes.append("No column names the samples, so they are taken in the order of the rows.")
        self._count_repeats(self.sample, len(self.samples))

        self._columns = self._of_each_player()
        names = list(
            {player for name in (*settings.action, settings.payoff) for player in self._columns[name]}
        )
        self.players, self.decisions = [names[at] for at in by_name(names)], [""]

    def action_columns(self) -> list[int]:
        """Each player's of each decision, or -1 for none."""
        return [
            self._columns[name].get(player, -1) for name in self.settings.action for player in self.players
        ]

    def _of_each_player(self) -> dict[str, dict[str, int]]:
        """For each action, payoff and control, the column of each player that has one."""
        settings = self.settings
        values = (*settings.action, settings.payoff, *settings.controls)
        others = {*map(key, (*settings.labels(), *settings.controls))}
        parts = {
            column: part
            for column, name in enumerate(self.sheet.header)
            if key(name) not in others and (part := split(name, values))
        }
        if any(part.separated and part.value not in settings.controls for part in parts.values()):
            # Beside `price_a` and `price_b`, a `price2` with no payoff of its own is something else.
            held = Counter(folded(part.player) for part in parts.values())
            parts = {
                at: part for at, part in parts.items() if part.separated or held[folded(part.player)] > 1
            }
        columns: dict[str, dict[str, int]] = {name: {} for name in values}
        for column, (value, player, _) in parts.items():
            if columns[value].setdefault(player, column) != column:
                raise self.sheet.error(f"two columns hold the {value} of {player!r}. Delete one of them.")
        known: dict[str, None] = {}
        for found in columns.values():  # `action_Ann` goes with `PAYOFF_ANN`
            absent = {folded(player): player for player in known if player not in found}
            for player in [player for player in found if player not in known]:
                if folded(player) in absent:
                    found[absent.pop(folded(player))] = found.pop(player)
            known |= dict.fromkeys(found)
        return columns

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


class Part(NamedTuple):
    value: str
    player: str
    separated: bool  # as in `price_1`, and not in `price1`


def split(column: str, names: tuple[str, ...]) -> Part | None:
    """Which of `names` a wide column holds, and of which player."""
    for name, form, pattern in _patterns(names):
        if match := pattern.fullmatch(column):
            return Part(name, match[1].strip(), form in SEPARATED)
    return None


@cache
def _patterns(names: tuple[str, ...]) -> list[tuple[str, str, re.Pattern]]:
    words = {name: r"[\s_-]+".join(map(re.escape, key(name).split("_"))) for name in names}
    return [
        (name, form, re.compile(form.format(words[name]), re.I))
        for form in (*SEPARATED, *JOINED)
        for name in sorted(names, key=len, reverse=True)
    ]
