"""What makes ordinary noise look Gaussian to the search: weights for its variance, and a limit for outliers."""

import numpy as np

from gamelearn.estimate.auto.stepwise import NOISE_FLOOR

UNEVEN = 14.0  # the χ² from which the variance is taken to depend on the own action
LOG_RANGE = 4.0  # of the variance, to either side
QUIETEST = 0.05  # of the mean variance: with less, samples where nothing happens would outvote all others
DISTINCT = 30  # joint actions, below which their means are too few to show the noise


def quantile(values: np.ndarray, share: float) -> float:
    """Always one of the values, and much quicker than numpy's."""
    rank = int((len(values) - 1) * share)
    return float(np.partition(values, rank)[rank])


def limit(errors: np.ndarray) -> float:
    """The size from which an error is an outlier: 3.3 sd for Gaussian errors, and at most a tenth of them."""
    return max(2 * quantile(np.abs(errors), 0.9), 3 * NOISE_FLOOR**0.5)


def variance_profile(errors: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The errors' relative variance, log-linear in orthonormal functions (function, sample) of the own action."""
    log_variance = np.zeros(len(errors))
    for turn in range(6):
        scaled = errors * np.exp(-log_variance / 2)
        squares = np.minimum(scaled**2, limit(scaled) ** 2) + NOISE_FLOOR
        excess = squares / (squares.sum() / len(squares)) - 1
        slope = own @ excess / len(errors)
        if slope @ slope * len(errors) ** 2 <= (1.0 if turn else UNEVEN + len(own) - 4) * (excess @ excess):
            break
        log_variance = np.clip(log_variance + slope @ own, -LOG_RANGE, LOG_RANGE)
    variance = np.exp(log_variance)
    return variance + QUIETEST * variance.mean()


def averaged(payoff: np.ndarray, first: np.ndarray) -> np.ndarray | None:
    """One mean payoff for each joint action, where many are repeated; `first` labels them.

    Repeats share whatever the model misses, so as separate samples they would all vouch for one chance edge.
    """
    known = ~np.isnan(payoff)
    counts = np.bincount(first[known], minlength=len(first))
    if not DISTINCT <= np.count_nonzero(counts) <= 0.75 * known.sum():
        return None
    return np.bincount(first[known], payoff[known], len(first)) / np.where(counts > 0, counts, np.nan)
