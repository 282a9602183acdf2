"""Large groups of players whose payoffs move together, as those in one market do."""

import numpy as np

from gamelearn.seek import constants as c
from gamelearn.seek.task import Task


def pools(task: Task, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(pool, coordinate): vectors that sum each decision over everyone, and over each group."""
    groups, size = [np.ones(y.shape[1], bool)], 1.0
    wide = np.flatnonzero((x.std(1) > c.WIDE) & np.isfinite(y).all(1))[: task.opening]
    if len(wide) > 3 * (1 + 2 * task.decisions):
        found = _groups(task.by_player(x[wide]), y[wide].T, task.opening // c.SMALLEST)
        groups += [members for members in found if not members.all()]
        size = 1.0 if found else c.UNSEEN_TOTAL
    return size * np.kron(groups / np.sqrt(np.sum(groups, 1, keepdims=True)), np.eye(task.decisions))


def _groups(own: np.ndarray, payoffs: np.ndarray, fewest: int) -> list[np.ndarray]:
    """Each starts from the players that are most alike, and takes in all whose payoff follows their common factor."""
    terms = np.dstack([own[..., :1] ** 0, own, own**2])
    left = _residuals(terms, payoffs)
    left /= np.linalg.norm(left, axis=1, keepdims=True).clip(1e-100)
    alike, free, groups = left @ left.T, np.ones(len(left), bool), []
    core = np.sort(alike)[:, -min(fewest, len(left))]
    for seed in np.argsort(-core, kind="stable")[: np.sum(core > c.CORRELATED)]:
        if free[seed]:
            near = np.flatnonzero(free & (alike[seed] > 0))
            members = start = near[alike[seed, near] >= core[seed]]
            for _ in range(c.STEPS):  # the own action may scale what the factor does
                factor = left[members].sum(0)[:, None] * terms[near, :, : 1 + own.shape[2]]
                unshared = np.sum(_residuals(np.dstack([terms[near], factor]), left[near]) ** 2, axis=1)
                members = near[unshared < c.UNSHARED]
            free[start] = free[members] = False
            groups += [np.isin(np.arange(len(left)), members)] * (len(members) > fewest)
    return groups


def _residuals(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of each player's least squares."""
    return values - (terms @ (np.linalg.pinv(terms) @ values[..., None]))[..., 0]
