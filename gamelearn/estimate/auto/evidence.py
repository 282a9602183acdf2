"""Kernels on a Gram matrix whose last row and column belong to the payoff.

A term in the model has a Gaussian prior, held as a `ridge`: its precision times the noise variance. Once the
model's terms are swept, their rows hold minus the posterior covariance (in units of the noise variance) and
the posterior mean. The other rows hold what the model leaves unexplained of their columns.
"""

import numpy as np

from gamelearn.estimate.constants import SCALES, SINGLES
from gamelearn.model.kernel import kernel

TINY = 1e-12


@kernel
def sweep(gram: np.ndarray, start: int, ridge: np.ndarray) -> float:
    """Put the term whose columns begin at `start` into the model. Returns its pivot's log determinant."""
    size, width = len(ridge), len(gram)
    lower, root, log_det = np.zeros((size, size)), np.zeros((size, size)), 0.0  # `root` inverts `lower`
    for i in range(size):
        for j in range(i + 1):
            value = gram[start + i, start + j] + ridge[i, j]
            for k in range(j):
                value -= lower[i, k] * lower[j, k]
            lower[i, j] = value * root[j, j] if j < i else np.sqrt(max(value, TINY))
        root[i, i] = 1 / lower[i, i]
        for j in range(i):
            factor = lower[i, j] * root[i, i]
            for k in range(j + 1):
                root[i, k] -= factor * root[j, k]
        log_det += 2 * np.log(lower[i, i])
    rows = np.empty((size, width))
    for i in range(size):
        for j in range(width):
            rows[i, j] = gram[start + i, j]
        for j in range(size):
            rows[i, start + j] = -1.0 if i == j else 0.0
    for i in range(size):
        for j in range(width):
            gram[start + i, j] = gram[j, start + i] = 0.0
    half = np.dot(root, rows)
    update = np.dot(half.T, half)
    for i in range(width):
        for j in range(width):
            gram[i, j] -= update[i, j]
    return log_det


@kernel
def cavity(gram: np.ndarray, start: int, size: int, ridge: np.ndarray) -> np.ndarray:
    """The Gram matrix of one term and the payoff, given all other terms. `ridge` is empty unless it is swept."""
    block, last = np.empty((size + 1, size + 1)), len(gram) - 1
    for i in range(size + 1):
        for j in range(size + 1):
            block[i, j] = gram[start + i if i < size else last, start + j if j < size else last]
    if len(ridge):  # sweeping minus a swept matrix undoes the sweep, up to signs
        for i in range(size + 1):
            for j in range(size + 1):
                block[i, j] = -block[i, j]
        sweep(block, start - start, np.zeros((size, size)))  # not a literal 0, which would compile it again
        for i in range(size):
            for j in range(size):
                block[i, j] = -block[i, j] - ridge[i, j]
        for i in range(size + 1):
            block[i, size] = block[size, i] = -block[size, i]
    return block


