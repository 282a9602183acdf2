"""Players whose actions are the same or nearly so, and which of them an edge belongs to."""

import numpy as np
from scipy.special import softmax

from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.player import Fit, Player
from gamelearn.estimate.auto.stepwise import Prior
from gamelearn.estimate.auto.terms import EDGE, Term
from gamelearn.estimate.scan import scan

ALIKE = 0.85  # the correlation from which another player is tried in a source's place
SAME = 0.995  # and from which it cannot be told from the player itself
MOST_TWINS = 12
PLAUSIBLE = 0.03  # the chance from which a twin is reported


def twins_of(features: Features, positions: list[int]) -> dict[int, dict[int, float]]:
    """For each of these players, the correlation of every other whose action is much like its own."""
    decisions = features.basis.decisions
    first = features.table[1 : decisions + 1]
    found = {}
    for start in range(0, len(positions), 256):
        part = positions[start : start + 256]
        products = scan(first[:, part] - features.means[:, part, None], first)
        products *= features.inverse_norms[:, part, None, None]
        products *= features.inverse_norms
        squares = np.einsum("apcj,apcj->pj", products, products)
        for position, row in zip(part, squares, strict=True):
            others = np.flatnonzero(row > ALIKE**2 * decisions).tolist()
            found[position] = {
                other: float(np.sqrt(row[other] / decisions)) for other in others if other != position
            }
    return found


def resolve(player: Player, twins: dict[int, dict[int, float]]) -> dict[int, dict[int, float]]:
    """Give each edge to the likeliest of its source's twins.

    Returns, for each source that stays in doubt, the chance of every plausible one; none if there are too many.
    """
    alike = {other for source in player.fit.sources for other in _nearest(player, twins[source])}
    if alike:  # a scan hardly sees an edge whose source is like a neighbour
        offered = [Term(EDGE, player.position, other) for other in sorted(alike)]
        player.accept(player.select(player.fit.priors, offered, player.fit.noise))
        twins = twins | twins_of(
            player.features, [source for source in player.fit.sources if source not in twins]
        )
    doubts = {}
    for source in player.fit.sources:
        others = _nearest(player, twins[source])
        if not others or source in player.rules.known or source not in player.fit.sources:
            continue
        fits = {other: _in_place(player, source, other) for other in [source, *others]}
        fits = {other: each for other, each in fits.items() if other in each.sources}
        if not fits:
            continue
        chances = dict(
            zip(fits, softmax([each.log_posterior for each in fits.values()]).tolist(), strict=True)
        )
        best = max(chances, key=lambda other: chances[other])
        player.accept(fits[best])
        plausible = {other: chance for other, chance in chances.items() if chance > PLAUSIBLE}
        if len(plausible) > 1:
            doubts[best] = plausible if len(plausible) <= MOST_TWINS else {}
    return doubts


def share(player: Player, doubts: dict[int, dict[int, float]]) -> None:
    """Refit with each doubtful edge split among its plausible sources, by their chances."""
    priors = player.fit.priors
    for source, chances in doubts.items():
        shared = {term: prior for term, prior in priors.items() if source not in term.sources}
        for term in priors.keys() - shared.keys():
            for other, chance in chances.items():
                shared[term.moved(source, other)] = Prior(priors[term].ridge / chance)
        priors = shared
    player.accept(player.select(priors, [], None))


def _nearest(player: Player, correlations: dict[int, float]) -> list[int]:
    sources = player.fit.sources
    others = [other for other in correlations if player.allowed[other] and other not in sources]
    return sorted(others, key=lambda other: -correlations[other])[:MOST_TWINS]


def _in_place(player: Player, source: int, other: int) -> Fit:
    priors = {term.moved(source, other): prior for term, prior in player.fit.priors.items()}
    return player.select(priors, [], np.inf)
