"""Fits an aggregate's members, weights and curve by Gauss-Newton steps, given the other terms."""

from dataclasses import replace
from functools import cache
from operator import itemgetter

import numpy as np
from scipy.special import gammaln, stdtrit

from gamelearn.estimate.auto.aggregate import Aggregate, Members
from gamelearn.estimate.auto.evidence import inverse_root, submatrix
from gamelearn.estimate.auto.proposals import top
from gamelearn.estimate.auto.pursuit import pursue
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.stepwise import Prior
from gamelearn.estimate.auto.terms import AGGREGATE
from gamelearn.estimate.constants import (
    DECISIVE,
    EDGE_COST,
    FALSE_EDGES,
    HIDING,
    MOST_MEMBERS,
    PATIENCE,
    SIGNALS,
    SPREADS,
    VOUCHED,
)
from gamelearn.estimate.scan import scan

STEPS = 12
NEWCOMERS, HIDDEN = 64, 512  # candidates of a step among many players; where weak members hide each other


def begin(regression: Regression, among: Members, diffuse: bool = False, screened: bool = False) -> bool:
    """Add an aggregate to the regression's fit, if one raises its posterior. If `screened`, a scan must suggest one."""
    fit, own = regression.fit, regression.powers[: among.curved.stop]
    # The products of the residual with each own power and each power of a member are of rank one.
    rows = regression.score * own / np.linalg.norm(regression.score * own, axis=1, keepdims=True).clip(1e-300)
    products = np.concatenate([among.scan(rows) * regression.allowed, scan(rows, among.sums)], axis=2)
    if (
        screened
        and max(
            np.max(products**2) - 2 * np.log(products.size),
            np.max(products.sum(axis=2) ** 2) / products.shape[2] - 6,
        )
        < 2
    ):
        return False
    products *= np.outer(np.append(1, among.curvature), among.curvature)[..., None] ** -0.125
    strongest = products[..., top(np.sum(products**2, axis=(0, 1)), PATIENCE)]
    leading = np.linalg.svd(strongest.reshape(-1, strongest.shape[2]))[0][:, 0]
    left, _, right = np.linalg.svd(leading.reshape(products.shape[:2]))
    straight = np.eye(len(among.curvature))[0]
    no_one = np.empty(0, int), np.empty(0)
    empty = Aggregate(among, regression.position, regression.powers, *no_one, straight, diffuse=diffuse)
    starts = [
        (left[:, 0] @ own, right[0], SIGNALS[1]),
        (own[0], straight, SIGNALS[0]),
        (own[0], straight, SIGNALS[2]),
    ]
    gain, aggregate = -np.inf, empty
    for slope, curve, signal in starts[1:2] if diffuse else starts[: 2 + (fit.rows < HIDING[1])]:
        if gain < DECISIVE:
            gain, aggregate = max(
                (gain, aggregate),
                _step(regression, replace(empty, curve=curve), slope, signal),
                key=itemgetter(0),
            )
    if gain < regression.rules.kinds[AGGREGATE].cost or not len(aggregate.members):
        return False
    regression.accept(regression.select(fit.priors | regression.vague([aggregate]), [], np.inf))
    if aggregate in regression.fit.priors:
        refine(regression, aggregate)
    if regression.fit.log_posterior > fit.log_posterior and len(regression.fit.aggregates) > len(
        fit.aggregates
    ):
        return True
    regression.accept(fit)
    return False


def refine(regression: Regression, aggregate: Aggregate) -> None:
    """Step until the posterior stops rising. An aggregate of one player is only an edge, and goes."""
    for _ in range(STEPS):
        fit = regression.fit
        gain, moved = _step(regression, aggregate, aggregate.slope(surface(regression, aggregate)))
        if gain < 1 and np.array_equal(moved.members, aggregate.members) and moved.named == aggregate.named:
            break
        others = {term: prior for term, prior in fit.priors.items() if term is not aggregate}
        if len(moved.members):
            new = regression.select(others | {moved: Prior(fit.priors[aggregate].ridge)}, [], fit.noise)
            if moved in new.priors and new.log_posterior > fit.log_posterior - 2:
                regression.accept(new)
                aggregate = moved
        if regression.fit.log_posterior < fit.log_posterior + 1 + 1e-3 * fit.rows:
            break
    if np.sum(aggregate.members < aggregate.among.players) == len(aggregate.members) == 1:
        others = {term: prior for term, prior in regression.fit.priors.items() if term is not aggregate}
        regression.accept(regression.select(others, [], np.inf))


