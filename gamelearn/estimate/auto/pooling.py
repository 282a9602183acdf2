"""Empirical Bayes: the game's hyperparameters, from a bounded panel of its players."""

from copy import copy
from dataclasses import replace

import numpy as np
import xarray as xr
from scipy.special import chdtri

from gamelearn.estimate.auto import noise, sandwich
from gamelearn.estimate.auto.estimator import Auto
from gamelearn.estimate.auto.features import FAMILIES, Features
from gamelearn.estimate.auto.findings import Target
from gamelearn.estimate.auto.hyperparameters import Hyperparameters
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.shapes import learn_slab
from gamelearn.estimate.auto.shared import learn_sums, totals
from gamelearn.estimate.auto.slab import broad_slab
from gamelearn.estimate.auto.terms import DETAIL, EDGE
from gamelearn.estimate.constants import (
    DIFFUSE,
    EVENTS,
    FEW_EDGES,
    FEW_PLAYERS,
    HIDING,
    LEVEL,
    LOWEST,
    MATTERS,
    MOST_MEMBERS,
    MOST_SAMPLES,
    PANELS,
    SHOWN,
    STUCK_SAMPLES,
    TRIAL,
    UNSURE,
)
from gamelearn.estimate.dependence import Dependence
from gamelearn.estimate.design import Design
from gamelearn.model.parallel import parallel_map
from gamelearn.settings.estimator import EstimatorSettings

GROUP = 16  # players searched together


