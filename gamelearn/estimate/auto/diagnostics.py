"""How well a fit predicts, what it could have missed, and whether having no neighbours is a finding."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import chdtri, ndtri

from gamelearn.estimate.auto import sandwich
from gamelearn.estimate.auto.aggregate import Extra
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.constants import FALSE_ALARM, SHAPE_COST
from gamelearn.estimate.scan import scan

SURVEYED = 8  # sources that stand for all, where the samples are independent
NEAR = 8, 4000  # most actions, and samples, among which the nearest samples are compared


def held_out(regression: Regression) -> np.ndarray:
    """The errors in predicting each response from the other samples, or from other periods."""
    if regression.errors.period is None:
        return regression.residual / (1 - regression.leverage)
    fit, known = regression.fit, regression.known
    terms = slice(len(fit.mean) - len(regression.flat))
    # A fit is closer to its own samples by twice its variance there.
    variance = sum(
        np.sum((fit.root[terms].T @ each[terms]) ** 2)
        for _, each in regression.chunks(list(fit.priors), known * 1.0)
    )
    errors = (
        (regression.residual - regression.residual[known].mean())
        / np.maximum(1 - regression.errors.leverage, 0.01)
        * known
    )
    return errors * np.sqrt(1 + 2 * fit.noise * variance / (errors @ errors + 1e-300))


def detectable(regression: Regression, others: np.ndarray, thorough: bool) -> np.ndarray:
    """For these possible sources, or some of them, the strength of an edge that is found 4 times in 5."""
    fit, needed = regression.fit, (np.sqrt(2 * regression.rules.edge_cost + SHAPE_COST) + ndtri(0.8)) ** 2
    if not len(others):
        return np.array([np.sqrt(fit.noise * np.expm1(min(needed / fit.free, 50)))])
    strengths, others = [], others if thorough else others[:: -(-len(others) // SURVEYED)]
    for start in range(0, len(others), 64):
        lines = regression.features.powers(
            others[start : start + 64], slice(1, 1 + regression.features.basis.decisions)
        )
        linear = lines[
            np.argmax(lines.var(axis=2) > 0.1, axis=0), np.arange(lines.shape[1])
        ]  # the first that varies
        information = regression.unexplained(linear)[0].diagonal()[:-1].clip(1e-30)
        whitened = np.concatenate(
            [each[: len(linear)] for _, each in regression.columns([Extra(linear)])], axis=1
        )
        freedom = np.minimum(sandwich.occasions(whitened**2, sandwich.groupings(regression)), fit.free)
        strengths.append(
            np.sqrt(fit.noise * freedom * np.expm1(np.minimum(needed / freedom, 50)) / information)
        )
    return np.concatenate(strengths)


def has_many_weak(regression: Regression) -> bool:
    """Whether the others' actions together explain more of the residual than chance would."""
    features, score = regression.features, regression.score / (np.linalg.norm(regression.score) + 1e-300)
    independent = regression.errors.period is None
    return independent and features.are_many(scan(score, features.table[:1])[0, regression.allowed] ** 2)


def structure(regression: Regression, errors: np.ndarray) -> str:
    """What shows that the others' actions still bear on these errors, or the empty string."""
    features, rows, allowed = (
        regression.features,
        np.flatnonzero(regression.known),
        np.flatnonzero(regression.allowed),
    )
    own = regression.functions[:, rows].T.astype(float)
    ranks = np.column_stack([np.sqrt(np.abs(errors[rows])), pd.Series(errors[rows]).rank()])
    sizes, signed = (ranks - own @ np.linalg.lstsq(own, ranks)[0]).T
    functions = np.searchsorted(features.degrees, 2, side="right")
    spread = np.zeros(len(errors))
    spread[rows] = sizes / (np.linalg.norm(sizes) + 1e-300)
    squares = np.sum(scan(spread, features.table[: functions - 1]) ** 2, axis=0)[allowed]
    if squares.max() > chdtri(functions - 1, FALSE_ALARM / len(allowed)):
        return f"the size of its errors depends on the action of {features.design.players[allowed[squares.argmax()]]!r}"
    if squares.sum() > 1.2 * chdtri((functions - 1) * len(allowed), 10 * FALSE_ALARM):
        return "the size of its errors depends on the others' actions"
    if has_many_weak(regression):
        return "its errors follow the others' actions all told, though no single one"
    decisions = features.basis.decisions
    if len(allowed) * decisions <= NEAR[0] and regression.errors.period is None:
        points = (
            features.powers(allowed, slice(1, 1 + decisions))[..., rows[: NEAR[1]]]
            .reshape(len(allowed) * decisions, -1)
            .T
        )
        pairs = KDTree(points).query(points, 2)[1]
        first, second = np.unique(np.sort(pairs), axis=0).T
        products = signed[first] * signed[second]
        if products.sum() > -ndtri(FALSE_ALARM) * np.linalg.norm(products):
            return "its errors are alike where the others' actions are alike"
    return ""