def surface(regression: Regression, aggregate: Aggregate) -> np.ndarray:
    return aggregate.surface(
        regression.rules.kinds[AGGREGATE], regression.fit.mean[regression.fit.spans[aggregate]]
    )


def _step(
    regression: Regression, aggregate: Aggregate, slope: np.ndarray, signal: float = 0.0
) -> tuple[float, Aggregate]:
    """The posterior mode of the linearised model, and how far its log posterior lies above that of the fit."""
    fit, among = regression.fit, aggregate.among
    size = np.sqrt(slope**2 @ regression.known / regression.count) + 1e-300
    candidates, before = _candidates(regression, aggregate, slope), aggregate.weights * size
    count, held = len(candidates), np.searchsorted(candidates, aggregate.members)
    columns = aggregate.tangents(candidates) * (slope / size)
    columns[count:] *= size
    if signal > 1:  # the own term was shrunk against a noise that is about to vanish
        own = aggregate.own[1 : 1 + np.sum(among.features.degrees[1:] <= 2)]
        gram = regression.unexplained(np.vstack([own, columns]))[0]
        root = inverse_root(gram[: len(own), : len(own)] + np.eye(len(own)) / signal)
        taken = gram[len(own) :, : len(own)] @ root
        gram = gram[len(own) :, len(own) :] - taken @ taken.T
        cost = len(own) / 2 * np.log(signal) - np.log(root.diagonal()).sum()
    else:
        gram, cost = regression.unexplained(columns, aggregate)[0], 0.0
    gram[-1, -1] -= aggregate.penalty

    # From steps to the weights themselves, and with the curve's turns integrated out.
    gram[-1] += before @ gram[held]
    gram[:, -1] += gram[:, held] @ before
    bends = aggregate.bends
    bending = fit.noise * (bends.T * among.curvature) @ bends
    bending[-1, -1] -= fit.noise
    gram[count:, count:] += bending
    turning, rest = slice(count, -1), np.append(np.arange(count), len(gram) - 1)
    cross = gram[turning, rest]
    solved = np.linalg.solve(gram[turning, turning], cross)
    reduced = submatrix(gram, rest, rest) - cross.T @ solved
    cost += (np.linalg.slogdet(gram[turning, turning])[1] - np.linalg.slogdet(bending[:-1, :-1])[1]) / 2

    variance = signal * fit.squares / regression.count or before @ before
    value, chosen, ridge = _choose(
        regression, reduced, candidates, held, variance / fit.noise, aggregate.diffuse
    )
    covariance, pulls = np.linalg.inv(submatrix(reduced, chosen, chosen) + ridge), reduced[chosen, -1]
    weights, members = covariance @ pulls, candidates[chosen]
    squares = max(reduced[-1, -1] - weights @ pulls, 1e-300)
    turn = solved[:, -1] - solved[:, chosen] @ weights
    curve, bent = aggregate.curve + bends[:, :-1] @ turn, np.append(turn, -1)
    length = np.sqrt(curve @ curve)
    whole = np.zeros((len(chosen) + len(turn),) * 2)
    whole[: len(chosen), : len(chosen)], whole[len(chosen) :, len(chosen) :] = ridge, bending[:-1, :-1]
    tests = significance(weights, covariance, ridge) ** 2 / max(squares / fit.rows, fit.noise * 1e-2)
    bar = critical(regression, fit.free - len(chosen)) ** 2
    return value - cost + aggregate.cost + fit.rows / 2 * np.log(fit.squares), Aggregate(
        among, aggregate.position, aggregate.own, members, weights * length, curve / length, whole,
        # The surface pays for the aggregate's size, so the weights need not.
        cost=cost - value - fit.rows / 2 * np.log(squares) - np.log1p(weights @ pulls / squares * fit.rows) / 2,
        penalty=weights @ ridge @ weights + bent @ bending @ bent,
        freedom=len(whole) - np.vdot(ridge, covariance) - 1,
        diffuse=aggregate.diffuse, named=frozenset(members[(tests > bar) & (members < among.players)].tolist()),
    )  # fmt: skip


