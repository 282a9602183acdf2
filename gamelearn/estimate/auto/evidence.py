"""A term's Bayes factor, from the Gram matrix of its columns and, last, the payoff.

A term in the model has a Gaussian prior, held as a `ridge`: its precision times the noise variance. The posterior
covariance, in units of the noise variance, is `root @ root.T` for an upper triangle.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from gamelearn.estimate.constants import SINGLES
from gamelearn.model.kernel import bare_kernel, kernel

TINY = 1e-12


def inverse_root(precision: np.ndarray) -> np.ndarray:
    """The `root` of a positive matrix's inverse, in that matrix's memory."""
    lower, failure = dpotrf(precision.T, lower=True, overwrite_a=True)
    if failure:
        raise np.linalg.LinAlgError("the terms' Gram matrix is not positive")
    return dtrtri(lower, lower=True, overwrite_c=True)[0].T


@bare_kernel
def cavity(
    root: np.ndarray, mean: np.ndarray, squares: float, start: int, ridge: np.ndarray, block: np.ndarray
) -> tuple[float, float]:
    """Fill `block` with the Gram matrix of a term in the model and the payoff, given all other terms.

    Returns the term's penalty, and its effective number of coefficients.
    """
    size, penalty, used = len(ridge), 0.0, 1.0 * len(ridge)
    for i in range(size):
        for j in range(i + 1):
            one, other, total = root[start + i, start + i :], root[start + j, start + i :], 0.0
            for k in range(len(one)):
                total += one[k] * other[k]
            both = ridge[i, j] * (2 if j < i else 1)
            penalty, used = penalty + both * mean[start + i] * mean[start + j], used - both * total
            block[i, j] = block[j, i] = total
        block[i, size] = block[size, i] = mean[start + i]
    block[size, size] = -squares
    for k in range(size):  # the sweep operator, which leaves minus the inverse
        row, inverse = block[k], 1 / max(block[k, k], 1e-100)
        row[k] = -1.0
        for i in range(size + 1):
            if i != k:
                other, ratio = block[i], block[i, k] * inverse
                other[k] = 0.0
                for j in range(size + 1):
                    other[j] -= ratio * row[j]
        for j in range(size + 1):
            row[j] *= inverse
    for i in range(size):
        for j in range(size):
            block[i, j] = -block[i, j] - ridge[i, j]
    block[size, size] = -block[size, size]
    return penalty, used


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
    size, dense = len(block) - 1, len(log_shapes)
    information, energy, total = 0.0, 0.0, 1e-300
    for k in range(size):  # the information is that of the columns that explain the most
        explained = block[k, size] ** 2 / max(block[k, k], 1e-3)
        information += explained**2 * block[k, k]
        energy, total = energy + explained, total + explained**2
    information = max(information / total, 1.0)
    ridge = noise * information / max(energy - size * noise, 10 * noise)

    scores = np.empty(dense + SINGLES)
    _dense(block, rows, ridge, precisions, log_shapes, scores, np.empty((size + 4, (size + 1) * dense)))
    columns = _singles(block, rows, 2.5 * ridge, log_singles, scores[dense:])
    top, total = 0, 0.0
    for state in range(len(scores)):
        top = state if scores[state] > scores[top] else top
    for state in range(len(scores)):
        total += np.exp(scores[state] - scores[top])

    best = np.empty((size, size))
    for i in range(size):
        for j in range(i + 1):
            absent = 100 * information * (i == j)  # or as good as that
            best[i, j] = best[j, i] = ridge * precisions[i - j, j * dense + top] if top < dense else absent
    if top < dense:
        prior = log_shapes[top] + size / 2 * np.log(ridge)
    else:
        for k in range(top - dense + 1):
            best[columns[k], columns[k]] = 2.5 * ridge
        prior = log_singles[top - dense]
        for k in range(size):
            prior += np.log(best[k, k]) / 2
    return scores[top] + np.log(total), best, prior + np.log(total)


@bare_kernel
def _dense(
    block: np.ndarray, rows: float, ridge: float, precisions: np.ndarray, log_shapes: np.ndarray, scores: np.ndarray,
    work: np.ndarray,
) -> None:  # fmt: skip
    """Score each shape at each scale. Their factorisations run side by side, and along diagonals for long loops:
    `work`, like `precisions`, is (diagonal, column × state)."""
    size, states = len(block) - 1, len(log_shapes)
    column, ratio, product = work[size + 1], work[size + 2], work[size + 3]
    for d in range(size + 1):
        for j in range(size + 1 - d):
            entry, added = work[d, j * states :], precisions[d, j * states :]
            for s in range(states):
                entry[s] = block[j + d, j] + ridge * added[s]
    for s in range(states):
        scores[s], product[s] = log_shapes[s] + size / 2 * np.log(ridge), 1.0
    for k in range(size):
        inverse = work[0, k * states :]
        for s in range(states):
            inverse[s] = 1 / max(inverse[s], TINY)
            product[s] *= inverse[s]
        if k % 10 == 9 or k == size - 1:  # a logarithm costs more than a product, which must not underflow
            for s in range(states):
                scores[s], product[s] = scores[s] + np.log(product[s]) / 2, 1.0
        for d in range(size - k):
            entry, plain, scaled = work[d + 1, k * states :], column[d * states :], ratio[d * states :]
            for s in range(states):
                plain[s], scaled[s] = entry[s], entry[s] * inverse[s]
        for d in range(size - k):
            diagonal, below = work[d, (k + 1) * states :], column[d * states :]
            for s in range((size - k - d) * states):
                diagonal[s] -= ratio[s] * below[s]
    for s in range(states):
        scores[s] -= rows / 2 * np.log(max(work[0, size * states + s], TINY) / block[size, size])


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


@bare_kernel
def fill(
    columns: np.ndarray, left: np.ndarray, right: np.ndarray, pairs: np.ndarray, anchor: int, source: int,
    factor: np.ndarray, first: int,
) -> None:  # fmt: skip
    """Write `factor` times products of `pairs` of functions, for the samples from `first` on.

    The two tables lack function 0, the constant, which only the left one is asked for.
    """
    for k in range(len(pairs)):
        one, other = left[pairs[k, 0] - 1, anchor][first:], right[pairs[k, 1] - 1, source][first:]
        varies = pairs[k, 0] > 0
        for s in range(len(factor)):
            columns[k, s] = (factor[s] * one[s] if varies else factor[s]) * other[s]


@kernel
def submatrix(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    result = np.empty((len(rows), len(columns)))
    for i in range(len(rows)):
        row = matrix[rows[i]]
        for j in range(len(columns)):
            result[i, j] = row[columns[j]]
    return result
