"""Players whose actions are the same or nearly so, and which of them an edge belongs to."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.stepwise import Fit, Prior
from gamelearn.estimate.auto.terms import EDGE, Term
from gamelearn.estimate.constants import COLLINEAR, PLAUSIBLE
from gamelearn.estimate.scan import scan

MOST = 12  # players that are tried in one source's place


class Correlations:
    """Gives, for each of some players, the correlation of every other whose action is much like its own."""

    def __init__(self, features: Features) -> None:
        self._features, self._found = features, dict[int, dict[int, float]]()

    def __call__(self, positions: list[int]) -> dict[int, dict[int, float]]:
        features, new = self._features, [each for each in positions if each not in self._found]
        decisions, samples = features.basis.decisions, features.table.shape[2]
        first = slice(1, decisions + 1)
        for start in range(0, len(new), 64):
            part = new[start : start + 64]
            # The first functions are nearly the actions, so the scan misses no one.
            products = scan(features.table[first, part], features.table[first]) / samples
            for position, row in zip(part, np.einsum("apcj,apcj->pj", products, products), strict=True):
                row[position], found = 0, {}
                if len(near := np.flatnonzero(row > decisions * (0.8 * COLLINEAR) ** 2)):
                    exact = scan(features.powers([position], first)[:, 0], features.powers(near, first))
                    sizes = np.sqrt(np.sum(exact**2, axis=(0, 1)) / decisions) / samples
                    found = dict(
                        zip(near[sizes > COLLINEAR].tolist(), sizes[sizes > COLLINEAR].tolist(), strict=True)
                    )
                self._found[position] = dict(sorted(found.items(), key=lambda each: -each[1]))
        return {position: self._found[position] for position in positions}


def resolve(regression: Regression, alike: Correlations) -> dict[int, dict[int, float]]:
    """Give each edge to the likeliest of the players that act like its source.

    Returns, for each source that stays in doubt, the chance of every plausible one; none if there are too many.
    """
    rivals = {
        other for source in regression.fit.sources for other in _nearest(regression, alike([source])[source])
    }
    if rivals:  # a scan hardly sees an edge whose source is like a neighbour
        offered = [Term(EDGE, regression.position, other) for other in sorted(rivals)]
        regression.accept(regression.select(regression.fit.priors, offered, regression.fit.noise))
    ambiguous = {}
    for source in regression.fit.sources:
        others = _nearest(regression, alike([source])[source])
        if not others or source in regression.rules.known or source not in regression.fit.sources:
            continue
        fits = {other: _in_place(regression, source, other) for other in [source, *others]}
        fits = {other: each for other, each in fits.items() if other in each.sources}
        if not fits:
            continue
        chances = dict(
            zip(fits, softmax([each.log_posterior for each in fits.values()]).tolist(), strict=True)
        )
        best = max(chances, key=lambda other: chances[other])
        regression.accept(fits[best])
        plausible = {other: chance for other, chance in chances.items() if chance > PLAUSIBLE}
        if len(plausible) > 1:
            ambiguous[best] = plausible if len(plausible) <= MOST else {}
    return ambiguous


def share(regression: Regression, ambiguous: dict[int, dict[int, float]]) -> None:
    """Refit with each doubtful edge split among its plausible sources, by their chances."""
    priors = regression.fit.priors
    for source, chances in ambiguous.items():
        split = {
            term.moved(source, other): Prior(prior.ridge / chance)
            for term, prior in priors.items()
            for other, chance in chances.items()
            if source in term.sources
        }
        priors = {
            term: prior for term, prior in priors.items() if source not in term.sources or not chances
        } | split
    regression.accept(replace(regression.select(priors, [], None), factors=regression.fit.factors))


def _nearest(regression: Regression, correlations: dict[int, float]) -> list[int]:
    others = [
        other for other in correlations if regression.allowed[other] and other not in regression.fit.sources
    ]
    return others[:MOST]


def _in_place(regression: Regression, source: int, other: int) -> Fit:
    priors = {
        term.moved(source, other) if term.sources else term: prior
        for term, prior in regression.fit.priors.items()
    }
    return regression.select(priors, [], np.inf)
