"""The errors' covariance: uneven white noise, fixed effects, and an autoregressive shock for each period."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from gamelearn.estimate.constants import PERSISTENCE, RATIOS
from gamelearn.model.kernel import kernel

WHOLE = slice(0, None)


class Shocks(NamedTuple):
    """Of the periods. For what that model misses, samples count for less by two design effects."""

    persistence: float = 0.0
    ratio: float = 0.0  # of their innovations' variance to the white noise's
    within: float = 1.0  # of the differences within periods
    serial: float = 1.0  # of all samples
    attenuated: bool = (
        False  # slopes within periods differ from those between them, which predict new periods
    )


class Covariance:
    """Whitening takes from each sample an offset for each of its levels, and multiplies the rest by `root`.

    `weight` is the precision of the white noise, 0 for an unused sample. Each of `fixed` labels the samples.
    """

    def __init__(
        self, weight: np.ndarray, fixed: list[np.ndarray], period: np.ndarray | None, shocks: Shocks
    ) -> None:
        self.weight, self.shocks, self.persistence = weight, shocks, shocks.persistence
        periods = 1 if period is None else period.max() + 1
        # The white noise grows by its design effect, and a period's mean stays as noisy as it is.
        self.ratio = (
            max(shocks.ratio - (shocks.within - 1) * periods / len(weight), 1e-6 * shocks.ratio)
            / shocks.within
        )
        self.period = period if shocks.ratio else None
        factors = fixed + ([] if self.period is None else [self.period])
        self.starts = np.cumsum([0] + [codes.max() + 1 for codes in factors])
        self.codes = np.array(factors, np.int64).reshape(len(factors), len(weight)) + self.starts[:-1, None]
        self.fixed, self.unit = int(self.starts[len(fixed)]), 1.0
        self.totals = self.sums([(WHOLE, np.ones((1, len(weight))))])[0] if factors else np.empty(0)
        if self.period is not None:  # a determinant of 1 keeps whitened columns near unit size
            totals = self.totals[self.fixed :]
            log_det = _filter(np.zeros((0, len(totals))), totals, self.persistence, self.ratio)
            self.unit = np.exp(log_det / np.count_nonzero(weight))
        self.root = np.sqrt(weight * self.unit)
        # Of the fixed effects. Each set of them repeats the constant, which they also absorb.
        self.rank = int(np.count_nonzero(self.totals[: self.fixed])) - max(len(fixed) - 1, 0)
        count = float(np.count_nonzero(weight) - self.rank)
        self.count = (
            min(count, periods + (count - periods) / shocks.within) / shocks.serial
        )  # of independent samples
        self.leverage = sum(weight / (self.totals[codes] + 1e-300) for codes in self.codes[: len(fixed)])

    def sums(self, chunks: Iterable[tuple[slice, np.ndarray]]) -> np.ndarray:
        """(column, level): the weighted sums of the columns, which come in chunks of samples."""
        sums = np.empty(0)
        for part, columns in chunks:
            sums = sums if len(sums) else np.zeros((len(columns), self.starts[-1]))
            _add_sums(sums, columns, self.weight, self.codes, part.start)
        return sums

    def offsets(self, sums: np.ndarray) -> np.ndarray:
        """The fixed effects by generalised least squares; then what earlier periods foretell of each."""
        offsets = np.ascontiguousarray(self._solver.solve(sums.T).T) if self.fixed else sums
        if self.period is not None:
            fixed, periods = slice(self.fixed), slice(self.fixed, None)
            rest = sums[:, periods] - (offsets[:, fixed] @ self._crossing if self.fixed else 0)
            rest /= self.totals[periods] + 1e-300
            offsets[:, periods] = rest
            _filter(rest, self.totals[periods], self.persistence, self.ratio)
            offsets[:, periods] -= rest
        return offsets

    def whiten(self, columns: np.ndarray, offsets: np.ndarray, part: slice) -> None:
        _whiten(columns, offsets, self.codes, self.root, part.start)

    def conditional(self, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The white noise in a residual, and about which share of a sample's own noise that leaves."""
        shocks = self._solver.solve(self.sums([(WHOLE, residual[None])])[0])[self.codes].sum(axis=0)
        return residual - shocks, 1 - self.weight / self._equations.diagonal()[self.codes[-1]]

    @cached_property
    def _equations(self) -> sparse.csc_array:
        """Henderson's mixed-model equations, for the effects of all levels."""
        rows = np.tile(np.arange(len(self.weight)), len(self.codes))
        design = sparse.csc_array((np.sqrt(self.weight)[rows], (rows, self.codes.ravel())))
        diagonal, beside = np.full(self.starts[-1], 1e-9), np.zeros(self.starts[-1] - 1)
        if self.period is not None:
            diagonal[self.fixed :] = (1 + self.persistence**2) / self.ratio
            diagonal[[self.fixed, -1]], beside[self.fixed :] = 1 / self.ratio, -self.persistence / self.ratio
        return (
            design.T @ design + sparse.diags_array([beside, diagonal, beside], offsets=[-1, 0, 1])
        ).tocsc()

    @cached_property
    def _solver(self) -> sparse.linalg.SuperLU:
        return splu(self._equations, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})

    @cached_property
    def _crossing(self) -> sparse.csc_array:
        return self._equations[: self.fixed, self.fixed :]


