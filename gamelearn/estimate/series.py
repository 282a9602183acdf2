"""Whether the order of the samples is that of time.

If a source's actions are independent draws, no pattern in a payoff can fake its edge. So the actions say
whether the order matters.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from gamelearn.estimate.constants import FALSE_ALARM

LAGS = 3
COMPARED = 64  # actions that stand for all, in tests of what they have in common


def is_series(actions: np.ndarray, designs: bool) -> bool:
    """Whether any of `actions` (sample, action) trends or is autocorrelated, or all a little. `designs` are not."""
    samples, count = actions.shape
    if samples <= 2 * LAGS:
        return False
    # A false alarm costs little, and a short series shows little: it gets the benefit of more doubt.
    level = float(np.clip((10 / samples) ** 3, FALSE_ALARM, 0.02))
    time, step = standard(np.arange(samples, dtype=float)[:, None])[:, 0], max(1, 2**18 // samples)
    alone = 0.0
    for start in range(0, count, step):
        x = _tamed(actions[:, start : start + step])
        products = _lagged(x)
        spread = np.sqrt(np.maximum(np.mean(products**2, axis=1), 1))  # the larger allows for rare values
        total = products.sum(axis=1)
        alone = max(
            alone,
            np.abs(time @ x).max(),
            np.abs(total / np.where(np.abs(total) > samples / 2, 1, spread)).max(),
        )
    found = alone / np.sqrt(samples) > -ndtri(level / 2 / (LAGS + 1) / count)

    # A common factor would make all actions count as one, so what it leaves is tested as well.
    x = _tamed(actions[:, :: -(-count // COMPARED)])
    common = x @ np.linalg.eigh(x.T @ x)[1][:, -1:]
    for some in (x, standard(x - common @ np.linalg.lstsq(common, x)[0]))[: 1 + (count > 2)]:
        pooled = _lagged(some).sum(axis=2)
        critical = -stdtrit(samples - LAGS - 1, level / LAGS / 2) / np.sqrt(samples - LAGS - 1)
        found |= (pooled.mean(axis=1) > critical * pooled.std(axis=1) + 1e-9).any()
    return bool(found) and not (designs and _designed(actions))


def _tamed(actions: np.ndarray) -> np.ndarray:
    return standard(np.clip(standard(actions), -2, 2))  # two outliers in a row are no pattern


def _lagged(x: np.ndarray) -> np.ndarray:
    """(lag, sample, action): products with earlier values, less the bias from the estimated mean."""
    return np.array([x[LAGS:] * x[LAGS - lag : -lag] for lag in range(1, LAGS + 1)]) + x.any(axis=0) / (
        len(x) - 1
    )


def is_sorted(actions: np.ndarray, payoffs: np.ndarray) -> bool:
    """Whether someone sorted independent samples: a column is monotone, and no pattern is left beside it."""
    keys = np.column_stack([actions, payoffs, payoffs.sum(axis=1)])
    steps = np.nan_to_num(np.diff(keys / (np.fmax.reduce(np.abs(keys)) + 1e-300), axis=0))
    one_way = ~(steps < 0).any(axis=0) | ~(steps > 0).any(axis=0)
    one_way &= steps.std(axis=0) > np.abs(steps.mean(axis=0)) / 2  # a ramp is even
    if not one_way.any() or one_way.sum() > max(2, len(one_way) / 4):
        return False
    smooth = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(keys)), 3)
    known, x = np.column_stack([smooth, standard(keys[:, one_way])]), standard(actions)
    rest = x - known @ np.linalg.lstsq(known, x)[0]
    left = rest.std(axis=0) > 0.5  # of series that are smooth, hardly anything is
    return left.mean() >= 1 / 3 and not is_series(rest * left, designs=False)


def standard(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and variance 1; 0 where a value is missing or never varies."""
    known = ~np.isnan(values)
    shifted = values - np.fmin.reduce(values, axis=0)
    shifted /= np.fmax.reduce(shifted, axis=0) + 1e-300
    if known.all():
        shifted -= shifted.mean(axis=0)
    else:
        shifted -= np.sum(shifted, axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        shifted[~known] = 0
    shifted /= np.maximum(np.sqrt(np.einsum("sp,sp->p", shifted, shifted) / len(values)), 1e-300)
    return shifted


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
