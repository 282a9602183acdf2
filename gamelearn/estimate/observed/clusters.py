"""Samples that share shocks."""

from collections.abc import Callable

import numpy as np
from scipy.fft import dct, idct


class Groups:
    """Samples by cluster."""

    def __init__(self, cluster: np.ndarray) -> None:
        _, self.index, self.sizes = np.unique(cluster, return_inverse=True, return_counts=True)
        self.order = np.argsort(self.index, kind="stable")

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values.take(self.order, axis=-1), self.sizes.cumsum() - self.sizes, axis=-1)

    def means(self, values: np.ndarray) -> np.ndarray:
        return self.sums(values) / self.sizes

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - self.means(values)[..., self.index]


def between_clusters(
    groups: Groups, residual: np.ndarray, drifting: bool
) -> Callable[[np.ndarray], np.ndarray]:
    """A map under which clusters are about equally noisy and, if `drifting`, no longer follow each other.

    It only adds power: the tests hold without it.
    """
    shocks, count = groups.means(residual), len(groups.sizes)
    memory = shocks[1:] @ shocks[:-1] / max(shocks @ shocks, 1e-300)
    gain = np.abs(1 - memory * np.exp(1j * np.pi * np.arange(count) / count))

    def steadied(values: np.ndarray) -> np.ndarray:
        return (
            values + idct((gain - 1) * dct(groups.means(values)))[..., groups.index] if drifting else values
        )

    variance = groups.means(steadied(residual) ** 2)
    weight = (variance + np.median(variance) + 1e-3 * variance.mean() + 1e-20)[groups.index] ** -0.5
    return lambda values: weight * steadied(values)
