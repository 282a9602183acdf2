"""Fits what surrounds a regression's terms to its residuals: the covariance, the gain, and the outliers."""

import numpy as np
from scipy.special import chdtri

from gamelearn.estimate.auto.gauss_newton import surface
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.shocks import fit_shocks, within
from gamelearn.estimate.auto.terms import EDGE, MODERATED
from gamelearn.estimate.constants import EXTENSION, GAP, LOG_RANGE, NEGLIGIBLE, NOISE_FLOOR, QUIETEST, WINSOR


def quantile(values: np.ndarray, share: float) -> float:
    """Always one of the values, and much quicker than numpy's."""
    rank = int((len(values) - 1) * share)
    return float(np.partition(values, rank)[rank])


def limit(errors: np.ndarray) -> float:
    """The size from which an error is winsorised."""
    return max(WINSOR * quantile(np.abs(errors), 0.9), 3 * NOISE_FLOOR**0.5)


def few(samples: int) -> int:
    """The most mistakes. At a fixed rate, any event in time outnumbers them."""
    return int(3 + np.sqrt(samples) / 3)


def mistakes(errors: np.ndarray, event_size: float) -> np.ndarray:
    """The few errors that stand apart, also from the game's rare events."""
    far = apart(errors, few(len(errors)))
    return far[np.abs(errors[far]) > GAP**2 * event_size]


