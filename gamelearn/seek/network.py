"""What all fits say about each one's neighbours. In many games ties are mutual, and close triangles."""

import numpy as np

from gamelearn.seek import constants as c


def hints(chances: np.ndarray) -> np.ndarray:
    """(player, coordinate): how much more often than strangers such pairs are tied, by empirical Bayes.

    `chances` is (player, 2, coordinate): that the coordinate matters, with the last hints and without. Pairs are
    classed without them, or two fits would confirm each other.
    """
    players = len(chances)
    tied, unhinted = chances.reshape(players, 2, players, -1).max(3).swapaxes(0, 1)
    likely = (unhinted > 0.5).astype(np.float32)
    either = np.maximum(likely, likely.T)
    shared = np.minimum(either @ either, c.SHARED)
    kind, pairs = (2 * shared + likely.T).astype(int), ~np.eye(players, dtype=bool)
    kinds = 2 * c.SHARED + 2
    rate = np.bincount(kind[pairs], tied[pairs], kinds) / (np.bincount(kind[pairs], minlength=kinds) + 2)
    return np.repeat((rate - rate[0]).clip(0)[kind], chances.shape[2] // players, axis=1)
