"""Fits the shocks that samples share to a regression's residuals, and measures what that model misses."""

import numpy as np
from scipy.special import chdtri

from gamelearn.estimate.auto.covariance import Shocks, innovations, likelihoods
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.constants import LEVEL, PERSISTENCE, RATIOS

SURVEYED = 12  # actions that stand for all


def fit_shocks(regression: Regression, residual: np.ndarray, weight: np.ndarray) -> Shocks:
    """The likeliest persistence and ratio, and the design effects. Each stays as it is, if that is near."""
    dependence, old = regression.features.dependence, regression.errors.shocks
    if (period := dependence.period) is None:
        return old
    values, new = likelihoods(residual, weight, period, dependence.ordered), old
    best = np.unravel_index(values.argmax(), values.shape)
    if values[best] > values[old.persistence == PERSISTENCE[: len(values)], old.ratio == RATIOS].sum() + 0.5:
        new = old._replace(persistence=PERSISTENCE[best[0]], ratio=RATIOS[best[1]])

    table, totals = regression.features.powers[1], np.bincount(period, weight) + 1e-300
    actions = table[sorted({regression.position, *range(0, len(table), -(-len(table) // SURVEYED))})].astype(
        float
    )
    for codes in regression.errors.codes[: len(regression.labels)]:
        actions = np.array([within(action, codes, weight) for action in actions])
    columns = np.vstack([np.ones(len(period)), actions, residual])
    between = innovations(
        np.array([np.bincount(period, weight * each) for each in columns]) / totals, totals, new
    )
    serial = _serial_effect(between[1:]) if dependence.ordered and len(totals) > 1 else 1.0
    inside = (
        _within_effect(columns[1:], between, period, weight) if 2 * len(totals) < regression.count else 1.0
    )
    if new.ratio * totals.mean() > 2:  # however much the slopes differ, a shock still counts for something
        inside = min(inside, max((1 + new.ratio * totals.mean()) / 2, old.within))
    return new._replace(
        within=inside if abs(np.log(inside / old.within)) > 0.3 else old.within,
        serial=serial if abs(np.log(serial / old.serial)) > 0.3 else old.serial,
    )


def within(values: np.ndarray, codes: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return values - (np.bincount(codes, weight * values) / (np.bincount(codes, weight) + 1e-300))[codes]


def _serial_effect(whitened: np.ndarray) -> float:
    """Bartlett's, of series smoother than a random walk: from the actions' and then the residual's innovations."""
    centred = whitened[:, 1:] - whitened[:, 1:].mean(axis=1, keepdims=True)
    lagged = 1 - np.sum(np.diff(centred) ** 2, axis=1) / (2 * np.sum(centred**2, axis=1) + 1e-300)
    both = np.clip(np.median(lagged[:-1]), 0, 1) * np.clip(lagged[-1], 0, 0.99)
    return (1 + both) / (1 - both)


def _within_effect(columns: np.ndarray, between: np.ndarray, period: np.ndarray, weight: np.ndarray) -> float:
    """By how much less than white noise suggests the slopes within periods tell of those in other periods.

    They may differ from period to period, and all of them may differ from the slopes between periods (Hausman).
    """
    inside = np.array([within(each, period, weight) for each in columns]) * np.sqrt(weight)
    live = np.flatnonzero(np.sum(inside[:-1] ** 2, axis=1) > 1e-3 * weight.sum())
    if not len(live):
        return 1.0
    slopes, errors, variances = _least_squares(inside[[*live, -1]])
    effect = np.mean(
        [np.sum(np.bincount(period, each) ** 2) / (each @ each + 1e-300) for each in inside[live] * errors]
    )
    if between.shape[1] > 3 * len(columns):
        others, _, spreads = _least_squares(between)
        both = spreads[1 + live] + effect * variances
        squares = np.sum((others[1 + live] - slopes) ** 2 / both)
        if squares > chdtri(len(live), LEVEL):
            effect += (squares / len(live) - 1) * np.median(both / variances)
    return max(effect, 1.0)


def _least_squares(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the last column on the others: the coefficients, the errors, and the coefficients' variances."""
    gram = columns[:-1] @ columns[:-1].T
    inverse = np.linalg.inv(gram + 1e-9 * np.trace(gram) * np.eye(len(gram)))
    coefficients = inverse @ (columns[:-1] @ columns[-1])
    errors = columns[-1] - coefficients @ columns[:-1]
    return (
        coefficients,
        errors,
        np.diag(inverse) * (errors @ errors + 1e-30) / max(len(errors) - len(gram), 1),
    )