def apart(errors: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` errors that a gap sets apart from all others."""
    order = np.argsort(-np.abs(errors))[: most + 1]
    sizes = np.abs(errors[order])
    gaps = np.flatnonzero(sizes[:-1] > GAP * np.maximum(sizes[1:], 3 * NOISE_FLOOR**0.5))
    return order[: gaps[-1] + 1 if len(gaps) else 0]


def update(regression: Regression, uneven: bool, slack: float = 1.0) -> None:
    """One step of each, which the regression takes if that changes enough to matter.

    The variance may depend on the own action if `uneven`. `slack` widens the limit for outliers.
    """
    known, old, fit = regression.known, regression.errors, regression.fit
    # The errors in predicting each sample from the others, at the mean leverage. A sample's own would feed back:
    # where it all but fixes its fit, what the others predict of it is wild.
    kept = regression.retained * max(fit.free / fit.rows, 0.5)
    errors = regression.raw - regression.response + regression.noise / kept
    variance = _missing_variance(regression)
    if uneven and slack < np.inf:
        own = regression.functions[1 : regression.rules.kinds[EDGE].left[-1] + 1]
        # Noise may grow with the gain, and what an aggregate misses grows with the payoff's slope in it.
        sizes = [regression.gain] if len(regression.controls.means) else []
        for size in sizes + [each.slope(surface(regression, each)) for each in fit.aggregates]:
            size = np.log(size**2 / np.mean(size**2) + QUIETEST)
            size -= size.mean() + own @ size @ own / len(size)
            own = np.vstack([own, size / size.std()]) if size.std() > 0.02 else own
        variance[known] *= _variance_profile((errors * np.sqrt(kept / variance))[known], own[:, known])
    spread = np.sqrt(variance / kept)
    # Where most payoffs are equal (no sale, say), the others are the signal and not outliers.
    bound = slack * limit((errors / spread)[regression.raw != 0]) * spread
    response = regression.raw - (errors - np.clip(errors, -bound, bound)) * known
    response = np.clip(response, regression.raw.min(), regression.raw.max())
    weight = known / variance
    weight *= regression.count / weight.sum()
    shift, ratio = response - regression.response, np.log(weight[known] / old.weight[known])
    matters = old.root**2 * regression.retained @ shift**2 > fit.noise * (2 + NEGLIGIBLE * regression.count)
    matters |= ratio @ ratio > 0.1 * regression.count
    shocks = fit_shocks(regression, regression.residual + shift, weight)
    if _relabel(regression) | (slack < np.inf and _rescale(regression)) | matters | (shocks != old.shocks):
        regression.response = response
        regression.refresh(weight, shocks)


def _variance_profile(errors: np.ndarray, functions: np.ndarray) -> np.ndarray:
    """The errors' relative variance, log-linear in orthonormal functions (function, sample)."""
    log_variance, variance = 0.0, np.ones(len(errors))
    for turn in range(6):
        scaled = errors / np.sqrt(variance)
        squares = np.minimum(scaled**2, limit(scaled) ** 2) + NOISE_FLOOR
        excess = squares / (squares.sum() / len(squares)) - 1
        slope = functions @ excess / len(errors)
        needed = 1.0 if turn else 2 * EXTENSION + len(functions) - 4
        if slope @ slope * len(errors) ** 2 <= needed * (excess @ excess):
            break
        log_variance = np.clip(log_variance + slope @ functions, -LOG_RANGE, LOG_RANGE)
        variance = np.exp(log_variance)
    return variance + QUIETEST * variance.mean()


def _missing_variance(regression: Regression) -> np.ndarray:
    """Each sample's relative variance: where a neighbour's action is missing, its effect is noise."""
    fit, present = regression.fit, regression.features.design.present
    variance = np.ones(len(regression.raw))
    for term, span in fit.spans.items() if regression.features.design.incomplete else ():
        if term.kind == MODERATED:
            continue
        if term in fit.aggregates:
            own = term.members < len(present)
            unseen = term.weights[own] ** 2 @ ~present[term.members[own]] / term.level.var()
        else:
            unseen = ~(present[term.anchor] & present[term.source])
        variance += unseen * (fit.mean[span] @ fit.mean[span] / fit.noise)
    return variance


def _relabel(regression: Regression) -> bool:
    """Give fixed effects to a whole number whose values move the residual apart. Returns whether there is one."""
    before = len(regression.labels)
    for at, label in enumerate(regression.controls.labels):
        if at not in regression.labels:
            scores, information = _by_level(regression, label.codes, np.ones(len(label.codes)))
            regression.labels += [at] if _stands_out(regression, scores, information) else []
    return len(regression.labels) > before


def _rescale(regression: Regression) -> bool:
    """A Gauss-Newton step of the gain, which is linear in the controls. Returns whether it was worth taking."""
    controls, (slopes, effects), weight = regression.controls, regression.scalings, regression.errors.weight
    if not len(controls.means):
        return False
    terms, noise = regression.signal / regression.gain, regression.noise
    slopes, effects, gained = slopes.copy(), dict(effects), 0.0
    for at, quantity in enumerate(controls.quantities):
        known = np.array([terms, quantity, np.ones(len(terms))]) * np.sqrt(weight)
        tangent = quantity * known[0]
        tangent -= np.linalg.lstsq(known.T, tangent)[0] @ known
        pieces = tangent * np.sqrt(weight) * noise
        squares = pieces.sum() ** 2 / max(
            pieces @ pieces, *regression.features.dependence.spreads(pieces), 1e-300
        )
        if squares > (1 if slopes[at] else 2 * EXTENSION):
            step = pieces.sum() / (tangent @ tangent + regression.fit.noise)
            slopes[at], gained = slopes[at] + step, gained + squares
            noise = noise - step * tangent / np.sqrt(np.where(weight > 0, weight, 1))
    for at in regression.labels:
        codes = controls.labels[at].codes
        scores, information = _by_level(regression, codes, terms, noise)
        if at in effects or _stands_out(regression, scores, information):
            # Each level's gain is shrunk by the variance that all of them show.
            before = effects.get(at, np.zeros(len(scores)))
            scores, error = scores + information * before, np.average(noise**2, weights=weight)
            variance = np.sum(scores**2 / (information + 1e-300) - error * (information > 0)) / (
                information.sum() + 1e-300
            )
            after = scores / (information + error / np.clip(variance, 1e-12, 1))
            effects[at] = after - after[codes].mean()
            gained += information @ (effects[at] - before) ** 2 / error
    if gained > 4:
        gain = (
            1
            + slopes @ controls.quantities
            + sum(each[controls.labels[at].codes] for at, each in effects.items())
        )
        regression.scalings, regression.gain = (slopes, effects), np.where(np.abs(gain) < 1e-6, 1e-6, gain)
    return gained > 4


def _by_level(
    regression: Regression, codes: np.ndarray, column: np.ndarray, noise: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each level, the score and the information of a column: of a constant, or else within the level."""
    weight = regression.errors.weight
    if noise is not None:
        column = within(column, codes, weight)
    noise = regression.noise if noise is None else noise
    return np.bincount(codes, weight * column * noise), np.bincount(codes, weight * column**2)


def _stands_out(regression: Regression, scores: np.ndarray, information: np.ndarray) -> bool:
    """The F test of the levels' scores."""
    live = information > 1e-9 * information.max()
    explained, levels = np.sum(scores[live] ** 2 / information[live]), live.sum()
    error = max(regression.errors.weight @ regression.noise**2 - explained, 1e-300) / max(
        regression.fit.free - levels, 1
    )
    return bool(
        levels and explained > error * chdtri(levels, np.exp(-EXTENSION)) * (1 + levels / regression.fit.free)
    )
