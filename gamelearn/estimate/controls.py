"""A player's controls: quantities, which enter as columns, and labels, which enter as fixed effects."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import stdtr

from gamelearn.estimate.constants import EXTENSION, MODERATING, RECURRENCE
from gamelearn.settings.limits import CATEGORIES


class Label(NamedTuple):
    """A categorical control. Samples without a category have the code after the last."""

    codes: np.ndarray  # (sample,)
    slots: np.ndarray  # (category,): its place among the controls' names
    quantity: int = -1  # of a whole number, its row among the quantities

    @property
    def optional(self) -> bool:
        """Whether its values recur so seldom that the payoff has to show that they are labels."""
        return self.quantity >= 0 and len(self.codes) < RECURRENCE[1] * len(self.slots)


class Controls:
    """Of one replicate. `names` are those of the samples, then the values of whole numbers, as `store=7`."""

    def __init__(self, samples: xr.Dataset) -> None:
        self.names: list[str] = []
        self._quantities: list[tuple[int, np.ndarray]] = []  # a slot, and values (sample[, player])
        self._labels: list[Label] = []  # with codes (sample[, player])
        self._samples = samples.sizes["sample"]
        for variable, dim in (("control", "covariate"), ("player_control", "player_covariate")):
            if variable in samples:
                self._add(list(map(str, samples[dim].values)), samples[variable].transpose(..., dim).values)
        for row, (slot, values) in enumerate(self._quantities):
            levels = np.unique(values[~np.isnan(values)])
            if 2 < len(levels) <= min(self._samples / RECURRENCE[0], CATEGORIES) and not (levels % 1).any():
                slots = len(self.names) + np.arange(len(levels))
                self._labels.append(Label(np.searchsorted(levels, values), slots, row))
                self.names += [f"{self.names[slot]}={int(level)}" for level in levels]

    def _add(self, names: list[str], values: np.ndarray) -> None:
        groups: dict[str, list[int]] = {}
        for at, name in enumerate(names):
            groups.setdefault(name.partition("=")[0] if "=" in name else f"={at}", []).append(at)
        for members in groups.values():
            slots = len(self.names) + np.array(members)
            some = values[..., members[0] : members[-1] + 1]
            if len(members) > 1 and some.shape[-1] == len(members):  # indicators
                codes = some @ np.arange(1.0, len(members) + 1) - 1
                self._labels.append(Label(codes.astype(np.int64) % (len(members) + 1), slots))
            else:
                self._quantities += [
                    (slot, values[..., at].astype(float)) for slot, at in zip(slots, members, strict=True)
                ]
        self.names += names

    def of(self, position: int) -> "PlayerControls":
        def own(values: np.ndarray) -> np.ndarray:
            return values if values.ndim == 1 else values[:, position]

        values = np.array([own(values) for _, values in self._quantities]).reshape(-1, self._samples)
        labels = [label._replace(codes=own(label.codes)) for label in self._labels]
        return PlayerControls(
            self.names, np.array([slot for slot, _ in self._quantities], int), values, labels
        )


class PlayerControls:
    """`quantities` (control, sample) are centred, at most 1 in size, and at their mean where missing."""

    def __init__(self, names: list[str], slots: np.ndarray, values: np.ndarray, labels: list[Label]) -> None:
        self.labels, self.quantities, self.means = labels, values, np.zeros(len(names))
        self._slots, self._units = slots, np.ones(len(slots))
        if len(slots):
            values = filled(values)
            self.means[slots] = values.mean(axis=1)
            varies = np.ptp(values, axis=1) > 1e-12 * np.abs(values).max(axis=1)  # else it is rounding
            centred = (values - self.means[slots, None]) * varies[:, None]
            self._units = np.where(varies, np.abs(centred).max(axis=1), 1)
            self.quantities = centred / self._units[:, None]
        for label in labels:
            self.means[label.slots] = np.bincount(label.codes, minlength=len(label.slots) + 1)[:-1] / len(
                label.codes
            )

    @cached_property
    def moderators(self) -> np.ndarray:
        """Centred columns that may change the own action's slope: the quantities, and labels with few values."""
        indicators = [
            np.arange(len(label.slots))[:, None] == label.codes for label in self._moderating.values()
        ]
        columns = np.vstack([self.quantities, *indicators])
        return columns - columns.mean(axis=1, keepdims=True)

    def moderation(self, coefficients: np.ndarray) -> np.ndarray:
        """From a coefficient for each moderator to one for each name."""
        sizes = [len(self.quantities), *(len(label.slots) for label in self._moderating.values())]
        slopes, *effects = np.split(coefficients, np.cumsum(sizes)[:-1])
        return self.coefficients(slopes, dict(zip(self._moderating, effects, strict=True)))[0]

    @property
    def _moderating(self) -> dict[int, Label]:
        return {at: label for at, label in enumerate(self.labels) if len(label.slots) <= MODERATING}

    @property
    def columns(self) -> int:
        """How many coefficients they take, at least."""
        return len(self.quantities) + sum(len(label.slots) - 1 for label in self.labels if not label.optional)

    def coefficients(self, slopes: np.ndarray, effects: dict[int, np.ndarray]) -> tuple[np.ndarray, float]:
        """A coefficient for each name, and the effect at the means, from the quantities' slopes and some labels' effects.

        Where a whole number's effects lie along a line, that line is its slope, and so reaches unseen values.
        """
        result, slopes, at_means = np.zeros(len(self.means)), slopes.copy(), 0.0
        for at, effect in effects.items():
            label = self.labels[at]
            effect = np.pad(effect, (0, len(label.slots) + 1 - len(effect)))
            if label.quantity >= 0:
                counts = np.bincount(label.codes, minlength=len(effect))
                value = np.bincount(label.codes, self.quantities[label.quantity], len(effect)) / np.maximum(
                    counts, 1
                )
                effect = effect + slopes[label.quantity] * value
                slopes[label.quantity] = _trend(value, effect, counts)
                effect -= slopes[label.quantity] * value
            mean = effect[label.codes].mean()
            result[label.slots], at_means = effect[:-1] - mean, at_means + mean
        result[self._slots] = slopes / self._units
        return result, at_means


def _trend(value: np.ndarray, effect: np.ndarray, counts: np.ndarray) -> float:
    """The slope of the effects on the centred values, or 0 unless it stands out from their scatter."""
    freedom, spread = np.count_nonzero(counts) - 2, counts @ value**2
    size = np.abs(effect).max() or 1.0  # or squares could overflow
    effect = (effect - np.average(effect, weights=counts)) / size
    slope = counts @ (value * effect) / (spread + 1e-300)
    scatter = counts @ (effect - slope * value) ** 2 / max(freedom, 1) + 1e-30
    chance = stdtr(freedom, -abs(slope) * np.sqrt(spread / scatter))
    return size * slope if chance < np.exp(-EXTENSION) * 10 else 0.0


def filled(values: np.ndarray) -> np.ndarray:
    """With the mean along the last axis in place of what is missing."""
    known = ~np.isnan(values)
    total = np.sum(values, axis=-1, where=known, keepdims=True)
    return np.where(known, values, total / np.maximum(known.sum(axis=-1, keepdims=True), 1))