def significance(weights: np.ndarray, covariance: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """Each weight's t statistic, times the noise's sd, with its own prior taken off."""
    # Taking a weight's prior off frees it from the others, and leaves theirs.
    pulled = covariance @ ridge
    mixed, left = pulled.diagonal(), np.maximum(ridge.diagonal() - np.vecdot(ridge, pulled.T), 1e-300)
    free = covariance.diagonal() + mixed**2 / left
    return (weights + mixed * (ridge @ weights) / left) / np.sqrt(free)


def critical(regression: Regression, freedom: np.ndarray | float) -> np.ndarray:
    """The t statistic from which a member is named. It gets stricter as an edge's cost does."""
    players = len(regression.allowed)
    stricter = max(regression.rules.edge_cost - np.log(max(players, 10)) - EDGE_COST, 0)
    return -stdtrit(
        np.maximum(freedom, 1), FALSE_EDGES / 2 / max(players * (players - 1), 50) / np.exp(stricter)
    )


def _candidates(regression: Regression, aggregate: Aggregate, slope: np.ndarray) -> np.ndarray:
    among, allowed = aggregate.among, regression.allowed
    if among.players <= MOST_MEMBERS:
        return np.flatnonzero(allowed)
    rows = regression.score * slope
    rows /= np.linalg.norm(rows) + 1e-300
    scores = np.abs(aggregate.curve @ among.scan(rows)) * allowed
    members = aggregate.members[aggregate.members < among.players]
    shared = len(members) < len(aggregate.members)  # then that sum holds the weak ones
    bar, count = 3.0 if shared else 2.0, NEWCOMERS
    # What a shared sum explains is left to it.
    in_sums = np.max(scan(rows, among.sums[:1]) ** 2, initial=0) / max(allowed.sum(), 1)
    if regression.errors.period is None and among.features.are_many(scores[allowed] ** 2 - in_sums):
        bar, count = 0.0, HIDDEN
    best = np.union1d(members, top(np.where(scores > bar, scores, -np.inf), len(members) + count)).astype(int)
    barred = ~allowed & regression.features.design.varies
    barred[regression.position] = False
    return np.append(best, among.players + np.flatnonzero(~among.shared[:, barred].any(axis=1)))


def _choose(
    regression: Regression,
    gram: np.ndarray,
    candidates: np.ndarray,
    held: np.ndarray,
    variance: float,
    diffuse: bool,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The best members under any spread of their weights: the log posterior, their places, and their ridge.

    `variance` is that of the whole sum. Weights are alike for standardised actions, or in the actions' own units.
    """
    features, count, rows = regression.features, len(candidates), regression.fit.rows
    players = candidates < features.table.shape[1]
    units = np.zeros(count)
    units[players] = features.design.spreads[candidates[players]]
    units /= units.max(initial=1e-300)
    alike = players.any() and units[players].min() >= 0.1
    tied = units / units[players].mean() if alike else players * 1.0
    start = np.zeros(count, bool)
    start[held] = True
    starts = [start] if len(held) or count > MOST_MEMBERS or not players.all() else [start, players]
    patience = max(PATIENCE, min(count, int(rows)) // 6) if count > MOST_MEMBERS else PATIENCE
    costs = _costs(int(regression.allowed.sum()), diffuse)
    best: tuple[float, np.ndarray, np.ndarray, float] = (-np.inf, start, units, 1.0)
    for first in starts:
        each = variance / max(np.count_nonzero(first & players), 1 if first.any() else 3)
        for spread in SPREADS:
            ridge = 1 / np.where(players, each * spread, variance)
            mean_ridge = 1 / (each * max(1 - spread, 1e-3))
            value, found = pursue(gram, rows, ridge, tied, mean_ridge, first, costs, patience)
            best = max(best, (value, found, ridge, mean_ridge), key=itemgetter(0))
    value, found, ridge, mean_ridge = best
    link = (ridge * tied)[found]
    precision = np.diag(ridge[found]) - np.outer(link, link) / (mean_ridge + link @ tied[found])
    return value - np.log(len(SPREADS)), np.flatnonzero(found), precision


@cache
def _costs(players: int, diffuse: bool) -> np.ndarray:
    """Minus the log prior of a set of members, by its size: few are likely, and so is everyone."""
    sizes = np.arange(players + 1)
    chance = 0.8 / (sizes + 1) / (sizes + 2) + 0.1 / (players + 1) + 0.1 * (sizes == players)
    costs = gammaln(players + 1) - gammaln(sizes + 1) - gammaln(players - sizes + 1) - np.log(chance)
    if diffuse:
        return np.where(sizes == players, -VOUCHED, np.inf)
    return np.where(sizes > MOST_MEMBERS, np.inf, costs)
