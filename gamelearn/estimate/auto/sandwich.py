"""Checks a fit against the noise that the samples really show, whatever its law."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from gamelearn.estimate.auto import gauss_newton
from gamelearn.estimate.auto.aggregate import Aggregate, Extra
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.stepwise import FLAT, Prior, spans_of
from gamelearn.estimate.auto.terms import OWN
from gamelearn.estimate.constants import DISTINCT, JOINT_COST, KURTOSIS


def confirm(regression: Regression) -> dict[int, float]:
    """Drop the terms that do not hold. Returns the log Bayes factor of each source that stays."""
    while terms := [term for term in regression.fit.priors if term.kind != OWN]:
        fit, rules = regression.fit, regression.rules_for(regression.fit.priors)
        directions = np.zeros((len(terms), len(fit.mean)))
        for direction, span in zip(directions, map(fit.spans.__getitem__, terms), strict=True):
            direction[span] = np.linalg.solve(fit.covariance[span, span], fit.mean[span])
        excess, freedom = inflation(regression, directions)
        wald = directions @ fit.mean / fit.noise
        gain, left = fit.rows / 2 * np.log1p(wald / fit.rows), freedom / 2 * np.log1p(wald / excess / freedom)
        # With more noise a term would have been fitted less finely, so its Occam factor shrinks too.
        costs = np.array([rules.term_cost(term) for term in terms])
        plain = np.array([fit.factors[term] for term in terms]) - costs
        sizes = np.array(
            [
                len(fit.priors[term].ridge) + (3 * len(term.members) if term in fit.aggregates else 0)
                for term in terms
            ]
        )
        surplus = np.minimum(
            plain,
            left
            - np.minimum(
                gain - plain, costs.clip(0, JOINT_COST) + 4 + sizes / 2 * np.log1p(2 * left / sizes)
            ),
        )
        # Only whole sources are in question: dropping one of their terms would leave the others misfitted.
        least = [0 if term.sources else -np.inf for term in terms]
        factors = dict(zip(terms, (costs + np.maximum(surplus, least)).tolist(), strict=True))
        shares = {
            term: fit.mean[span] @ fit.mean[span] / regression.variance for term, span in fit.spans.items()
        }
        if not (failing := rules.failing(factors, shares)):
            return rules.support(factors)
        priors = {term: prior for term, prior in fit.priors.items() if term not in failing}
        regression.accept(regression.select(priors, [], fit.noise))
    return {}


def inflation(regression: Regression, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For combinations (combination, column) of the coefficients: the sandwich variance over the model's, at least 1,
    and its degrees of freedom."""
    fit, pulls = regression.fit, directions @ regression.fit.covariance
    influence = np.concatenate(
        [pulls @ columns[:-1] for _, columns in regression.columns(fit.priors)], axis=1
    )
    # Left-out errors, so that a term cannot hide the samples that it was made to fit. Scaled to the noise.
    errors = (
        regression.innovation
        / (1 - regression.leverage)
        * np.sqrt(fit.free / (regression.errors.count + regression.errors.rank) / fit.noise)
    )
    squares, pieces = influence**2, influence * errors
    total, groups = squares.sum(axis=1) + 1e-300, groupings(regression)
    # The sandwich is noisy itself, and only its errors to one side count: allow half its standard error.
    ratios = [np.einsum("ks,ks->k", pieces, pieces) / total - 1.5 / np.sqrt(fit.rows)]
    for group in groups:
        left_out = _summed(pieces, group) / np.maximum(1 - _summed(squares, group) / total[:, None], 0.01)
        ratios.append(np.sum(left_out**2, axis=1) / total - 1.5 / np.sqrt(group.max() + 1))
    return np.maximum(np.max(ratios, axis=0), 1), np.minimum(occasions(squares, groups), fit.rows)


def occasions(squares: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """After Satterthwaite: on how many independent samples or groups each whitened column rests, from its squares."""
    pieces = [squares, *(_summed(squares, group) for group in groups)]
    shares = [each / (squares.sum(axis=1, keepdims=True) + 1e-300) for each in pieces]
    counts = [
        np.minimum(KURTOSIS * (1 / (np.sum(each**2, axis=1) + 1e-300) - 1), each.shape[1]) for each in shares
    ]
    return np.maximum(np.min(counts, axis=0), 0.1)


def groupings(regression: Regression) -> list[np.ndarray]:
    """The labels of samples that may share more than the model knows. In time, so may those of one shop."""
    dependence, labels = regression.features.dependence, regression.controls.labels
    groups = [
        each
        for each in (dependence.period, dependence.crossed)
        if each is not None and each.max() + 1 < len(each)
    ]
    return groups + [
        labels[at].codes for at in regression.labels if groups and len(labels[at].slots) >= DISTINCT
    ]


def linearize(regression: Regression) -> dict[Aggregate, slice]:
    """Widen the fit's covariance by each aggregate's weights and curve, and say where. No search may follow."""
    fit, tangents = regression.fit, {}
    if not fit.aggregates:
        return {}
    priors = dict(fit.priors)
    for each in fit.aggregates:
        tangents[each] = Extra(
            each.tangents(each.members) * each.slope(gauss_newton.surface(regression, each))
        )
        priors[tangents[each]] = Prior(each.ridge)
        along = fit.mean[fit.spans[each]] / np.linalg.norm(fit.mean[fit.spans[each]])
        priors[each] = Prior(priors[each].ridge + 1e4 * regression.count * np.outer(along, along))
    spans = spans_of(priors, (len(prior.ridge) for prior in priors.values()))
    gram = sum(columns[:-1] @ columns[:-1].T for _, columns in regression.columns(priors))
    ridges = block_diag(
        *(prior.ridge for prior in priors.values()), FLAT * regression.count * np.eye(len(regression.flat))
    )
    mean = np.insert(fit.mean, -len(regression.flat), np.zeros(len(ridges) - len(fit.mean)))
    regression.fit = replace(
        fit, priors=priors, spans=spans, mean=mean, covariance=np.linalg.inv(gram + ridges)
    )
    regression.__dict__.pop("leverage", None)
    return {each: spans[extra] for each, extra in tangents.items()}


def _summed(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(group, row) for row in values])
