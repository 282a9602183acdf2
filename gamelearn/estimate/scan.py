"""The scan: inner products of players' residuals with all of their columns, with no design built."""

import numpy as np

SCAN_VALUES = 2**24  # most numbers that one matrix product takes or returns


def scan(weighted: np.ndarray, table: np.ndarray) -> np.ndarray:
    """From `weighted` (..., sample) and a float32 `table` (term, player, sample) to (..., term, player).

    A row of `weighted` is a residual times a term of the own action.
    """
    samples = table.shape[-1]
    rows = np.asarray(weighted, np.float32).reshape(-1, samples)
    return (rows @ table.reshape(-1, samples).T).reshape(*weighted.shape[:-1], *table.shape[:2])
