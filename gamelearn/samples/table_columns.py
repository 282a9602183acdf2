"""A table's columns as arrays over samples and players: numbers, logarithms, controls, clusters, time."""

from functools import partial

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.escapes import folded
from gamelearn.files.numbers import holds_numbers, numbers
from gamelearn.files.order import by_name
from gamelearn.files.sheet import key
from gamelearn.model.schema import build
from gamelearn.samples.dataset import VARIABLES
from gamelearn.samples.layouts.base import required
from gamelearn.samples.layouts.long import Long
from gamelearn.samples.layouts.wide import Wide
from gamelearn.settings import limits
from gamelearn.settings.base import suggest

STRAY = 1e-4  # a larger share of zeros is part of the story, and leaving them out would distort it


class Columns:
    def __init__(self, layout: Long | Wide) -> None:
        self.layout, self.sheet, self.settings = layout, layout.sheet, layout.settings
        self.notes: list[str] = []
        settings = self.settings
        meant = {key(name): [name] for name in (*settings.action, settings.payoff, *settings.controls)}
        meant = {"action": settings.action, "payoff": [settings.payoff]} | meant
        for name in settings.log:
            if key(name) not in meant:
                raise InputError(f"log: {name!r} is no action, payoff or control. {suggest(name, meant)}")
        logged = list(dict.fromkeys(column for name in settings.log for column in meant[key(name)]))
        self.logged = set(map(key, logged))
        if logged:
            self.notes.append(
                f"The model, and so each strength, is in natural logarithms of: {', '.join(logged)}."
            )

    def transforms(self) -> dict:
        """The attributes that say which decisions, and whether payoffs, are logarithms."""
        action = [int(key(name) in self.logged) for name in self.settings.action] * len(self.layout.decisions)
        flags: dict = {"log_action": action, "log_payoff": int(key(self.settings.payoff) in self.logged)}
        return {name: flag for name, flag in flags.items() if np.any(flag)}

    def actions(self) -> np.ndarray:
        logged = (name for name in self.settings.action if key(name) in self.logged)
        columns = {column for name in logged for column in self.layout.columns(name, "action")}
        return self.layout.actions(lambda column: self._numbers(column, column in columns))

    def payoffs(self) -> np.ndarray:
        name = self.settings.payoff
        return self.layout.of_players(name, "payoff", partial(self._numbers, log=key(name) in self.logged))

    def context(self) -> xr.Dataset:
        """The controls, the cluster and the time."""
        shared: dict[str, np.ndarray] = {}
        own: dict[str, np.ndarray] = {}
        for name in self.settings.controls:
            for label, column in self._control(name).items():
                (shared if column.ndim == 1 else own)[label] = column
        values, coords = {}, {}
        for variable, controls in (("control", shared), ("player_control", own)):
            if controls:
                values[variable] = np.stack(list(controls.values()), axis=-1)
                coords[VARIABLES[variable].dims[-1]] = list(controls)
        if self.settings.cluster is not None:
            values["cluster"] = self._cluster(self.settings.cluster)
        if self.settings.time:
            values["time"] = self._time(self.settings.time)
        return build(VARIABLES, values, coords).drop_vars(["sample", "player"], errors="ignore")

    def _numbers(self, column: int, log: bool, cure: str = "") -> np.ndarray:
        values = numbers(self.sheet, column, self.settings.decimal, cure)
        if not log:
            return values
        wrong = np.flatnonzero(values <= 0)
        if len(wrong) > STRAY * len(values):
            raise self.sheet.error(
                f"{self.sheet.cell(column, wrong[0])} in column {self.sheet.header[column]!r} has no "
                f"logarithm ({len(wrong):,} such cell(s)). Take it out of `log`, or empty these cells.",
                wrong[0],
            )
        if len(wrong):
            name = self.sheet.header[column]
            self.notes.append(f"{len(wrong):,} value(s) of {name!r} have no logarithm, and count as missing.")
        return np.log(np.where(values > 0, values, np.nan))

    def _control(self, name: str) -> dict[str, np.ndarray]:
        """Its values, or an indicator of each category: over samples, and over players if they differ."""
        columns, log = self.layout.columns(name, "controls"), key(name) in self.logged
        listed = key(name) in map(key, self.settings.categorical)
        if listed or not (log or all(holds_numbers(self.sheet, column) for column in columns)):
            labels, position = self._categories(name, columns)
            grid = self.layout.of_players(name, "controls", partial(self._codes, position=position))
            return self._indicators(name, _narrowed(grid), dict(enumerate(labels)))
        read = partial(
            self._numbers, log=log, cure=" If these are labels, list the column under `categorical`."
        )
        values = _narrowed(self.layout.of_players(name, "controls", read))
        if missing := np.isnan(values).sum():
            self.notes.append(f"{missing:,} missing value(s) of the control {name!r} count as its mean.")
        return {f"log {name}" if log else name: values}

    def _indicators(self, name: str, codes: np.ndarray, labels: dict) -> dict[str, np.ndarray]:
        if len(labels) > min(limits.CATEGORIES, len(codes) / 2, limits.VALUES / codes.size):
            raise self.sheet.error(
                f"the control {name!r} has {len(labels):,} categories for {len(codes):,} samples; the "
                f"limits are {limits.CATEGORIES:,}, and half of the samples. Merge some, or use it as the `cluster`."
            )
        self.notes.append(f"The control {name!r} counts as {len(labels):,} categories.")
        return {f"{name}={label}": (codes == code).astype(float) for code, label in labels.items()}

    def _categories(self, name: str, columns: list[int]) -> tuple[list[str], dict[str, int]]:
        """Their names, and each spelling's position among them. `Summer.` is `summer`; `A` is not `a`."""
        texts = list({text for column in columns for text in self.sheet.labels(column)[1]})
        found: dict[str, list[str]] = {}
        for text in (texts[at] for at in by_name(texts)):
            found.setdefault(folded(text) if len(folded(text)) > 2 else text, []).append(text)
        if merged := [spellings for spellings in found.values() if len(spellings) > 1]:
            self.notes.append(
                f"In {name!r}, spellings such as {merged[0][0]!r} and {merged[0][1]!r} count as one."
            )
        return list(found), {text: at for at, spellings in enumerate(found.values()) for text in spellings}

    def _codes(self, column: int, position: dict[str, int]) -> np.ndarray:
        codes, texts = self.sheet.labels(column)
        return np.array([*(position[text] for text in texts), np.nan])[codes]

    def _ranks(self, name: str, setting: str) -> np.ndarray:
        """The rank of each sample's label in the order of time, NaN where it has none."""
        column = required(self.sheet, name, setting)
        codes, _ = self.layout.in_time_order(column, strict=setting == "time")
        why = f"in one sample. The `{setting}` must hold whole samples, as a week does."
        return self.layout.of_samples(column, np.where(codes < 0, np.nan, codes), why)

    def _time(self, names: list[str]) -> np.ndarray:
        ranks = np.stack([self._ranks(name, "time") for name in names], axis=1)
        for sample, at in np.argwhere(np.isnan(ranks))[:1]:
            raise self.sheet.error(
                f"sample {self.layout.samples[sample]!r} has no {names[at]!r}, which is its `time`. Fill it in.",
                int(np.argmax(self.layout.sample == sample)),
            )
        return np.unique(ranks, axis=0, return_inverse=True)[1].ravel().astype(np.int64)

    def _cluster(self, name: str) -> np.ndarray:
        """Clusters are numbered in the order of their labels, which may be that of time."""
        cluster = self._ranks(name, "cluster")
        alone = np.isnan(cluster)
        cluster[alone] = np.nanmax(cluster, initial=-1) + 1 + np.arange(alone.sum())
        if alone.any():
            self.notes.append(f"{alone.sum():,} sample(s) name no cluster; each counts as one of its own.")
        return cluster.astype(np.int64)


def _narrowed(grid: np.ndarray) -> np.ndarray:
    """Over samples alone, if the players of each agree."""
    low, high = np.fmin.reduce(grid, axis=1), np.fmax.reduce(grid, axis=1)
    return grid if (low < high).any() else low
