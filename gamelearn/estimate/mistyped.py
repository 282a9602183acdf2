"""Values that lie so far from all others that they are taken for mistakes."""

import numpy as np

from gamelearn.estimate.constants import MISTYPED


def trusted(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range of sorted rows, without a few values at an end that a gap, twice the rest's range, sets apart."""
    count = np.sum(~np.isnan(ordered), axis=-1, keepdims=True)
    few = np.where(count >= 20, np.maximum(MISTYPED * count, 1), 0).astype(int)
    depth = np.minimum(np.arange(few.max() + 1), few)
    lows, highs = (np.take_along_axis(ordered, at, axis=-1) for at in (depth, count - 1 - depth))
    width, ends = highs[..., -1:] - lows[..., -1:], []
    for side in (-lows, highs):
        apart = (-np.diff(side, prepend=side[..., :1]) > 2 * width) & (width > 0)
        ends.append(np.min(side, axis=-1, where=apart | (depth == 0), initial=np.inf))
    return -ends[0], ends[1]


def mistyped(actions: np.ndarray) -> np.ndarray:
    """Which of the actions (sample, ...) are taken for mistakes."""
    low, high = trusted(np.sort(np.ascontiguousarray(np.moveaxis(actions, 0, -1))))
    return (actions < low) | (actions > high)
