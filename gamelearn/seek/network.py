"""What all fits say about each one's neighbours. In many games ties are mutual, and close triangles."""

import numpy as np

from gamelearn.seek import constants as c


def hints(chances: np.ndarray) -> np.ndarray:
    """(player, coordinate): the rate of ties in its class of pairs, less that among strangers.

    `chances` is (player, 2, coordinate): that the coordinate matters, with the last hints and without. Pairs are
    classed by their common neighbours and the reverse tie: without hints, or two fits would confirm each other.
    """
    players = len(chances)
    tied, unhinted = chances.reshape(players, 2, players, -1).max(3).swapaxes(0, 1)
    likely = (unhinted > 0.5).astype(np.float32)
    either = np.maximum(likely, likely.T)
    shared = np.minimum(either @ either, c.SHARED)
    kind, pairs = (2 * shared + likely.T).astype(int), ~np.eye(players, dtype=bool)
    kinds = 2 * c.SHARED + 2
    ties, counts = (np.bincount(kind[pairs], weights, kinds) for weights in (tied[pairs], None))
    rate = ties / (counts + 2)  # two more pairs without a tie, so that no hint is certain
    return np.repeat((rate - rate[0]).clip(0)[kind], chances.shape[2] // players, axis=1)
