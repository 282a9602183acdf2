"""The choice of an aggregate's members, by forward and backward sweeps of single columns.

The weights have the prior w_j ~ N(tied_j μ, 1 / ridge_j), with μ ~ N(0, 1 / mean_ridge), in units of the noise.
The matrix has a row for each candidate, then for μ, then for the payoff.
"""

import numpy as np

from gamelearn.model.kernel import kernel


@kernel
def pursue(
    gram: np.ndarray, rows: float, ridge: np.ndarray, tied: np.ndarray, mean_ridge: float, start: np.ndarray,
    costs: np.ndarray, patience: int,
) -> tuple[float, np.ndarray]:  # fmt: skip
    """The best log posterior found from the members `start`, and its members. `costs` go by the number that are tied."""
    count, mean = len(start), len(start)
    inside, best, log_det, size = np.zeros(count, np.bool_), start.copy(), 0.0, 0
    gram[mean, mean] += mean_ridge
    for j in range(count):
        if start[j]:
            log_det, size = log_det + _flip(gram, j, ridge[j], tied[j], False), size + (tied[j] != 0)
            inside[j] = True
    top = (
        _evidence(gram[mean, mean], gram[mean, -1], gram[-1, -1], rows, mean_ridge)
        - log_det / 2
        - costs[size]
    )
    adding, waited, idle = True, 0, 0
    while idle < 2:
        choice, value = -1, -np.inf
        for j in range(count):
            if inside[j] != adding:
                pivot = gram[j, j] + ridge[j] if adding else gram[j, j]
                link, pull = gram[j, mean] - adding * ridge[j] * tied[j], gram[j, -1]
                sign = 1 if adding else -1
                trial = _evidence(
                    gram[mean, mean] + sign * ridge[j] * tied[j] ** 2 - link**2 / pivot,
                    gram[mean, -1] - link * pull / pivot, gram[-1, -1] - pull**2 / pivot, rows, mean_ridge,
                )  # fmt: skip
                trial -= (log_det + np.log(sign * pivot) - sign * np.log(ridge[j])) / 2
                trial -= costs[size + sign * (tied[j] != 0)] + (tied[j] == 0) * sign * 2.0
                if trial > value:
                    choice, value = j, trial
        if choice >= 0:
            log_det += _flip(gram, choice, ridge[choice], tied[choice], not adding) + (tied[choice] == 0) * (
                4.0 if adding else -4.0
            )
            size, inside[choice], waited = (
                size + (1 if adding else -1) * (tied[choice] != 0),
                adding,
                waited + 1,
            )
            if value > top + 1e-3:
                top, best, waited, idle = value, inside.copy(), 0, 0
        # Going back, the steps that went beyond the best are undone first.
        if choice < 0 or waited >= (patience if adding else 2 * patience):
            adding, waited, idle = not adding, 0, idle + 1
    return top, best


@kernel
def _evidence(information: float, pull: float, squares: float, rows: float, mean_ridge: float) -> float:
    information = max(information, mean_ridge)
    return (
        -(np.log(information / mean_ridge) + rows * np.log(max(squares - pull**2 / information, 1e-300))) / 2
    )


@kernel
def _flip(gram: np.ndarray, j: int, ridge: float, tied: float, inside: bool) -> float:
    """Sweep a member in, or out if it is `inside`. Returns the change of the log determinant over the prior's."""
    sign, mean = -1.0 if inside else 1.0, len(gram) - 2
    if not inside:
        _add_prior(gram, j, mean, ridge, tied)
    pivot, row = gram[j, j], gram[j].copy()
    for i in range(len(gram)):
        ratio = row[i] / pivot
        for k in range(len(gram)):
            gram[i, k] -= ratio * row[k]
    for i in range(len(gram)):
        gram[i, j] = gram[j, i] = sign * row[i] / pivot
    gram[j, j] = -1 / pivot
    if inside:
        _add_prior(gram, j, mean, -ridge, tied)
    return np.log(sign * pivot) - sign * np.log(ridge)


@kernel
def _add_prior(gram: np.ndarray, j: int, mean: int, ridge: float, tied: float) -> None:
    gram[j, j] += ridge
    gram[mean, mean] += ridge * tied**2
    gram[j, mean] = gram[mean, j] = gram[j, mean] - ridge * tied
