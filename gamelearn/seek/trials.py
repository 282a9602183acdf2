"""The large deviations that a check has yet to try, packed into few calls."""

import numpy as np

from gamelearn.seek import constants as c
from gamelearn.seek.deviations import Deviations, along_axes
from gamelearn.seek.task import scatter

ALONE = -1.0  # the room of a deviation that needs a call of its own


def across_ranges(at: Deviations, doubts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The calls that try the untried levels and the probes most in `doubts`; and each player's untried levels."""
    (levels, reach), (low, high) = _levels(at), at.limits
    hit = np.abs((levels - at.own)[:, :, None] - at.steps[:, None]).max(3) <= reach[:, None]
    hit &= (at.off <= at.task.near)[:, None]  # (player, level, call)
    # A failed call tries a level only if no one else moved. Otherwise that level gets a call of its own.
    moving = np.abs(at.steps).max(2) > c.FAR
    tried = (hit & (~at.failed | (moving.sum(0) == moving))[:, None]).any(2)
    pending = ~tried & np.all((low <= levels) & (levels <= high), axis=2)
    room = np.where((hit & at.failed[:, None]).any(2), ALONE, c.PACK)

    # Until the levels are tried, most doubts are idle: one of them goes along, in a call as crowded as theirs.
    worst = np.arange(len(doubts))[:, None], np.argsort(-doubts, axis=1, kind="stable")[:, : c.DOUBTS]
    early = pending.sum(1, keepdims=True) > 1
    wanted = (doubts[worst] > 0) & ~(early & (np.arange(c.DOUBTS) > 0))
    room = np.c_[room, np.where(early, c.PACK, c.TIGHT).repeat(c.DOUBTS, 1)] * at.task.near
    return _pack(at, np.hstack([levels, at.probes[worst]]), np.c_[pending, wanted], room), pending.sum(1)


def each_alone(at: Deviations, players: np.ndarray) -> np.ndarray:
    """A call for each of these players, in which it goes to its farther bound."""
    low, high = at.limits
    farther = np.where(at.own < (low + high) / 2, high, low)
    return _pack(at, farther, players[:, None], np.full((len(players), 1), ALONE))


def _levels(at: Deviations) -> tuple[np.ndarray, np.ndarray]:
    """(player, level, decision): each decision across its range, then all at once; and how near a try must be."""
    task, own, count = at.task, at.own, at.task.levels
    box = np.outer([0, 1], np.ones(task.decisions))
    joint = scatter(task.random("levels"), count * (task.decisions - 1), *box)
    levels = np.hstack([along_axes(own, 0 * own + np.linspace(0, 1, count)[:, None]), 0 * own + joint])
    reach = np.full(levels.shape[1], 0.4 / (count - 1))
    reach[: count * task.decisions].reshape(-1, count)[:, [0, -1]] = c.RADIUS[0]  # the bounds themselves
    return levels.clip(*map(task.by_player, task.limits.T)), reach


def _pack(at: Deviations, levels: np.ndarray, pending: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Rows in which many players deviate, and each feels at most its `room`: a weighted colouring by first fit."""
    own, players = at.own[:, 0], len(at.own)
    influence, (who, which) = at.model.influence.reshape(*own.shape, players), np.nonzero(pending)
    moves = np.abs(levels[who, which] - own[who])
    rows: list[np.ndarray] = []
    felt, bearable = np.zeros((0, players)), np.zeros((0, players))
    for k in np.argsort(-moves.sum(1), kind="stable"):
        i, push, limit = who[k], moves[k] @ influence[who[k]], room[who[k], which[k]]
        fits = np.isinf(bearable[:, i]) & (felt[:, i] <= limit) & np.all(felt + push <= bearable, axis=1)
        row = np.r_[fits, True].argmax()
        if row == len(rows):
            rows.append(own.copy())
            felt, bearable = np.vstack([felt, 0 * push]), np.vstack([bearable, np.full(players, np.inf)])
        rows[row][i], bearable[row, i] = levels[i, which[k]], limit
        felt[row] += push
    return np.reshape(rows, (-1, own.size))
