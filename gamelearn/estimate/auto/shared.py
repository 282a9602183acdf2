"""Sums over many players. Each is learned once, and any player's aggregate may take it as one member."""

import numpy as np

from gamelearn.estimate.auto import gauss_newton
from gamelearn.estimate.auto.aggregate import Aggregate
from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.constants import AGGREGATE_COST, COLLINEAR, EXTENSION, MOST_MEMBERS

MOST_PLAYERS = 2000  # whose weights are learned, at a cost of their number cubed


def totals(features: Features) -> np.ndarray | None:
    """(sum, player): the total of the standardised actions, and that in their own units. None among few players."""
    design = features.design
    if len(design.players) <= MOST_MEMBERS:
        return None
    return _standardised(
        features, np.array([design.varies * 1.0, design.spreads / (design.spreads.max() or 1)])
    )


def learn_sums(features: Features, trial: list[Regression]) -> np.ndarray | None:
    """The totals, and the other weights that some of these players show. Those that are alike are averaged."""
    known, players = totals(features), len(features.design.players)
    if known is None or players > min(MOST_PLAYERS, 0.7 * len(features.design.actions)):
        return known
    groups: list[list[np.ndarray]] = []
    for player in trial:
        for each in player.fit.aggregates:
            large = each.members.max() >= players or len(each.members) > MOST_MEMBERS / 2
            if large and (weights := _weights(player, each)) is not None:
                alike = [group for group in groups if abs(np.nansum(group[0] * weights)) > COLLINEAR]
                groups += [] if alike else [[]]
                (alike or groups[-1:])[0].append(
                    weights * (np.sign(np.nansum(alike[0][0] * weights)) if alike else 1)
                )
    learned = [np.ma.masked_invalid(group).mean(axis=0).filled(np.nanmedian(group)) for group in groups]
    return _standardised(features, np.vstack([known, *learned]))


def _weights(player: Regression, aggregate: Aggregate) -> np.ndarray | None:
    """Everyone's, of unit length and NaN for the player's own, if ridge regression shows that the present ones are off."""
    slope, everyone = (
        aggregate.slope(gauss_newton.surface(player, aggregate)),
        np.arange(aggregate.among.players),
    )
    columns = aggregate.tangents(everyone)[: len(everyone)] * slope * player.allowed[:, None]
    gram = player.unexplained(columns, aggregate)[0]
    values, axes = np.linalg.eigh(gram[:-1, :-1])
    pulls, ridges = gram[-1, :-1] @ axes, np.logspace(-7, 2, 28)[:, None] * values.mean()
    left = np.maximum(1 - np.sum(pulls**2 / (values + ridges), axis=1) / gram[-1, -1], 1e-12)
    evidence = -(np.log1p(values / ridges).sum(axis=1) + player.fit.rows * np.log(left)) / 2
    # The members that were chosen one by one are among what the ridge has to beat.
    if evidence.max() + aggregate.cost < EXTENSION + AGGREGATE_COST:
        return None
    weights = aggregate.share_of(everyone.tolist()) @ aggregate.weights + axes @ (
        pulls / (values + ridges[evidence.argmax()])
    )
    weights[player.position] = np.nan
    return weights / np.sqrt(np.nansum(weights**2))


def _standardised(features: Features, sums: np.ndarray) -> np.ndarray:
    return sums / (np.std(features.sums(sums)[1], axis=1, keepdims=True) + 1e-30)
