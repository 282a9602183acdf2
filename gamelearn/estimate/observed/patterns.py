"""Patterns in time that may move a payoff for no player's sake: a trend, and what the actions share."""

from functools import reduce

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import chdtri

TREND = 2  # its degree
SEASONS, BREAKS = 6, 3  # at most
FINE = 8  # frequencies tried for each that the samples resolve
CROWD = 20  # among so many players, what all of their actions share is nobody's doing
PLAYERS = 256  # whose actions are enough to show what is common


def patterns(series: np.ndarray) -> np.ndarray:
    """Columns (pattern, sample), from standardised actions (player, sample). No payoff is read."""
    series = series[:: -(-len(series) // PLAYERS)].astype(float)
    time = np.linspace(-1, 1, series.shape[1])
    columns = [time**degree for degree in range(1, TREND + 1)]
    for find, most in ((_season, SEASONS), (_break, BREAKS)):
        for _ in range(most):
            known = np.array([np.ones_like(time), *columns]).T
            rest = series - (known @ np.linalg.lstsq(known, series.T)[0]).T
            if not (new := find(rest)):
                break
            columns += new
    if len(series) >= CROWD:
        weights, vectors = np.linalg.eigh(series @ series.T)
        if weights[-1] > weights.sum() / 4 + 2 * np.median(weights):
            columns.append(vectors[:, -1] @ series * np.sqrt(len(time) / weights[-1]))
    return np.array(columns)


def _season(series: np.ndarray) -> list[np.ndarray]:
    """The wave whose power stands out most above that of the frequencies around it."""
    players, count = series.shape
    changes = np.diff(series)
    changes /= np.maximum(changes.std(axis=1, keepdims=True), 1e-6)
    power = reduce(np.add, (np.abs(np.fft.rfft(row, FINE * count)) ** 2 for row in changes))
    around = np.repeat(median_filter(power[::FINE], 15, mode="reflect"), FINE)[: len(power)]
    excess = power / np.maximum(around, 1e-9)
    excess[: 2 * FINE] = 0  # under two cycles is a trend
    if excess.max() < 1.5 * chdtri(2 * players, 0.01 / count) / chdtri(2 * players, 0.5):
        return []
    near = slice(max(int(excess.argmax()) - FINE, 2 * FINE), int(excess.argmax()) + FINE)
    angle = 2 * np.pi * (near.start + power[near].argmax()) / (FINE * count) * np.arange(count)
    return [np.cos(angle), np.sin(angle)]


def _break(series: np.ndarray) -> list[np.ndarray]:
    """A step at the sample where most of the actions jump to a new level."""
    count, width = series.shape[1], 4
    if count < 8 * width:
        return []
    sums = np.cumsum(np.pad(series, ((0, 0), (1, 0))), axis=1)
    jumps = np.abs(sums[:, 2 * width :] - 2 * sums[:, width:-width] + sums[:, : -2 * width])
    jumps /= np.maximum(np.sqrt(np.mean(jumps**2, axis=1, keepdims=True)), 1e-6)
    typical = np.median(jumps, axis=0)
    if typical.max() < 1.5 + 3 / np.sqrt(len(series)):
        return []
    return [(np.arange(count) >= typical.argmax() + width).astype(float)]
