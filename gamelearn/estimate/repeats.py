"""Rows that were pasted in more than once."""

import numpy as np


def first_rows(values: np.ndarray) -> np.ndarray:
    """For each row, the position of the first one that equals it."""
    rows, seen = values.reshape(len(values), -1), dict[int, int]()
    first = np.arange(len(rows))
    glance = rows[:, :: max(1, rows.shape[1] // 32)]  # tells nearly all rows apart, at no cost
    if len({row.tobytes() for row in glance + 0.0}) < len(rows):
        first[:] = [seen.setdefault(hash((row + 0.0).tobytes()), at) for at, row in enumerate(rows)]
    return first


def copies(first: np.ndarray, payoff: np.ndarray) -> np.ndarray:
    """Which samples repeat an earlier one's joint action and controls (`first`), and its known payoff.

    Where payoffs are noisy, a value that many joint actions give (no sale, say) recurs by chance and is no copy.
    """
    result, known = np.zeros(len(payoff), bool), np.flatnonzero(~np.isnan(payoff))
    levels, level = np.unique(payoff[known], return_inverse=True)
    _, kept = np.unique(first[known] * len(levels) + level, return_index=True)
    points = len(np.unique(first[known]))
    exact = len(kept) - points <= min(len(known) - points, points) / 10
    if exact or len(levels) > len(kept) / 2:
        result[np.delete(known, kept)] = True
        result[known] &= exact | (np.bincount(level[kept])[level] <= max(points / 10, 1))
    return result
