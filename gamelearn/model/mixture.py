"""The inner loop of the `mixed` basis. It stands alone, so that reading a basis loads no compiler."""

import numpy as np

from gamelearn.model.kernel import exact_kernel


@exact_kernel
def mixture(t: np.ndarray, triangle: np.ndarray) -> np.ndarray:
    """1, t, t², cos πt, cos 2πt, ..., each of unit size, times an upper `triangle`."""
    values, plain = np.zeros((len(t), len(triangle))), np.empty(len(triangle) + 3)
    for s in range(len(t)):
        x, cosine = 2 * t[s] - 1, np.cos(np.pi * t[s])
        plain[0], plain[1], plain[2] = 1.0, 3**0.5 * x, 5**0.5 * (1.5 * x * x - 0.5)
        before, wave = 1.0, cosine
        for a in range(3, len(triangle)):
            plain[a], before, wave = 2**0.5 * wave, wave, 2 * cosine * wave - before
        for b in range(len(triangle)):
            total = 0.0
            for a in range(b + 1):
                total += plain[a] * triangle[a, b]
            values[s, b] = total
    return values
