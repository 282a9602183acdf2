"""Checks the chosen edges against the noise that the samples really show, whatever its law."""

from copy import copy

import numpy as np

from gamelearn.estimate.auto.player import Player
from gamelearn.estimate.auto.stepwise import NOISE_FLOOR
from gamelearn.estimate.auto.terms import OWN, Term

NARROW = 12.0  # an edge that rests on fewer samples than this is tried again without the main ones
LEFT_OUT = 4  # at most
CANCELLED = 0.6  # the share of its effect that an edge may lose between samples of like own action


def confirm(player: Player) -> dict[int, float]:
    """Drop what does not hold. Returns the log Bayes factor of each source that stays."""
    while terms := [term for term in player.fit.priors if term.kind != OWN]:
        fit = player.fit
        directions = np.zeros((len(terms), len(fit.mean)))
        for direction, span in zip(directions, map(fit.spans.__getitem__, terms), strict=True):
            direction[span] = np.linalg.solve(fit.covariance[span, span], fit.mean[span])
        effects = influence(player, directions)  # what each term adds to each sample, beyond the other terms

        # The sandwich is noisy itself, and only its errors to one side count: allow half its standard error.
        excess = np.maximum(inflation(player, effects) - 1.5 / np.sqrt(fit.rows), 1)
        wald = directions @ fit.mean / fit.noise / fit.rows
        gain, left = fit.rows / 2 * np.log1p([wald, wald / excess])
        # With more noise a term would have been fitted less finely, so a large factor shrinks and does not vanish.
        plain = np.array([fit.factors[term] for term in terms])
        discounted = np.maximum(plain - gain + left, np.minimum(plain, plain * (left / (gain + 1e-300)) ** 2))
        # Only whole sources are in question: dropping one of their terms would leave the others misfitted.
        costs = [player.rules.kinds[term.kind].cost for term in terms]
        factors = dict(zip(terms, np.maximum(discounted, costs).tolist(), strict=True))
        shares = {term: fit.mean[span] @ fit.mean[span] / player.variance for term, span in fit.spans.items()}
        failing = player.rules.failing(factors, shares) or _stand_ins(player, terms, effects)
        failing = failing or _flukes(player, terms, effects)
        if not failing:
            return player.rules.support(factors)
        priors = {term: prior for term, prior in fit.priors.items() if term not in failing}
        player.accept(player.select(priors, [], fit.noise))
    return {}


def influence(player: Player, directions: np.ndarray) -> np.ndarray:
    """How each weighted sample moves each combination (combination, column) of the coefficients."""
    pulls = directions @ player.fit.covariance
    return np.concatenate([pulls @ columns[:-1] for _, columns in player.columns(player.fit.priors)], axis=1)


def inflation(player: Player, influences: np.ndarray) -> np.ndarray:
    """The sandwich variance of each combination, over the variance that the model gives it."""
    fit, squares = player.fit, influences**2
    # Left-out errors, so that a term cannot hide the samples that it was made to fit. Scaled to the noise.
    errors = player.weight * (player.residual / (1 - player.leverage)) ** 2 * (fit.free / player.count)
    return squares @ errors / (fit.noise * squares.sum(axis=1) + 1e-300)


def _stand_ins(player: Player, terms: list[Term], effects: np.ndarray) -> list[Term]:
    """The terms of sources that follow the own action, and only help to fit a kink or step in its effect.

    Any such effect cancels between samples with nearly the same own action. That of a real edge does not.
    """
    rows = np.flatnonzero(player.known)
    rows = rows[np.argsort(player.features.design.actions[rows, player.position, 0], kind="stable")]
    changes, errors = np.diff(effects[:, rows]), np.diff((player.residual * np.sqrt(player.weight))[rows])
    members = {source: [source in term.sources for term in terms] for source in player.fit.sources}
    failing = set()
    for source in members.keys() - player.rules.known:
        change = changes[members[source]].sum(axis=0)
        if change @ errors < -CANCELLED * (change @ change):
            failing.add(source)
    return [term for term in terms if failing.intersection(term.sources)]


def _flukes(player: Player, terms: list[Term], effects: np.ndarray) -> list[Term]:
    """The terms of a source that is only there for a few samples, as when an outlier meets a rare action."""
    fit = player.fit
    if fit.noise < 100 * NOISE_FLOOR:  # an exact fit shows that there is no noise to be misled by
        return []
    parts = effects * (effects + player.residual * np.sqrt(player.weight))
    for source in sorted(
        set(fit.sources) - player.rules.known, key=player.rules.support(fit.factors).__getitem__
    ):
        support = parts[[source in term.sources for term in terms]].sum(axis=0)
        breadth = support.sum() ** 2 / (support @ support + 1e-300)
        if breadth < min(NARROW, player.count / 6):
            without = copy(player)
            main = np.argsort(-support)[: min(int(breadth) + 1, LEFT_OUT)]
            without.weight, without.count = player.weight.copy(), player.count - len(main)
            without.weight[main] = 0
            if source not in without.select(fit.priors, [], np.inf).sources:
                return [term for term in terms if source in term.sources]
    return []
