"""Which actions depend on the order of the samples.

If a source's actions are independent draws, no pattern in a payoff can fake its edge. So the actions alone
say whether there is anything to guard against.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

LAGS = 3
FALSE_ALARM = 1e-4  # chance that independent samples are taken for series, by each of two tests
SUSPECT = 2.5  # among series, an action is one more if it shows a pattern of this many standard errors
COMPARED = 64  # players whose actions tell whether the samples were designed


def serial_players(actions: np.ndarray) -> np.ndarray:
    """Of `actions` (sample, player, decision): whose are trending or autocorrelated."""
    samples, players, decisions = actions.shape
    if samples <= 2 * LAGS:
        return np.zeros(players, bool)
    flat, step = actions.reshape(samples, -1), max(1, 2**18 // samples)
    time = standard(np.arange(samples, dtype=float)[:, None])[:, 0]
    pattern, pooled = np.empty((LAGS + 1, flat.shape[1])), np.zeros((LAGS, samples - LAGS))
    for start in range(0, flat.shape[1], step):
        part = slice(start, start + step)
        x = standard(np.clip(standard(flat[:, part]), -2, 2))  # two outliers in a row are no pattern
        pattern[0, part] = np.einsum("s,sp->p", time, x)
        for lag in range(1, LAGS + 1):
            products = x[LAGS:] * x[LAGS - lag : -lag]
            # Less the bias from the estimated mean. The larger spread allows for rare values.
            total = products.sum(axis=0) + x.any(axis=0)
            spread = np.sqrt(np.maximum(np.einsum("sp,sp->p", products, products) / samples, 1))
            pattern[lag, part] = total / np.where(np.abs(total) > samples / 2, 1, spread)
            pooled[lag - 1] += products.sum(axis=1) + x.any(axis=0).sum() / (samples - 1)
    score = np.abs(pattern).max(axis=0).reshape(players, decisions).max(axis=1) / np.sqrt(samples)
    alarm = -ndtri(FALSE_ALARM / 2 / pattern.size)
    alone = score.max() > alarm
    critical = -stdtrit(samples - LAGS - 1, FALSE_ALARM / LAGS) / np.sqrt(samples - LAGS - 1)
    together = (pooled.mean(axis=1) > critical * pooled.std(axis=1)).any()
    if not (alone or together) or _designed(flat) or _sorted(actions[:, score > alarm]):
        return np.zeros(players, bool)
    return score > (0 if together and np.median(score) > 1.5 else SUSPECT)


def standard(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and variance 1; 0 where a value is missing or never varies."""
    known = ~np.isnan(values)
    shifted = values - np.fmin.reduce(values, axis=0)
    if known.all():
        shifted -= shifted.mean(axis=0)
    else:
        shifted -= np.sum(shifted, axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        shifted[~known] = 0
    shifted /= np.maximum(np.sqrt(np.einsum("sp,sp->p", shifted, shifted) / len(values)), 1e-300)
    return shifted


def _sorted(patterned: np.ndarray) -> bool:
    """Whether the only pattern is that someone sorted independent samples by one action."""
    if patterned.shape[1] != 1:
        return False
    steps = np.diff(patterned[:, 0], axis=0)
    one_way = ~(steps < 0).any(axis=0) | ~(steps > 0).any(axis=0)
    return bool(
        (one_way & (np.std(steps, axis=0) > np.abs(np.mean(steps, axis=0)) / 2)).any()
    )  # a ramp is even


def _designed(flat: np.ndarray) -> bool:
    """Whether the order is that of a grid, a quasi-random sequence, or one change at a time; not of time."""
    varying = np.flatnonzero(np.fmax.reduce(flat, axis=0) > np.fmin.reduce(flat, axis=0))
    if len(varying) < 2:
        return False
    x = flat[:, varying[:: -(-len(varying) // COMPARED)]]
    changed = np.sum(np.abs(x - np.nanmedian(x, axis=0)) > 0, axis=1)
    if len(varying) > 2 and np.mean(changed <= 1) > 0.95:
        return True
    scaled = standard(x)
    products = (scaled.T @ scaled)[np.triu_indices(x.shape[1], 1)]
    correlation = np.median(np.abs(products)) / np.sqrt(len(x))  # 0.67 by chance, and more in series
    even = np.median([_unevenness(column[~np.isnan(column)]) for column in x.T]) < 0.2
    return bool(correlation < (1 if even else 0.3 if x.shape[1] > 5 else 0))


def _unevenness(values: np.ndarray) -> float:
    """How unequally the levels, or eighths of the range, are filled: 1 by chance."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) > len(values) / 2:
        counts = np.histogram(values, 8)[0]
    return float(counts.var(ddof=1) / counts.mean())
