"""The wide layout."""

import re
from functools import cache

import numpy as np

from gamelearn.files.order import by_name
from gamelearn.files.sheet import Sheet, key
from gamelearn.samples.layouts.base import Layout, Reader, required
from gamelearn.settings.table import TableSettings


class Wide(Layout):
    """A row for each sample, with columns such as `action_NAME` or `NAME payoff`."""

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

        values = (*settings.action, settings.payoff, *settings.controls)
        others = {*map(key, (*settings.labels(), *settings.controls))}
        self._columns: dict[str, dict[str, int]] = {name: {} for name in values}
        for column, name in enumerate(sheet.header):
            parts = None if key(name) in others else split(name, values)
            if parts and self._columns[parts[0]].setdefault(parts[1], column) != column:
                raise sheet.error(f"two columns hold the {parts[0]} of {parts[1]!r}. Delete one of them.")
        acting, paid = self._columns[settings.action[0]], self._columns[settings.payoff]
        unpaid = {name.casefold(): name for name in acting if name not in paid}
        for name in [name for name in paid if name not in acting and name.casefold() in unpaid]:
            paid[unpaid.pop(name.casefold())] = paid.pop(name)  # `action_Ann` goes with `PAYOFF_ANN`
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


def split(column: str, names: tuple[str, ...]) -> tuple[str, str] | None:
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