def likelihoods(residual: np.ndarray, weight: np.ndarray, period: np.ndarray, ordered: bool) -> np.ndarray:
    """Restricted log likelihoods (persistence, ratio) of a residual, over that of white noise."""
    totals = np.bincount(period, weight)
    means = np.bincount(period, weight * residual) / (totals + 1e-300)
    within = weight @ (residual - means[period]) ** 2
    grid = PERSISTENCE if ordered else PERSISTENCE[:1]
    values = _likelihoods(means, totals, within, np.count_nonzero(weight), grid, np.append(0, RATIOS))
    return values[:, 1:] - values[0, 0]


def innovations(means: np.ndarray, totals: np.ndarray, shocks: Shocks) -> np.ndarray:
    """The periods' `means` (column, period), whitened."""
    result = means.copy()
    _filter(result, totals, shocks.persistence, shocks.ratio)
    return result * np.sqrt(totals)


@kernel
def _filter(means: np.ndarray, totals: np.ndarray, persistence: float, ratio: float) -> float:
    """Kalman's filter. `means` (column, period) become their innovations, scaled to the noise of a plain mean.

    Returns the log determinant of the errors' covariance, over that of the white noise.
    """
    variance, log_det = ratio / (1 - persistence**2), 0.0
    keep, shrink = np.empty(len(totals)), np.empty(len(totals))
    for t in range(len(totals)):
        excess = 1 + variance * totals[t]
        keep[t], shrink[t] = 1 - 1 / excess, 1 / np.sqrt(excess)
        variance, log_det = persistence**2 * variance / excess + ratio, log_det + np.log(excess)
    for k in range(len(means)):
        state = 0.0
        for t in range(len(totals)):
            surprise = means[k, t] - state
            state, means[k, t] = persistence * (state + surprise * keep[t]), surprise * shrink[t]
    return log_det


@kernel
def _likelihoods(
    means: np.ndarray,
    totals: np.ndarray,
    within: float,
    count: int,
    persistence: np.ndarray,
    ratios: np.ndarray,
) -> np.ndarray:
    result, both = np.empty((len(persistence), len(ratios))), np.empty((2, len(means)))
    for i in range(len(persistence)):
        for j in range(len(ratios)):
            for t in range(len(means)):
                both[0, t], both[1, t] = means[t], 1.0
            log_det, squares, mixed, ones = _filter(both, totals, persistence[i], ratios[j]), within, 0.0, 0.0
            for t in range(len(means)):
                squares += totals[t] * both[0, t] ** 2
                mixed += totals[t] * both[0, t] * both[1, t]
                ones += totals[t] * both[1, t] ** 2
            result[i, j] = (
                -(log_det + np.log(ones) + (count - 1) * np.log(max(squares - mixed**2 / ones, 1e-30))) / 2
            )
    return result


@kernel
def _add_sums(
    sums: np.ndarray, columns: np.ndarray, weight: np.ndarray, codes: np.ndarray, first: int
) -> None:
    for k in range(len(columns)):
        for factor in range(len(codes)):
            for s in range(columns.shape[1]):
                sums[k, codes[factor, first + s]] += weight[first + s] * columns[k, s]


@kernel
def _whiten(
    columns: np.ndarray, offsets: np.ndarray, codes: np.ndarray, root: np.ndarray, first: int
) -> None:
    for k in range(len(columns)):
        for factor in range(len(codes)):
            for s in range(columns.shape[1]):
                columns[k, s] -= offsets[k, codes[factor, first + s]]
        for s in range(columns.shape[1]):
            columns[k, s] *= root[first + s]
