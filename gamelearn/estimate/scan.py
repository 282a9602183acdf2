"""The scan: inner products of players' residuals with all of their columns, with no design built."""

import numpy as np
from numpy import ndarray as Array

from gamelearn.model.kernel import kernel

SCAN_VALUES = 2**24  # most numbers that one matrix product takes or returns
SCAN_ERROR = 1e-5  # of a float32 inner product, relative to the norms of its factors


def scan(weighted: Array, table: Array) -> Array:
    """From `weighted` (..., sample) and a float32 `table` (term, player, sample) to (..., term, player).

    A row of `weighted` is a residual times a term of the own action.
    """
    samples = table.shape[-1]
    rows = np.asarray(weighted, np.float32).reshape(-1, samples)
    return (rows @ table.reshape(-1, samples).T).reshape(*weighted.shape[:-1], *table.shape[:2])


@kernel
def weigh(own: Array, residuals: Array, players: Array, terms: int) -> Array:
    """The rows of a scan: some players' residuals times the first `terms` of their `own` (player, term, sample)."""
    result = np.empty((len(players), terms, own.shape[2]), np.float32)
    for i in range(len(players)):
        for a in range(terms):
            row, mine, residual = result[i, a], own[players[i], a], residuals[players[i]]
            for s in range(len(row)):
                row[s] = mine[s] * residual[s]
    return result


@kernel
def peaks(products: Array) -> Array:
    """From a scan's (player, column, source) to each source's largest size."""
    result = np.zeros((products.shape[0], products.shape[2]), products.dtype)
    for i in range(len(products)):
        peak = result[i]
        for column in range(products.shape[1]):
            row = products[i, column]
            for j in range(len(row)):
                peak[j] = abs(row[j]) if abs(row[j]) > peak[j] else peak[j]
    return result


@kernel
def screen(
    own: Array, residual: Array, scanned: Array, peak: Array, norms: Array, level: float
) -> tuple[Array, Array]:
    """The sources whose product with the residual may exceed `level`, and the most that it can be.

    `peak` is from a scan of an earlier residual. Cauchy-Schwarz bounds what rounding and the change since can add.
    """
    most = 0.0
    for a in range(len(own)):
        row, total = own[a], 0.0
        for s in range(len(row)):
            total += (row[s] * (abs(residual[s] - scanned[s]) + SCAN_ERROR * abs(scanned[s]))) ** 2
        most = max(most, np.sqrt(total))
    sources, bounds, count = np.empty(len(peak), np.int64), np.empty(len(peak)), 0
    for j in range(len(peak)):
        if peak[j] + norms[j] * most > level:
            sources[count], bounds[count], count = j, peak[j] + norms[j] * most, count + 1
    return sources[:count], bounds[:count]