def learn_hyperparameters(samples: xr.Dataset, settings: EstimatorSettings) -> Hyperparameters:
    design = Design(
        samples.isel(sample=slice(None, None, -(-samples.sizes["sample"] // MOST_SAMPLES))), screened=True
    )
    ranked = _ranked(design)
    dependence = Dependence(design)
    features = Features(design, dependence, FAMILIES[0])
    pooled = Hyperparameters(FAMILIES[0], shared=totals(features))
    trial = min(max(len(ranked) // 4, 6), TRIAL) if dependence.period is None else TRIAL
    players = _search(Auto(features, settings, pooled), _spread(ranked, trial))
    parallel_map(sandwich.confirm, [player for player in players if player.fit.aggregates], "pooling")
    involved = {each for player in players for each in [player.position, *player.fit.sources]}
    others = Auto(Features(design, dependence, FAMILIES[1], sorted(involved)), settings, pooled)
    aggregative = sum(map(_is_aggregative, players)) / max(len(players), 1)
    # An aggregate's own polynomials would make up for a poor family, and so hide it.
    if (
        aggregative > 0.5
        or sum(parallel_map(lambda player: _gain(player, others), players, "choosing a basis")) > 0
    ):
        pooled = replace(pooled, family=FAMILIES[1])
    rough = [each for player in players for each in _rough_edges(player)]
    wide = any(rough) or len(design.players) <= FEW_PLAYERS or design.actions.shape[2] > 1
    pooled = replace(
        pooled,
        in_degree=_in_degree(players),
        aggregative=aggregative,
        diffuse=_is_diffuse(players),
        attenuated=sum(player.errors.shocks.attenuated for player in players) > max(len(players) / 4, 1),
        event_size=_event_size(players),
        shared=learn_sums(features, players),
        rough=sum(rough) > max(len(rough) / 4, 2),
        wide=wide,
        smooth=not wide and _is_smooth(players),
    )

    # Where aggregates and edges compete, the edges have a fair chance only once their shapes are learned.
    mixed = aggregative > 0.5 and any(player.fit.sources for player in players)
    for turn in range(2):
        dense = pooled.in_degree > max(len(design.players) / 2, 10)  # slow to fit, and few edges are in doubt
        unsure = any(_is_unsure(player, MATTERS) or _may_be_stuck(player) for player in players)
        if dense or not (unsure or (mixed and not turn)):
            break
        features = (
            features if features.family == pooled.family else Features(design, dependence, pooled.family)
        )
        auto = Auto(features, settings, pooled)
        # It is to show edges, so it goes out of its way for aggregates only where most payoffs have one.
        brief = replace(pooled, aggregative=aggregative * (aggregative > 0.5), diffuse=False)
        auto.searcher = replace(auto.searcher, hyperparameters=brief)
        players = _search(auto, _spread(ranked, PANELS[unsure]))
        pooled = replace(pooled, in_degree=_in_degree(players))
        seen = [edge for player in players for edge in _edges(player)]
        if len(seen) < FEW_EDGES:
            break
        kind, degrees = auto.kinds[EDGE], auto.features.degrees
        broad = broad_slab(degrees[kind.left], degrees[kind.right])
        coefficients, variance = map(np.array, zip(*seen, strict=True))
        pooled = replace(pooled, slab=learn_slab(coefficients, variance, broad))
        if np.mean([_is_unsure(player, MATTERS) for player in players]) < UNSURE:
            break
    # Where edges are clear or absent, one that is only just seen is more likely chance.
    weak = sum(map(_is_unsure, players)) / max(len(players), 1)
    most = min(
        len(design.actions) / 200, not pooled.diffuse
    )  # with few samples, weak edges may merely not have been seen
    return replace(pooled, caution=float(np.clip(np.log(UNSURE / (weak + 1e-9)) / 3, 0, most)))


def _is_aggregative(player: Regression) -> bool:
    """Whether most of its neighbours act through aggregates. One that only joins two like edges gains little."""
    members = {member for each in player.fit.aggregates for member in each.members.tolist()}
    shared = max(members, default=0) >= len(player.allowed)
    return shared or len(members) > 2 * len({term.source for term in player.fit.priors if term.kind == EDGE})


def _is_diffuse(players: list[Regression]) -> bool:
    """Whether the players that were left out of the fits, all told, explain far more than chance would."""
    explained, freedom = 0.0, 0
    for player in players if players and len(players[0].allowed) <= MOST_MEMBERS else ():
        members = [member for each in player.fit.aggregates for member in each.members]
        others = np.setdiff1d(np.flatnonzero(player.allowed), player.fit.sources + members)
        if members and not len(others):
            explained, freedom = explained + 3 * len(members), freedom + len(members)
        elif 0 < len(others) < player.fit.free / 2:
            gram = player.unexplained(player.features.powers(others, 1))[0]
            squares = gram[-1, :-1] @ np.linalg.solve(gram[:-1, :-1] + np.eye(len(others)), gram[-1, :-1])
            explained += min(squares / player.fit.noise, 3 * len(others))
            freedom += len(others)
    return bool(freedom and explained > max(chdtri(freedom, LEVEL), DIFFUSE * freedom))


def _event_size(players: list[Regression]) -> float:
    """The usual size of errors that stand apart, if they are too many and too one-sided for mistakes; or else 0."""
    shares, samples, sizes = [], set[int](), list[float]()
    for player in players:
        errors = (player.raw - player.response + player.residual) * player.known
        far = noise.apart(errors, player.count // 10)
        shares.append(abs(np.sign(errors[far]).sum()) / player.count)
        samples.update(far.tolist())
        sizes += np.abs(errors[far]).tolist()
    common = samples and len(samples) > noise.few(len(errors)) and np.median(shares) > EVENTS[0]
    return float(np.median(sizes)) if common and np.median(sizes) < EVENTS[1] else 0.0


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
    again.refresh(player.errors.weight, player.errors.shocks)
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


def _is_smooth(players: list[Regression]) -> bool:
    shown = []
    for player in players:
        kind, mean = player.rules.kinds[EDGE], player.fit.mean
        sign = np.where(np.maximum(kind.left, kind.right) <= LOWEST, 1, -1)
        shown += [sign @ mean[span] ** 2 > 0 for term, span in player.fit.spans.items() if term.kind == EDGE]
    return sum(shown) >= max(SHOWN * len(shown), FEW_EDGES)


def _is_unsure(player: Regression, share: float = 0.0) -> bool:
    """Whether it has a weak edge. One that only just passes does not count: chance makes those in any game."""
    support, cost = player.rules.support(player.fit.factors), player.rules.edge_cost
    least = share * player.variance / player.fit.noise * player.fit.free / 2  # the factor of such an edge
    weak = support.keys() - player.rules.known
    return any(max(cost + 3, least - 18) < support[source] < cost + 18 for source in weak)


def _may_be_stuck(player: Regression) -> bool:
    return (
        player.searchable
        and not player.fit.sources + player.fit.aggregates
        and player.fit.rows < STUCK_SAMPLES
        and player.fit.noise > HIDING[0] * player.variance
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
            information = max(fit.cavities[term].diagonal()[:-1].mean(), 1.0)
            # Having chosen its terms, a fit to few samples leaves less noise than there is.
            variance = fit.noise / information * (fit.rows / fit.free) ** 2
            edges.append((fit.mean[span] + ridge @ fit.mean[span] / information, variance))
    return edges
