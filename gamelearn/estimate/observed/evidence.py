"""Tests of an edge that hold when samples depend on each other. Each returns a p-value for every shape.

A shape is a set of the edge's columns: those up to some degree, or a single one.
"""

import numpy as np
from scipy.fft import dct
from scipy.special import betainc, fdtrc


class Shapes:
    """`order` sorts an edge's columns by degree; `weight` shares one test's error rate among the shapes."""

    def __init__(self, own: np.ndarray, other: np.ndarray) -> None:
        degree = np.add.outer(own, other).ravel()
        self.order = np.argsort(degree, kind="stable")
        self.sizes = np.unique([*(np.sum(degree <= top) for top in (2, 3, 4)), len(degree)])
        single = np.outer(np.maximum(own, 1), other).ravel()[self.order] ** -2.0
        self.single = single / single.sum()
        self.columns = np.append(np.ones(len(degree)), self.sizes)
        self.weight = np.concatenate([self.single / 2, np.full(len(self.sizes), 0.5 / len(self.sizes))])

    def explained(self, columns: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sum of squares of `target` that each shape's columns explain, and their rank."""
        gram, products = columns @ columns.T, columns @ target
        norms = gram.diagonal().copy()
        alive = norms > 1e-12 * norms.max()
        single = np.where(alive, products, 0) ** 2 / np.where(alive, norms, 1)
        gain, new = np.zeros(len(gram)), np.zeros(len(gram), int)
        for at in np.flatnonzero(alive):
            if gram[at, at] > 1e-8 * norms[at]:
                gain[at], new[at] = products[at] ** 2 / gram[at, at], 1
                ratio = gram[at] / gram[at, at]
                products, gram = products - ratio * products[at], gram - np.outer(ratio, gram[at])
        nested = self.sizes - 1
        return np.append(single, gain.cumsum()[nested]), np.append(np.ones(len(gram)), new.cumsum()[nested])

    def agreement(self, pieces: np.ndarray, shrunk: float = 1.0) -> np.ndarray:
        """Whether independent pieces (column, piece) of the products with a residual point the same way.

        This is Hotelling's test. It stays on the safe side however unequal the pieces are, so that a few
        large ones prove nothing. `shrunk` is the share of their variance that earlier fitting has left.
        """
        count = pieces.shape[1]
        explained, rank = self.explained(pieces, np.ones(count))
        rest = np.clip(1 - shrunk * explained / count, 0, 1)
        return np.where(
            count > rank + 1, betainc(np.maximum(count - rank, 1) / 2, np.maximum(rank, 1) / 2, rest), 1
        )

    def improvement(
        self, columns: np.ndarray, residual: np.ndarray, rival: float, freedom: int
    ) -> np.ndarray:
        """The F test against `rival`, the least sum of squares that can be reached without the edge."""
        explained, rank = self.explained(columns, residual)
        left, rank = np.maximum(residual @ residual - explained, 1e-300), np.maximum(rank, 1)
        spare = np.maximum(freedom - rank, 1)
        ratio = np.maximum(rival - left, 0) / np.maximum(left, 1e-16 * rival) * spare / rank
        return np.where(freedom > rank + 1, fdtrc(rank, spare, ratio), 1)


def tamed(residual: np.ndarray) -> np.ndarray:
    """With its largest values pulled in. Else a strong edge's own peaks would count as scatter against it."""
    limit = np.sqrt(np.mean(residual**2))
    return np.clip(residual, -limit, limit)


def by_frequency(columns: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """A piece for each frequency. These are near independent whatever the autocorrelation or the season."""
    return dct(columns, norm="ortho") * dct(residual, norm="ortho")


def looks_independent(residual: np.ndarray) -> bool:
    """Whether there is no sign of autocorrelation, of a slow drift, or of a season."""
    power = dct(residual, norm="ortho")[1:] ** 2
    count, slow = len(power), max(2, len(power) // 25)
    power /= max(power.mean(), 1e-300)
    lag_one = np.mean(power * np.cos(np.pi * np.arange(1, count + 1) / (count + 1)))
    drift = fdtrc(slow, count - slow, power[:slow].mean() / max(power[slow:].mean(), 1e-300))
    season = count * fdtrc(1, count, power.max())
    return bool(abs(lag_one) * np.sqrt(count) < 2.3 and min(drift, season) > 0.01)
