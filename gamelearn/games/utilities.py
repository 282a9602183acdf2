"""Utility families. Each draws one edge's coefficients (own term, other term), the constant included."""

from collections.abc import Callable
from functools import cache

import numpy as np

from gamelearn.model.basis import DEFAULT_ORDER, Basis, quadrature

Shape = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _smooth(basis: Basis, rng: np.random.Generator) -> np.ndarray:
    degree = basis.degrees.sum(axis=1)
    decay = np.maximum(degree, 1) ** -2.0
    return rng.standard_normal((basis.size, basis.size)) * np.outer(decay, decay * (degree > 0))


def _sparse(basis: Basis, rng: np.random.Generator) -> np.ndarray:
    size = _kept(basis)
    own, other = np.divmod(rng.choice(size * (size - 1), 3, replace=False), size - 1)
    coefficient = np.zeros((basis.size, basis.size))
    coefficient[own, other + 1] = rng.choice([-1, 1], 3) * rng.uniform(0.5, 1, 3)
    return coefficient


def _classic(basis: Basis, rng: np.random.Generator) -> np.ndarray:
    frequency, width = rng.uniform(2, 4), rng.uniform(0.5, 0.9)
    shapes: list[Shape] = [
        lambda x, y: x * y,
        lambda x, y: -((x - y) ** 2),
        lambda x, y: np.sin(frequency * (x - y)),
        lambda x, y: (x + 1.1) / (x + y + 2.2),
        lambda x, y: np.log(1 + (x + 1) / (y + 1.3)),
        lambda x, y: np.exp(-(((x - y) / width) ** 2)),
        lambda x, y: x * np.tanh(3 * y),
        np.minimum,
    ]
    return project([shapes[rng.integers(len(shapes))]] * basis.decisions, basis)


def _linear_quadratic(basis: Basis, rng: np.random.Generator) -> np.ndarray:
    return project([np.multiply] * basis.decisions, basis)


UTILITIES: dict[str, Callable[[Basis, np.random.Generator], np.ndarray]] = {
    "smooth": _smooth,
    "sparse": _sparse,
    "classic": _classic,
    "linear_quadratic": _linear_quadratic,
}


def tail(basis: Basis, rng: np.random.Generator) -> np.ndarray:
    """Smooth coefficients of norm 1, all beyond what the lasso keeps by default."""
    coefficient = _smooth(basis, rng)
    coefficient[: _kept(basis), : _kept(basis)] = 0
    return coefficient / (np.sqrt(np.sum(coefficient**2)) or 1)


def concave_own(weight: float, basis: Basis, rng: np.random.Generator) -> np.ndarray:
    """A linear-quadratic player's own terms, given the summed size of its weights on x·y.

    A curvature of twice that sum, and an ideal action within 0.4 of the centre, make the equilibrium unique
    and keep it within 0.8 of the budget.
    """
    curvature = 2 * weight or 1.0
    ideal = rng.uniform(-0.4, 0.4, basis.decisions) / np.sqrt(basis.decisions)

    def shape(peak: float) -> Shape:
        return lambda x, y: curvature * (peak * x - x**2 / 2) + 0 * y

    return project([shape(peak) for peak in ideal], basis)[:, 0]


def project(shapes: list[Shape], basis: Basis) -> np.ndarray:
    """Coefficients of Σ_d shapes[d](x_d, y_d), for actions in [-1, 1]."""
    x, projector = _projector(basis.family, basis.order)
    coefficient = np.zeros((basis.size, basis.size))
    for d, shape in enumerate(shapes):
        pure = np.flatnonzero(basis.degrees.sum(axis=1) == basis.degrees[:, d])
        coefficient[np.ix_(pure, pure)] += projector.T @ shape(x[:, None], x[None, :]) @ projector
    coefficient[np.abs(coefficient) < 1e-12 * np.abs(coefficient).max()] = 0  # rounding, not support
    return coefficient


@cache
def _projector(family: str, order: int) -> tuple[np.ndarray, np.ndarray]:
    t, weight = quadrature(1, False)
    return 2 * t[:, 0] - 1, Basis(family, order)(t) * weight[:, None]


def _kept(basis: Basis) -> int:
    return int(np.sum(basis.degrees.sum(axis=1) <= DEFAULT_ORDER[basis.decisions]))
