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

    totals, players = np.bincount(period, weight) + 1e-300, len(regression.allowed)
    surveyed = sorted({regression.position, *range(0, players, -(-players // SURVEYED))})
    columns = np.vstack([regression.features.powers(surveyed, 1), regression.signal])
    for codes in regression.errors.codes[: len(regression.labels)]:
        columns = np.array([within(each, codes, weight) for each in columns])
    columns = np.vstack([np.ones(len(period)), columns, residual])
    means = np.array([np.bincount(period, weight * each) for each in columns]) / totals
    between = innovations(means, totals, new)
    serial = _serial_effect(np.delete(between, [0, -2], 0)) if dependence.ordered and len(totals) > 1 else 1.0
    inside, attenuated = 1.0, old.attenuated
    if 2 * len(totals) < regression.count:
        deviations = (columns - means[:, period])[1:] * np.sqrt(weight)
        inside = _moulton_effect(np.delete(deviations, -2, 0), period)
        attenuated = attenuated or _hausman(deviations[-2:], between[[0, -2, -1]], inside)
        # At this, the fit is halfway to that of least squares: a shock still counts for something.
        most = (1 + new.ratio * totals.mean()) / 2
        inside = min(inside, max(most, old.within)) if most > 1.5 else inside
        inside = max(inside, most) if attenuated else inside
    return new._replace(
        within=inside if abs(np.log(inside / old.within)) > 0.3 else old.within,
        serial=serial if abs(np.log(serial / old.serial)) > 0.3 else old.serial,
        attenuated=attenuated,
    )


def within(values: np.ndarray, codes: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return values - (np.bincount(codes, weight * values) / (np.bincount(codes, weight) + 1e-300))[codes]


def _serial_effect(whitened: np.ndarray) -> float:
    """Bartlett's, of series smoother than a random walk: from the actions' and then the residual's innovations."""
    centred = whitened[:, 1:] - whitened[:, 1:].mean(axis=1, keepdims=True)
    lagged = 1 - np.sum(np.diff(centred) ** 2, axis=1) / (2 * np.sum(centred**2, axis=1) + 1e-300)
    both = np.clip(np.median(lagged[:-1]), 0, 1) * np.clip(lagged[-1], 0, 0.99)
    return (1 + both) / (1 - both)


def _moulton_effect(deviations: np.ndarray, period: np.ndarray) -> float:
    """Of slopes that differ from period to period: from the actions and then the residual, within periods."""
    live = np.flatnonzero(np.sum(deviations[:-1] ** 2, axis=1) > 1e-3 * len(period))
    if not len(live):
        return 1.0
    scores = deviations[live] * _least_squares(deviations[[*live, -1]])[1]
    effects = [np.sum(np.bincount(period, each) ** 2) / (each @ each + 1e-300) for each in scores]
    return max(float(np.mean(effects)), 1.0)


def _hausman(deviations: np.ndarray, between: np.ndarray, effect: float) -> bool:
    """Whether the residual's slope on the fit differs within and between periods. `between` starts with the constant."""
    if between.shape[1] < 10 or not deviations[0].any():
        return False
    (slope,), _, (variance,) = _least_squares(deviations)
    (_, other), _, (_, spread) = _least_squares(between)
    return bool((other - slope) ** 2 > chdtri(1, LEVEL) * (spread + effect * variance))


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
