"""Patterns in time that the actions share, and that may move a payoff for no player's sake."""

from functools import reduce

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import chdtri

SEASONS, BREAKS = 6, 3  # at most
FINE = 8  # frequencies tried for each that the samples resolve


def patterns(actions: np.ndarray) -> np.ndarray:
    """Seasons and breaks, as (pattern, period), from standardised actions (period, action)."""
    time = np.linspace(-1, 1, len(actions))
    columns = [np.ones_like(time), time]  # the shocks' persistence takes care of a trend
    for find, most in ((_season, SEASONS), (_break, BREAKS)):
        for _ in range(most):
            known = np.array(columns).T
            if not (new := find((actions - known @ np.linalg.lstsq(known, actions)[0]).T)):
                break
            columns += new
    return (np.array(columns) - np.mean(columns, axis=1, keepdims=True))[2:]


def _independent(series: np.ndarray) -> float:
    """As how many independent ones these series count, beyond the correlations that chance gives."""
    scaled = series / np.maximum(np.linalg.norm(series, axis=1, keepdims=True), 1e-300)
    chance = len(series) * (len(series) - 1) / series.shape[1]
    return len(series) ** 2 / max(np.sum((scaled @ scaled.T) ** 2) - chance, len(series))


def _season(series: np.ndarray) -> list[np.ndarray]:
    """The wave whose power stands out most above that of the frequencies around it."""
    count = series.shape[1]
    changes = np.diff(series)
    changes /= np.maximum(changes.std(axis=1, keepdims=True), 1e-6)
    players = _independent(changes)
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
    if typical.max() < 1.5 + 3 / np.sqrt(_independent(np.diff(series))):
        return []
    return [(np.arange(count) >= typical.argmax() + width).astype(float)]
