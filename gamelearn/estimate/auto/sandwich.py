"""Checks a fit against the noise that the samples really show, whatever its law."""

from dataclasses import replace
from functools import reduce

import numpy as np

from gamelearn.estimate.auto import gauss_newton
from gamelearn.estimate.auto.aggregate import Aggregate, Extra
from gamelearn.estimate.auto.evidence import inverse_root
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.stepwise import FLAT, ROUNDING, Block, Prior, spans_of
from gamelearn.estimate.auto.terms import MODERATED, OWN
from gamelearn.estimate.constants import CANCELLED, DISTINCT, JOINT_COST, KURTOSIS, OCCAM


def confirm(regression: Regression) -> dict[int, float]:
    """Drop the terms that do not hold. Returns the log Bayes factor of each source that stays."""
    while terms := [term for term in regression.fit.priors if term.kind != OWN]:
        fit, rules = regression.fit, regression.rules_for(regression.fit.priors)
        costs = np.array([rules.term_cost(term) for term in terms])
        # Only whole sources are in question: dropping one of their terms would leave the others misfitted.
        surplus = np.maximum(
            _surplus(regression, terms, costs), [0 if term.sources else -np.inf for term in terms]
        )
        factors = dict(zip(terms, (costs + surplus).tolist(), strict=True))
        if not (failing := rules.failing(factors, dict.fromkeys(terms, 1.0)) or _stand_ins(regression)):
            return rules.support(factors)
        priors = {term: prior for term, prior in fit.priors.items() if term not in failing}
        regression.accept(regression.select(priors, [], fit.noise))
    return {}


def _surplus(regression: Regression, terms: list[Block], costs: np.ndarray) -> np.ndarray:
    """Each term's log Bayes factor beyond its cost, with the sandwich's t statistic in place of the model's."""
    fit = regression.fit
    directions = np.zeros((len(terms), len(fit.mean)))
    for direction, term in zip(directions, terms, strict=True):
        direction[fit.spans[term]] = fit.cavities[term][-1, :-1]
    excess, freedom = inflation(regression, directions)
    wald, plain = directions @ fit.mean / fit.noise, np.array([fit.factors[term] for term in terms]) - costs
    gain, left = fit.rows / 2 * np.log1p(wald / fit.rows), freedom / 2 * np.log1p(wald / excess / freedom)
    # With more noise a term would have been fitted less finely, so its Occam factor is at most about this.
    sizes = np.array([len(fit.priors[term].ridge) + 3 * len(getattr(term, "members", ())) for term in terms])
    occam = costs.clip(0, JOINT_COST) + OCCAM + sizes / 2 * np.log1p(2 * left / sizes)
    return np.minimum(plain, left - np.minimum(gain - plain, occam))


def _stand_ins(regression: Regression) -> list[Block]:
    """The weakest terms, if they only help to fit a kink or a wave in the own effect.

    Between like own actions any such effect cancels (Yatchew). Taking out a real term leaves a smoother payoff there,
    and taking out one of these a rougher.
    """
    fit, rows = regression.fit, np.flatnonzero(regression.known)
    rows = rows[np.argsort(regression.powers[1, rows], kind="stable")]
    free = [
        term
        for term in fit.priors
        if term.kind > MODERATED and regression.rules.known.isdisjoint(term.sources)
    ]
    terms = [regression.own, *sorted(free, key=lambda term: np.linalg.norm(fit.mean[fit.spans[term]]))]
    means = np.zeros((len(terms), len(fit.mean)))
    for mean, span in zip(means, map(fit.spans.__getitem__, terms), strict=True):
        mean[span] = fit.mean[span]
    effects = np.concatenate(
        [means @ columns[:-1] for _, columns in regression.chunks(list(fit.priors))], axis=1
    )
    # The order is that of the first decision, so what else moves the fitted own effect would not cancel.
    cancels = regression.features.basis.decisions == 1 and not np.ptp(regression.gain)
    smooth, others = (
        np.diff((regression.noise + cancels * effects[0])[rows], 2),
        np.diff(effects[1:, rows].cumsum(axis=0), 2),
    )
    gains = np.append(0, others @ smooth + CANCELLED * np.einsum("ks,ks->k", others, others))
    return terms[1 : 1 + gains.argmin()]


def inflation(regression: Regression, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For combinations (combination, column) of the coefficients: the sandwich variance over the model's, at
    least 1, and its degrees of freedom."""
    fit, leverage = regression.fit, regression.leverage
    pulls = directions @ fit.root @ fit.root.T
    influences = np.hstack([pulls @ columns[:-1] for _, columns in regression.columns(fit.priors)])
    squares = influences**2
    # Left-out errors, so that a term cannot hide the samples that it was made to fit. Scaled to the noise.
    errors = regression.innovation / (1 - leverage)
    errors *= np.sqrt(fit.free / (regression.errors.count + regression.errors.rank) / fit.noise)
    total, groups = squares.sum(axis=1) + 1e-300, groupings(regression)
    # The sandwich is noisy itself, and only its errors to one side count: allow half its standard error.
    ratio = squares @ errors**2 / total - 1.5 / np.sqrt(fit.rows)
    for group in groups:
        left_out = _summed(influences * errors, group) / np.maximum(
            1 - _summed(squares, group) / total[:, None], 0.01
        )
        ratio = np.maximum(ratio, np.sum(left_out**2, axis=1) / total - 1.5 / np.sqrt(group.max() + 1))
    witnesses = np.minimum(2 * (1 - squares @ leverage / total), 1)  # a sample that fixes its own fit is none
    return np.maximum(ratio, 1), np.minimum(occasions(squares, groups) * witnesses, fit.rows)


def occasions(squares: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """After Satterthwaite: on how many independent samples or groups each whitened column rests, from its squares."""
    total, counts = squares.sum(axis=1), []
    for each in [squares, *(_summed(squares, group) for group in groups)]:
        breadth = total**2 / (np.einsum("ks,ks->k", each, each) + 1e-300)
        counts.append(np.clip(KURTOSIS * (breadth - 1), 0.1, each.shape[1]))
    return np.min(counts, axis=0)


def groupings(regression: Regression) -> list[np.ndarray]:
    """The labels of samples that may share more than the model knows. In time, so may those of one shop."""
    dependence, labels = regression.features.dependence, regression.controls.labels
    groups = [each for each in dependence.groups if each.max() + 1 < len(each)]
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
    gram = reduce(np.add, (columns[:-1] @ columns[:-1].T for _, columns in regression.columns(priors)))
    for term, span in spans.items():
        gram[span, span] += priors[term].ridge
    diagonal = np.einsum("kk->k", gram)
    diagonal[-len(regression.flat) :] += FLAT * regression.count
    diagonal *= 1 + ROUNDING / 10
    mean = np.zeros(len(gram))
    known = len(fit.mean) - len(regression.flat)
    mean[:known], mean[-len(regression.flat) :] = fit.mean[:known], fit.mean[known:]
    regression.fit = replace(fit, priors=priors, spans=spans, mean=mean, root=inverse_root(gram))
    regression.__dict__.pop("leverage", None)
    return {each: spans[extra] for each, extra in tangents.items()}


def _summed(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(group, row) for row in values])
