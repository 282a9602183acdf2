"""Empirical Bayes: the game's hyperparameters, from a bounded panel of its players."""

from copy import copy
from dataclasses import replace

import numpy as np
import xarray as xr

from gamelearn.estimate.auto.estimator import Auto, Target
from gamelearn.estimate.auto.features import FAMILIES, Features
from gamelearn.estimate.auto.hyperparameters import Hyperparameters
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.shapes import learn_slab
from gamelearn.estimate.auto.slab import broad_slab
from gamelearn.estimate.auto.terms import DETAIL, EDGE
from gamelearn.estimate.constants import FEW_PLAYERS, MOST_MEMBERS, PANEL, TRIAL, UNSURE
from gamelearn.estimate.dependence import Dependence
from gamelearn.estimate.design import Design
from gamelearn.model.parallel import parallel_map
from gamelearn.settings.estimator import EstimatorSettings

GROUP = 16  # players searched together
MOST_SAMPLES = 4000  # with more, the data outweigh any habit
STUCK_SAMPLES = 300  # with fewer, a player without edges may only need a better prior
FEW_EDGES = 12  # show no habit


def learn_hyperparameters(samples: xr.Dataset, settings: EstimatorSettings) -> Hyperparameters:
    design = Design(
        samples.isel(sample=slice(None, None, -(-samples.sizes["sample"] // MOST_SAMPLES))), screened=True
    )
    ranked = _ranked(design)
    dependence = Dependence(design)
    features = {family: Features(design, dependence, family) for family in FAMILIES}
    pooled = Hyperparameters(FAMILIES[0], shared=_totals(features[FAMILIES[0]]))
    trial = min(max(len(ranked) // 4, 6), TRIAL)
    players = _search(Auto(features[pooled.family], settings, pooled), _spread(ranked, trial))
    others = Auto(features[FAMILIES[1]], settings, pooled)
    if sum(parallel_map(lambda player: _gain(player, others), players, "choosing a basis")) > 0:
        pooled = replace(pooled, family=FAMILIES[1])
    rough = [each for player in players for each in _rough_edges(player)]
    pooled = replace(
        pooled,
        in_degree=_in_degree(players),
        aggregative=sum(bool(player.fit.aggregates) for player in players) / max(len(players), 1),
        rough=sum(rough) > max(len(rough) / 4, 2),
        wide=any(rough) or len(design.players) <= FEW_PLAYERS or design.actions.shape[2] > 1,
    )

    for _ in range(2):
        dense = pooled.in_degree > max(len(design.players) / 2, 10)  # slow to fit, and few edges are in doubt
        if dense or not any(_is_unsure(player) or _may_be_stuck(player) for player in players):
            break
        auto = Auto(features[pooled.family], settings, pooled)
        players = _search(auto, _spread(ranked, PANEL))
        pooled = replace(pooled, in_degree=_in_degree(players))
        seen = [edge for player in players for edge in _edges(player)]
        if len(seen) < FEW_EDGES:
            break
        kind, degrees = auto.kinds[EDGE], auto.features.degrees
        broad = broad_slab(degrees[kind.left], degrees[kind.right])
        coefficients, blur = map(np.array, zip(*seen, strict=True))
        pooled = replace(pooled, slab=learn_slab(coefficients, blur, broad))
        if np.mean([*map(_is_unsure, players)]) < UNSURE:
            break
    # Where edges are clear or absent, one that is only just seen is more likely chance.
    unsure = sum(map(_is_unsure, players)) / max(len(players), 1)
    most = min(len(design.actions) / 200, 1)  # with few samples, weak edges may merely not have been seen
    return replace(pooled, caution=float(np.clip(np.log(UNSURE / (unsure + 1e-9)) / 3, 0, most)))


def _totals(features: Features) -> np.ndarray | None:
    """Among many players: the total of the standardised actions, and that in their own units."""
    design = features.design
    if len(design.players) <= MOST_MEMBERS:
        return None
    totals = np.array([design.varies * 1.0, design.varies * design.spreads / design.spreads.max()])
    return totals / (np.std(totals.astype(np.float32) @ features.powers[1], axis=1, keepdims=True) + 1e-30)


def _ranked(design: Design) -> np.ndarray:
    """The players with payoffs, in an order that no name, position, unit or offset changes."""
    keys = []
    for tile in design.tiles():
        for position, payoff in zip(tile, design.payoffs(tile), strict=True):
            known = ~np.isnan(payoff)
            if known.sum() > 2 and np.ptp(payoff[known]) > 0:
                values = np.abs(payoff[known] - np.median(payoff[known]))
                values /= values.max()
                values /= np.linalg.norm(values)
                # Payoffs of few values can tie in their sizes alone. Only then does the samples' order count.
                keys.append((round(values.sum(), 8), values @ np.sqrt(np.arange(len(values))), position))
    return np.array([position for *_, position in sorted(keys)], int)


def _spread(ranked: np.ndarray, count: int) -> np.ndarray:
    return ranked[(2 * np.arange(count) + 1) * len(ranked) // (2 * count)] if len(ranked) > count else ranked


def _search(auto: Auto, positions: np.ndarray) -> list[Regression]:
    groups = [positions[start : start + GROUP] for start in range(0, len(positions), GROUP)]
    return [
        each.regression
        for found in parallel_map(auto.search, groups, "pooling")
        for each in found
        if isinstance(each, Target)
    ]


def _gain(player: Regression, others: Auto) -> float:
    """How much likelier the same terms make the same weighted payoffs in other functions."""
    again = copy(player)
    again.features, again.rules = others.features, replace(player.rules, kinds=others.kinds)
    again.refresh(player.errors.weight, *player.errors.shocks)
    theirs = again.select(again.vague(player.fit.priors), [], np.inf)
    return float(np.clip(theirs.log_posterior - player.fit.log_posterior, -30, 30))


def _rough_edges(player: Regression) -> list[bool]:
    """For each edge, whether the evidence for it lies mostly in its higher orders."""
    factors = player.fit.factors
    balance = dict.fromkeys(player.fit.sources, 0.0)
    for term, factor in factors.items():
        if term.kind >= EDGE:
            balance[term.source] += factor if term.kind >= DETAIL else -factor
    return [value > player.rules.edge_cost for value in balance.values()]


def _is_unsure(player: Regression) -> bool:
    """Whether it has a weak edge. One that only just passes does not count: chance makes those in any game."""
    support, cost = player.rules.support(player.fit.factors), player.rules.edge_cost
    return any(cost + 3 < support[source] < cost + 18 for source in support.keys() - player.rules.known)


def _may_be_stuck(player: Regression) -> bool:
    return (
        player.searchable
        and not player.fit.sources + player.fit.aggregates
        and player.fit.rows < STUCK_SAMPLES
    )


def _in_degree(players: list[Regression]) -> float:
    """Generous: a search that is stuck finds too few."""
    return max(float(np.quantile([len(player.fit.sources) for player in players] or [0], 0.75)), 3.0)


def _edges(player: Regression) -> list[tuple[np.ndarray, float]]:
    """Each clear edge's coefficients, unshrunk, and the variance of the noise in them."""
    fit, edges = player.fit, []
    for term, span in fit.spans.items():
        if term.kind == EDGE and fit.factors[term] > player.rules.edge_cost:
            ridge = fit.priors[term].ridge
            information = max(np.trace(np.linalg.inv(fit.covariance[span, span]) - ridge) / len(ridge), 1.0)
            # Having chosen its terms, a fit to few samples leaves less noise than there is.
            blur = fit.noise / information * (fit.rows / fit.free) ** 2
            edges.append((fit.mean[span] + ridge @ fit.mean[span] / information, blur))
    return edges
