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
from gamelearn.model.streams import stream

MOST = 12  # players that are tried in one source's place
SKETCH = (
    128  # random projections of the samples that screen many players: a correlation of 0.85 is off by 0.025
)


class Correlations:
    """Gives, for each of some players, the correlation of every other whose action is much like its own."""

    def __init__(self, features: Features) -> None:
        self._features, self._first = features, slice(1, features.basis.decisions + 1)
        self._unlike = np.zeros(len(features.knots), bool)  # known to be like no one, as most players are
        self._sketch = features.table[: features.basis.decisions]
        if min(self._sketch.shape[1] / 4, self._sketch.shape[2]) > SKETCH:
            self._sketch = self._sketch @ stream(0, "sketch").standard_normal(
                (self._sketch.shape[2], SKETCH), np.float32
            )
            self._sketch /= np.sqrt(np.vecdot(self._sketch, self._sketch) / SKETCH)[..., None] + 1e-20

    def __call__(self, positions: list[int]) -> dict[int, dict[int, float]]:
        first, found = self._sketch, {each: dict[int, float]() for each in positions}
        new, bar = [each for each in positions if not self._unlike[each]], 0.8 * COLLINEAR
        for start in range(0, len(new), 64):
            part = new[start : start + 64]
            # The first functions are nearly the actions, so the scan misses no one.
            for position, rough in zip(part, _sizes(first[:, part], first), strict=True):
                rough[position] = 0
                if len(near := np.flatnonzero(rough > bar)):
                    found[position] = self._exact(position, near)
                self._unlike[position] = not found[position]
        return found

    def _exact(self, position: int, near: np.ndarray) -> dict[int, float]:
        """The likest first."""
        (sizes,) = _sizes(*(self._features.powers(each, self._first) for each in ([position], near)))
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > COLLINEAR)]
        return dict(zip(near[order].tolist(), sizes[order].tolist(), strict=True))


def _sizes(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The correlations (one of some, other) of orthonormal functions (decision, player, sample)."""
    products = scan(some, others)
    return np.sqrt(np.einsum("apcj,apcj->pj", products, products) / len(some)) / some.shape[2]


def resolve(regression: Regression, alike: Correlations) -> dict[int, dict[int, float]]:
    """Give each edge to the likeliest of the players that act like its source.

    Returns, for each source that stays in doubt, the chance of every plausible one; none if there are too many.
    """
    near = alike(regression.fit.sources)
    rivals = {other for others in near.values() for other in _nearest(regression, others)}
    if rivals:  # a scan hardly sees an edge whose source is like a neighbour
        offered = [Term(EDGE, regression.position, other) for other in sorted(rivals)]
        regression.accept(regression.select(regression.fit.priors, offered, regression.fit.noise))
        near = alike(regression.fit.sources)
    ambiguous = {}
    for source in regression.fit.sources:
        others = _nearest(regression, near[source])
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
