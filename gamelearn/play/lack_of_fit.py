"""What a fit misses along the own action, such as a step, as far as its residuals show it."""

import numpy as np
import xarray as xr
from numpy.polynomial.legendre import legvander

from gamelearn.model.error_terms import POWERS

BINS = 32  # of each decision: finer than any basis
CRITICAL = 2.5  # of the F statistic, which noise alone passes once in 100,000 times


def lack_of_fit(estimate: xr.Dataset) -> np.ndarray:
    """For each player, the sd of the residuals' means in bins of its action, beyond what noise explains.

    Their polynomial trend is left out, since `Uncertainty` has that.
    """
    t, residual = (estimate[name].values[0] for name in ("reference_action", "reference_residual"))
    players, seen = residual.shape[1], ~np.isnan(residual) & ~np.isnan(t).all(axis=2)
    residual, rows = np.where(seen, residual, 0.0), seen.sum(axis=0).clip(1)
    between = np.zeros(players)
    for decision in np.moveaxis(np.nan_to_num(t), 2, 0):
        cell = ((decision * BINS).astype(int).clip(0, BINS - 1) + BINS * np.arange(players)).ravel()
        sums, counts = (
            np.bincount(cell, x.ravel(), players * BINS).reshape(-1, BINS) for x in (residual, seen)
        )
        trend = np.linalg.qr(np.sqrt(counts)[..., None] * legvander(np.linspace(-1, 1, BINS), POWERS - 1)).Q
        means = (sums / np.sqrt(counts.clip(1)))[:, None]
        between = np.maximum(
            between, np.sum(means**2, axis=(1, 2)) - np.sum((means @ trend) ** 2, axis=(1, 2))
        )
    independent = np.minimum(rows, estimate["effective_samples"].values[0]).clip(1)
    by_chance = CRITICAL * BINS / independent * np.sum(residual**2, axis=0)
    return np.nan_to_num(np.sqrt(np.maximum(between - by_chance, 0) / rows) * estimate["payoff_sd"].values[0])
