"""Bases on the unit box. A new family is one function and one entry in `FAMILIES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from math import comb, factorial

import numpy as np
from numpy.polynomial import chebyshev, legendre

from gamelearn.errors import InputError
from gamelearn.model.kernel import exact_kernel
from gamelearn.settings import limits

DEFAULT_ORDER = {1: 4, 2: 3, 3: 2, 4: 2}  # what the lasso keeps, by decisions

NUDGE = 1e-7  # of the finite differences that give a basis's derivatives
# Taylor's series of sin(u) / u in u², which is exact to rounding on [-π/2, π/2]. The library's cosine is not vectorised.
_SINE = np.array([(-1) ** k / factorial(2 * k + 1) for k in range(11, -1, -1)])


def _cosine(t: np.ndarray, order: int) -> np.ndarray:
    values = chebyshev.chebvander(np.cos(np.pi * t), order)  # T_c(cos θ) = cos(cθ), at the cost of one cosine
    values[..., 1:] *= np.sqrt(2)
    return values


def _fourier(t: np.ndarray, order: int) -> np.ndarray:
    """1, cos 2πt, sin 2πt, cos 4πt, ..."""
    waves = [
        np.sqrt(2) * (np.cos if c % 2 else np.sin)(2 * np.pi * ((c + 1) // 2) * t)
        for c in range(1, order + 1)
    ]
    return np.stack([1 + 0 * t, *waves], axis=-1)


def _legendre(t: np.ndarray, order: int) -> np.ndarray:
    values = legendre.legvander(2 * t - 1, order)
    values *= np.sqrt(2 * np.arange(order + 1) + 1)
    return values


def _mixed(t: np.ndarray, order: int) -> np.ndarray:
    """1, t, t², cos πt, cos 2πt, ..., made orthonormal in turn: quadratic and wavy payoffs are both exact."""
    return _mixture(np.ascontiguousarray(t, float).ravel(), _unmixing(order)).T.reshape(*t.shape, order + 1)


@exact_kernel
def _mixture(t: np.ndarray, triangle: np.ndarray) -> np.ndarray:
    """(term, sample): 1, t, t², cos πt, cos 2πt, ..., each of unit size, times an upper `triangle`."""
    size, step = len(triangle), 256
    values, plain = np.empty((size, len(t))), np.empty((size + 4, step))
    for start in range(0, len(t), step):  # with the samples innermost, the loops are vectorised
        some = t[start : start + step]
        for s in range(len(some)):
            x, angle, series = 2 * some[s] - 1, np.pi * (0.5 - some[s]), 0.0
            for term in _SINE:
                series = series * angle * angle + term
            plain[2, s], plain[3, s] = 2**0.5, 2**0.5 * angle * series
            plain[0, s], plain[1, s] = 3**0.5 * x, 5**0.5 * (1.5 * x * x - 0.5)
        for a in range(4, size):
            for s in range(len(some)):
                plain[a, s] = 2**0.5 * plain[3, s] * plain[a - 1, s] - plain[a - 2, s]
        for b in range(size):
            total = values[b, start:]
            for s in range(len(some)):
                total[s] = triangle[0, b]
            for a in range(1, b + 1):
                row, weight = plain[a - (a < 3)], triangle[a, b]
                for s in range(len(some)):
                    total[s] += row[s] * weight
    return values


@cache
def _unmixing(order: int) -> np.ndarray:
    t, weight = quadrature(1, False)
    _, triangle = np.linalg.qr(_mixture(t[:, 0].copy(), np.eye(order + 1)).T * np.sqrt(weight)[:, None])
    return np.linalg.inv(triangle * np.sign(np.diag(triangle))[:, None] / abs(triangle[0, 0]))


FAMILIES: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "cosine": _cosine,
    "fourier": _fourier,
    "legendre": _legendre,
    "mixed": _mixed,
}


@dataclass(frozen=True)
class Basis:
    """Products of one function for each decision, up to a total degree. Term 0 is the constant.

    Terms are sorted by total degree, so a lower order is a prefix of a higher one.
    """

    family: str
    order: int
    decisions: int = 1

    def __post_init__(self) -> None:
        if reason := limits.too_many_terms(self.order, self.decisions):
            raise InputError(f"order: {reason}")

    @property
    def size(self) -> int:
        return comb(self.order + self.decisions, self.decisions)

    @cached_property
    def degrees(self) -> np.ndarray:
        """(term, decision)"""
        every = product(range(self.order + 1), repeat=self.decisions)
        return np.array(sorted((d for d in every if sum(d) <= self.order), key=lambda d: (sum(d), d[::-1])))

    def __call__(self, t: np.ndarray) -> np.ndarray:
        """From (..., decision) in [0, 1] to (..., term)."""
        factors = [FAMILIES[self.family](t[..., d], self.order) for d in range(self.decisions)]
        if self.decisions == 1:
            return factors[0]
        values = factors[0][..., self.degrees[:, 0]]
        for d in range(1, self.decisions):
            values *= factors[d][..., self.degrees[:, d]]
        return values


@cache
def quadrature(decisions: int, ball: bool) -> tuple[np.ndarray, np.ndarray]:
    """Points (point, decision) and weights of the uniform law on the unit box, or on the ball inside it."""
    nodes, weights = legendre.leggauss({1: 96, 2: 48, 3: 24, 4: 14}[decisions])
    grid = np.array(list(product(range(len(nodes)), repeat=decisions)))
    x, weight = nodes[grid], weights[grid].prod(axis=1)
    if ball and decisions > 1:
        room = np.ones(len(x))
        for d in range(decisions):
            angle = x[:, d] * np.pi / 2
            x[:, d] = room * np.sin(angle)
            room = room * np.cos(angle)
            weight *= room
    return (x + 1) / 2, weight / weight.sum()


@cache
def gram(basis: Basis, ball: bool) -> np.ndarray:
    """Second moments of the terms under that law. A box basis is not orthonormal on the ball."""
    points, weight = quadrature(basis.decisions, ball)
    values = basis(points)
    return np.einsum("pa,pb->ab", values * weight[:, None], values)


def strengths(coefficient: np.ndarray, basis: Basis, ball: bool) -> tuple[np.ndarray, np.ndarray]:
    """Of edges (..., own term, other term): the sd of all that the source moves, and of its strategic part."""
    moments = gram(basis, ball)
    covariance = moments - np.outer(moments[0], moments[0])
    size = np.abs(coefficient).max(axis=(-2, -1), initial=1e-300)  # whose square may be out of range
    coefficient = coefficient / size[..., None, None]
    moved = coefficient @ covariance[1:, 1:]

    def spread(own: np.ndarray) -> np.ndarray:
        return size * np.sqrt(np.maximum(np.einsum("...ac,...ac->...", own @ coefficient, moved), 0))

    return spread(moments), spread(covariance)
