"""Checks the chosen edges against the noise that the samples really show, whatever its law."""

import numpy as np

from gamelearn.estimate.auto.player import Player
from gamelearn.estimate.auto.terms import OWN, Term


def independent(parts: np.ndarray) -> np.ndarray:
    return np.einsum("ts,ts->t", parts, parts)


def inflation(player: Player, directions: np.ndarray) -> np.ndarray:
    """How much the sandwich variance of each combination (combination, column) of coefficients exceeds the model's."""
    fit = player.fit
    pulls = directions @ fit.covariance
    influence = np.concatenate([pulls @ columns[:-1] for _, columns in player.columns(fit.priors)], axis=1)
    errors = player.residual * np.sqrt(player.weight / (1 - player.leverage))
    return independent(influence * errors) / (fit.noise * independent(influence) + 1e-300)


def confirmed_factors(player: Player) -> dict[Term, float]:
    """The terms' log Bayes factors, with the gain in fit discounted where the noise is larger than modelled."""
    fit = player.fit
    terms = [term for term in fit.priors if term.kind != OWN]
    if not terms:
        return {}
    directions = np.zeros((len(terms), len(fit.mean)))
    for direction, term in zip(directions, terms, strict=True):
        span = fit.spans[term]
        direction[span] = np.linalg.solve(fit.covariance[span, span], fit.mean[span])
    wald = directions @ fit.mean / fit.noise / fit.rows
    # The sandwich is noisy itself, and only its errors to one side count: allow half of its standard error.
    excess = np.maximum(inflation(player, directions) - 1.5 / np.sqrt(fit.rows), 1)
    loss = fit.rows / 2 * (np.log1p(wald) - np.log1p(wald / excess))
    return {term: fit.factors[term] - lost for term, lost in zip(terms, loss.tolist(), strict=True)}


def confirm(player: Player) -> dict[int, float]:
    """Drop what does not hold. Returns the log Bayes factor of each source that stays."""
    while True:
        fit, factors = player.fit, confirmed_factors(player)
        shares = {term: fit.mean[span] @ fit.mean[span] / player.variance for term, span in fit.spans.items()}
        if not (failing := player.rules.failing(factors, shares)):
            return player.rules.support(factors)
        priors = {term: prior for term, prior in player.fit.priors.items() if term not in failing}
        player.accept(player.select(priors, [], player.fit.noise))
