"""The choice of an aggregate's members, by forward and backward sweeps of single columns.

The weights have the prior w_j ~ N(tied_j μ, 1 / ridge_j), with μ ~ N(0, 1 / mean_ridge), in units of the noise.
The working matrix has a row for each candidate, then for μ, then for the payoff. Only its lower triangle is used.
"""

import numpy as np

from gamelearn.model.kernel import bare_kernel, kernel


@kernel
def pursue(
    gram: np.ndarray, rows: float, ridge: np.ndarray, tied: np.ndarray, mean_ridge: float, start: np.ndarray,
    costs: np.ndarray, patience: int,
) -> tuple[float, np.ndarray]:  # fmt: skip
    """The best log posterior found from the members `start`, and its members. `costs` go by the number that are tied."""
    count, log_det, size = len(start), 0.0, 0
    inside, best = np.empty(count, np.bool_), np.empty(count, np.bool_)
    work = np.empty((count + 3, count + 2))  # the last row is scratch
    links, pulls = work[count], work[count + 1]
    for j in range(count):
        for k in range(j + 1):
            work[j, k] = gram[j, k]
        links[j], pulls[j], inside[j], best[j] = 0.0, gram[count, j], False, start[j]
    links[count], pulls[count], pulls[count + 1] = mean_ridge, 0.0, gram[count, count]
    for j in range(count):
        if start[j]:
            log_det, size = log_det + _flip(work, inside, j, ridge[j], tied[j]), size + (tied[j] != 0)
    information = max(links[count], mean_ridge)
    squares = max(pulls[count + 1] - pulls[count] ** 2 / information, 1e-300)
    top = -(np.log(information / mean_ridge) + rows * np.log(squares) + log_det) / 2 - costs[size]
    sign, waited, idle = 1, 0, 0
    while idle < 2:
        choice, least, best_volume, best_squares, best_cost = -1, np.inf, 1.0, 1.0, 0.0
        for j in range(count):
            if inside[j] == (sign < 0):
                added = ridge[j] * (sign > 0)
                pivot, link = work[j, j] + added, links[j] - added * tied[j]
                information = max(links[count] + sign * ridge[j] * tied[j] ** 2 - link**2 / pivot, mean_ridge)
                pull = pulls[count] - link * pulls[j] / pivot
                squares = max(pulls[count + 1] - pulls[j] ** 2 / pivot - pull**2 / information, 1e-300)
                volume = information / mean_ridge * (pivot / ridge[j] if sign > 0 else -pivot * ridge[j])
                cost = 2 * costs[size + sign * (tied[j] != 0)] + (tied[j] == 0) * sign * 4.0
                # Since log x ≥ 1 - 1 / x, most candidates lose to the best so far without a logarithm.
                if (
                    choice < 0
                    or best_volume / volume - 1 + rows * (best_squares / squares - 1) > cost - best_cost
                ):
                    loss = np.log(volume) + rows * np.log(squares) + cost
                    if loss < least:
                        choice, least, best_volume, best_squares, best_cost = j, loss, volume, squares, cost
        if choice >= 0:
            value, waited = -(least + log_det) / 2, waited + 1
            log_det += (
                _flip(work, inside, choice, ridge[choice], tied[choice]) + (tied[choice] == 0) * sign * 4.0
            )
            size += sign * (tied[choice] != 0)
            if value > top + 1e-3:
                top, waited, idle = value, 0, 0
                for j in range(count):
                    best[j] = inside[j]
        # Going back, the steps that went beyond the best are undone first.
        if choice < 0 or waited >= (patience if sign > 0 else 2 * patience):
            sign, waited, idle = -sign, 0, idle + 1
    return top, best


@bare_kernel
def _flip(work: np.ndarray, inside: np.ndarray, j: int, ridge: float, tied: float) -> float:
    """Sweep a member in, or out if it is `inside`. Returns the change of the log determinant over the prior's."""
    mean, row, sign = len(inside), work[-1], -1.0 if inside[j] else 1.0
    inside[j] = not inside[j]
    for i in range(len(row)):
        row[i] = work[max(i, j), min(i, j)]
    added = ridge * inside[j]  # the prior comes before a sweep in, and goes after a sweep out
    pivot, row[mean] = row[j] + added, row[mean] - added * tied
    for i in range(len(row)):
        line, ratio = work[i], row[i] / pivot
        for k in range(i + 1):
            line[k] -= ratio * row[k]
    for i in range(len(row)):
        work[max(i, j), min(i, j)] = sign * row[i] / pivot
    work[j, j] = -1 / pivot + (added - ridge)
    work[mean, j] -= (added - ridge) * tied
    work[mean, mean] += sign * ridge * tied**2
    return np.log(sign * pivot) - sign * np.log(ridge)
