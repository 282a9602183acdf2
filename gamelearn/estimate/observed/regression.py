"""Least squares with dependent errors. Columns are rows here: every array ends with the sample axis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf


@dataclass(frozen=True)
class Errors:
    """`memory` weighs the errors of the previous samples. `even` follows it, and is near its own transpose."""

    memory: np.ndarray
    even: Callable[[np.ndarray], np.ndarray] = np.asarray

    def whiten(self, values: np.ndarray) -> np.ndarray:
        """What the previous samples do not predict. The first few drop out."""
        lags, size = len(self.memory), values.shape[-1]
        result = values[..., lags:].copy()
        for lag, weight in enumerate(self.memory, 1):
            result -= weight * values[..., lags - lag : size - lag]
        return self.even(result)

    def transposed(self, values: np.ndarray) -> np.ndarray:
        return np.convolve(self.even(values), np.append(1, -self.memory)[::-1])

    def fitted_to(self, residual: np.ndarray) -> Self:
        lags = len(self.memory)
        past = [residual[lags - lag : len(residual) - lag] for lag in range(1, lags + 1)]
        span = Span(self.even(np.array([*past, np.ones(len(residual) - lags)])))
        return replace(self, memory=span.coefficients(self.even(residual[lags:]))[:-1])


class Span:
    """The span of some columns, of which any may repeat others or be 0."""

    def __init__(self, columns: np.ndarray) -> None:
        gram = columns @ columns.T
        scale = np.sqrt(np.maximum(gram.diagonal(), 1e-10 * gram.max() + 1e-300))
        factor, order, self.rank, _ = dpstrf(gram / np.outer(scale, scale), tol=1e-10, lower=1)
        self._size, self._used = len(columns), order[: self.rank] - 1
        inverse = solve_triangular(factor[: self.rank, : self.rank], np.eye(self.rank), lower=True)
        self._columns, self._inverse = columns[self._used], inverse / scale[self._used]

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        result = np.zeros((*values.shape[:-1], self._size))
        result[..., self._used] = self._weights(values)
        return result

    def residual(self, values: np.ndarray) -> np.ndarray:
        return values - self._weights(values) @ self._columns

    def leverage(self) -> np.ndarray:
        return np.sum((self._inverse @ self._columns) ** 2, axis=0)

    def _weights(self, values: np.ndarray) -> np.ndarray:
        return values @ self._columns.T @ self._inverse.T @ self._inverse


@dataclass(frozen=True)
class Fit:
    errors: Errors
    span: Span  # of the whitened columns
    coefficients: np.ndarray
    innovation: np.ndarray  # the whitened residual

    def news(self, columns: np.ndarray) -> np.ndarray:
        """What the fit's own columns leave of these, whitened."""
        return self.span.residual(self.errors.whiten(columns))


def fit(columns: np.ndarray, payoff: np.ndarray, errors: Errors, rounds: int = 2) -> Fit:
    """Cochrane and Orcutt's alternation between the coefficients and the memory, from a first guess at it."""
    for remaining in range(rounds if len(errors.memory) else 0, -1, -1):
        span, target = Span(errors.whiten(columns)), errors.whiten(payoff)
        coefficients = span.coefficients(target)
        if remaining:
            errors = errors.fitted_to(payoff - coefficients @ columns)
    return Fit(errors, span, coefficients, span.residual(target))