@kernel
def weigh(
    block: np.ndarray,
    noise: float,
    rows: float,
    precisions: np.ndarray,
    log_shapes: np.ndarray,
    log_singles: np.ndarray,
) -> tuple[float, np.ndarray, float]:
    """A term's log Bayes factor, from its cavity and its slab, with the noise variance integrated out.

    Also returns the ridge of the likeliest state of the slab, and what that Gaussian stands in for: the log
    Bayes factor less its determinant of the pivot and its gain in fit.
    """
    size, shapes = len(block) - 1, len(log_shapes)
    information, energy, total = 0.0, 0.0, 1e-300
    for k in range(size):  # the information is that of the columns that explain the most
        explained = block[k, size] ** 2 / max(block[k, k], 1e-3)
        information, energy, total = (
            information + explained**2 * block[k, k],
            energy + explained,
            total + explained**2,
        )
    information = max(information / total, 1.0)
    ridge = noise * information / max(energy - size * noise, 10 * noise)

    dense = shapes * len(SCALES)
    scores = np.empty(dense + SINGLES)
    _dense(block, rows, ridge, precisions, log_shapes, scores)
    columns = _singles(block, rows, 2.5 * ridge, log_singles, scores[dense:])
    top, total = 0, 0.0
    for state in range(len(scores)):
        top = state if scores[state] > scores[top] else top
    for state in range(len(scores)):
        total += np.exp(scores[state] - scores[top])

    best = np.zeros((size, size))
    if top < dense:
        ridge /= SCALES[top // shapes]
        for i in range(size):
            for j in range(size):
                best[i, j] = ridge * precisions[i, j, top % shapes]
        prior = log_shapes[top % shapes] - np.log(len(SCALES)) + size / 2 * np.log(ridge)
    else:
        for k in range(size):
            best[k, k] = 100 * information  # as good as absent
        for k in range(top - dense + 1):
            best[columns[k], columns[k]] = 2.5 * ridge
        prior = log_singles[top - dense]
        for k in range(size):
            prior += np.log(best[k, k]) / 2
    return scores[top] + np.log(total), best, prior + np.log(total)


@kernel
def _dense(
    block: np.ndarray,
    rows: float,
    ridge: float,
    precisions: np.ndarray,
    log_shapes: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score each shape at each scale: their factorisations run side by side in the last axis."""
    size, shapes = len(block) - 1, len(log_shapes)
    states = shapes * len(SCALES)
    work = np.empty((size + 1, size + 1, states))
    for i in range(size + 1):
        for j in range(i + 1):
            for s in range(len(SCALES)):
                for m in range(shapes):
                    added = ridge / SCALES[s] * precisions[i, j, m] if i < size else 0.0
                    work[i, j, s * shapes + m] = block[i, j] + added
    for state in range(states):
        scores[state] = log_shapes[state % shapes] - np.log(len(SCALES))
        scores[state] += size / 2 * np.log(ridge / SCALES[state // shapes])
    inverse, ratio, product = np.empty(states), np.empty(states), np.ones(states)
    for k in range(size):
        for state in range(states):
            inverse[state] = 1 / max(work[k, k, state], TINY)
            product[state] *= inverse[state]
        if k % 10 == 9 or k == size - 1:  # a logarithm costs more than a product, which must not underflow
            for state in range(states):
                scores[state] += np.log(product[state]) / 2
                product[state] = 1.0
        for i in range(k + 1, size + 1):
            for state in range(states):
                ratio[state] = work[i, k, state] * inverse[state]
            for j in range(k + 1, i + 1):
                for state in range(states):
                    work[i, j, state] -= ratio[state] * work[j, k, state]
    for state in range(states):
        scores[state] -= rows / 2 * np.log(max(work[size, size, state], TINY) / block[size, size])


@kernel
def _singles(
    block: np.ndarray, rows: float, ridge: float, log_singles: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Score the best one, two, ... single columns, chosen in turn. Returns these columns."""
    size = len(block) - 1
    columns, taken = np.empty(SINGLES, np.int64), np.empty((SINGLES, size + 1))
    spread, aligned = np.empty(size + 1), np.empty(size + 1)
    for k in range(size + 1):
        spread[k], aligned[k] = max(block[k, k], 0.0) + ridge, block[k, size]
    log_det = 0.0
    for step in range(SINGLES):
        best = 0
        for k in range(size):
            best = k if aligned[k] ** 2 * spread[best] > aligned[best] ** 2 * spread[k] else best
        pivot, rivals = max(spread[best], ridge), 0.0
        for k in range(size):  # any other column could have been the last
            loss = (aligned[best] ** 2 / pivot - aligned[k] ** 2 / max(spread[k], ridge)) / max(
                aligned[size], TINY
            )
            rivals += (
                np.exp(-rows / 2 * loss) if 0 <= loss < 10 / rows and spread[k] < 1e100 and k != best else 0.0
            )
        for k in range(size + 1):
            value = block[best, k]
            for earlier in range(step):
                value -= taken[earlier, best] * taken[earlier, k]
            taken[step, k] = value / np.sqrt(pivot)
        for k in range(size + 1):
            spread[k] -= taken[step, k] ** 2
            aligned[k] -= taken[step, k] * taken[step, size]
        columns[step], spread[best] = best, 1e100
        log_det += np.log(pivot / ridge)
        fit = rows * np.log(max(aligned[size], TINY) / block[size, size])
        scores[step] = log_singles[step] + np.log1p(rivals) - (log_det + fit) / 2
    return columns


@kernel
def spent(gram: np.ndarray, start: int, ridge: np.ndarray) -> tuple[float, float]:
    """A swept term's penalty, and its effective number of coefficients."""
    penalty, used, last = 0.0, float(len(ridge)), len(gram) - 1
    for i in range(len(ridge)):
        for j in range(len(ridge)):
            penalty += gram[last, start + i] * ridge[i, j] * gram[last, start + j]
            used += ridge[i, j] * gram[start + i, start + j]
    return penalty, used


@kernel
def fill(
    columns: np.ndarray, left: np.ndarray, right: np.ndarray, pairs: np.ndarray, anchor: int, source: int,
    factor: np.ndarray, first: int,
) -> None:  # fmt: skip
    """Write `factor` times products of `pairs` of functions from two tables, for the samples from `first` on."""
    for k in range(len(pairs)):
        one, other = left[pairs[k, 0], anchor][first:], right[pairs[k, 1], source][first:]
        for s in range(len(factor)):
            columns[k, s] = factor[s] * one[s] * other[s]


@kernel
def complete(gram: np.ndarray, inverse: np.ndarray) -> None:
    """Sweep all columns but the payoff, given the lower triangle of their block's `inverse`."""
    last = len(gram) - 1
    for j in range(last):
        for i in range(j, last):
            gram[i, j] = gram[j, i] = -inverse[i, j]
    for i in range(last):
        total = 0.0
        for j in range(last):
            total -= gram[i, j] * gram[last, j]
        gram[i, last] = total
    for i in range(last):
        gram[last, last] -= gram[i, last] * gram[last, i]
        gram[last, i] = gram[i, last]
    gram[last, last] = max(gram[last, last], 0.0)


@kernel
def submatrix(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    result = np.empty((len(rows), len(columns)))
    for i in range(len(rows)):
        row = matrix[rows[i]]
        for j in range(len(columns)):
            result[i, j] = row[columns[j]]
    return result
