"""What each neighbour does to a payoff: its strength and its slopes, with intervals.

A payoff is fitted in one or two parts, whose effects and variances add.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from gamelearn.estimate.auto import gauss_newton, sandwich
from gamelearn.estimate.auto.aggregate import Aggregate
from gamelearn.estimate.auto.regression import Regression
from gamelearn.estimate.auto.terms import AGGREGATE, EDGE, JOINT, Term
from gamelearn.estimate.constants import ORDERS, TAIL


@dataclass(frozen=True)
class Part:
    """A finished regression, and where its fit has the weights and curve of each aggregate."""

    regression: Regression
    tangents: dict[Aggregate, slice]

    def terms(self) -> list[tuple[Term, slice]]:
        return [(term, span) for term, span in self.regression.fit.spans.items() if isinstance(term, Term)]


def named_members(part: Part) -> dict[int, float]:
    """The members of aggregates that stand out singly and matter, each with its log Bayes factor."""
    regression, fit, named = part.regression, part.regression.fit, dict[int, float]()
    for each, span in part.tangents.items():
        count = len(each.members)
        block = slice(span.start, span.start + count)
        covariance = fit.root[block] @ fit.root[block].T
        t = gauss_newton.significance(each.weights, covariance, each.ridge[:count, :count])
        excess, freedom = sandwich.inflation(regression, np.eye(count, len(fit.mean), span.start))
        squares, freedom = t**2 / fit.noise / excess, np.minimum(freedom, fit.free)
        shares = (
            each.weights**2
            * np.mean(each.slope(gauss_newton.surface(regression, each)) ** 2)
            / regression.variance
        )
        passed = (squares > gauss_newton.critical(regression, freedom) ** 2) & (
            shares >= regression.rules.min_share
        )
        factors = (freedom * np.log1p(squares / freedom) - np.log1p(squares)) / 2
        passed &= each.members < each.among.players
        named |= dict(zip(each.members[passed].tolist(), factors[passed].tolist(), strict=True))
    return named


def effects(parts: list[Part], sources: list[int]) -> dict[str, np.ndarray]:
    """In the units of the standardised payoff. Slopes are for a step of the whole range, the own action's last."""
    features, position = parts[0].regression.features, parts[0].regression.position
    everyone, size = [*sources, position], len(features.degrees)
    derivatives = features.derivatives(everyone)
    edges, joint, thin = np.zeros((len(sources), size, size)), np.zeros(len(sources)), 0.0
    for part in parts:
        thin += _add_coefficients(part, sources, edges, joint)
    live = np.abs(features.maps[everyone]).sum(axis=2) > 0  # an action of few levels has few functions
    edges *= live[-1, :, None] * live[:-1, None]
    duals = features.moments @ edges @ features.moments
    strength = np.sqrt(np.maximum(np.sum(edges * duals, axis=(1, 2)), 0) + joint)

    slope, shrunk = np.zeros(derivatives.shape[:2]), np.zeros(len(sources))
    margins = np.zeros(len(sources) + slope.size)
    own = sum(part.regression.fit.mean[part.regression.fit.spans[part.regression.own]] for part in parts)
    tails = _tails(
        np.vstack([edges[:, 0, 1:], own]), features.degrees[1:], ORDERS[features.basis.decisions][0]
    )
    # Over the samples, an interaction has main effects of its own, by chance.
    squares = edges[:, 1:, 1:] ** 2 / parts[0].regression.count
    tails += np.vstack([squares.sum(axis=1), squares.sum(axis=(0, 2))])
    for part in parts:
        values, gradients = _slopes(part, everyone, derivatives)
        directions, spread = _strength_gradients(part, sources, duals, live)
        directions /= np.maximum(strength, 1e-150)[:, None]
        fit, directions = part.regression.fit, np.vstack([directions, *gradients])
        whitened = directions @ fit.root
        variance = fit.noise * np.vecdot(whitened, whitened)
        shift, doubt = _debiased(part.regression, everyone, derivatives, whitened[len(sources) :], tails)
        excess, freedom = sandwich.inflation(part.regression, directions)
        variance[len(sources) :] += doubt
        margins += variance * excess * stdtrit(np.maximum(freedom, 2), 0.95) ** 2
        slope += values + shift.reshape(slope.shape)
        shrunk += np.maximum(spread - variance[: len(sources)], 0)
    # Shrinkage shortens the coefficients. What it took is the posterior variance across their direction. That
    # correction rests on the prior, so it is as uncertain as it is large.
    middle = np.sqrt(strength**2 + shrunk)
    margin = np.sqrt(margins[: len(sources)] + (1.645 * (middle - strength)) ** 2)
    slope_margin = np.sqrt(margins[len(sources) :]).reshape(slope.shape)
    return {
        "strength": strength,
        "strength_low": np.clip(middle - margin, 0, strength),
        "strength_high": middle + margin,
        "strategic_strength": np.sqrt(np.abs(np.sum((edges * duals)[:, 1:], axis=(1, 2)))),
        "slope": slope,
        "slope_low": slope - slope_margin,
        "slope_high": slope + slope_margin,
        "thin": np.array(thin),
    }


def _tails(main: np.ndarray, degrees: np.ndarray, order: int) -> np.ndarray:
    """Prior variances of what a fit left out of main effects (player, function). Their coefficients fall as 1 / degree²
    at least, from the size that the first ones show, and that the next ones up to the `order` still have."""
    sizes, low = main**2 * degrees**4.0, degrees <= 2
    size = sizes[:, low].sum(axis=1)
    if order > 2:
        size = np.minimum(size, sizes[:, ~low & (degrees <= order)].sum(axis=1))
    return TAIL * size[:, None] * degrees**-4.0 * (degrees > 1)


def _debiased(
    regression: Regression,
    everyone: list[int],
    derivatives: np.ndarray,
    gradients: np.ndarray,
    tails: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """How each slope and its variance change once it is free of the prior's pull to zero, and the `tails` are fitted.

    The `gradients` are by the fit's orthonormal directions.
    """
    features, noise, decisions = regression.features, regression.fit.noise, derivatives.shape[1]
    shares = regression.known * regression.gain / regression.count
    slopes = derivatives[:, :, 1:] @ shares.astype(np.float32)  # of each function
    # Of a tail, only the direction that moves the slope matters.
    rough = (
        slopes * tails[:, None] / np.sqrt(np.sum(slopes**2 * tails[:, None], axis=2, keepdims=True) + 1e-300)
    )
    # The straight line is the action itself: a few cosines, which are flat at the bounds, cannot stand in for it.
    lines, ranges = features.lines(everyone)
    size = np.sqrt(regression.variance)
    straight = (ranges * size * shares.sum())[..., None] * np.eye(decisions)
    columns = np.concatenate(
        [lines * size, rough.astype(np.float32) @ features.table.swapaxes(0, 1)[everyone]], axis=1
    )
    gram, taken = regression.unexplained(columns.reshape(-1, len(shares)))  # each of prior variance 1
    each = np.concatenate([straight, slopes @ rough.swapaxes(1, 2)], axis=2)  # (player, decision, column)
    direct = (each[:, :, None] * np.eye(len(everyone))[:, None, :, None]).reshape(len(gradients), -1)
    rise = direct - gradients @ taken.T
    pulls = np.linalg.solve(gram[:-1, :-1] + (noise + 1e-7 * regression.count) * np.eye(len(taken)), rise.T).T
    return pulls @ gram[:-1, -1], noise * np.vecdot(pulls, rise)


def _add_coefficients(part: Part, sources: list[int], edges: np.ndarray, joint: np.ndarray) -> float:
    """Add to `edges` (source, own function, its function), and to `joint` the variance that a source moves only
    together with others. Returns the variance that is due to unnamed members."""
    regression, mean, thin = part.regression, part.regression.fit.mean, 0.0
    for term, span in part.terms():
        kind = regression.rules.kinds[term.kind]
        if term.kind == JOINT:
            joint[[sources.index(source) for source in term.sources]] += mean[span] @ mean[span]
        elif term.kind >= EDGE:
            edges[sources.index(term.source), kind.left, kind.right] += mean[span]
    for each in part.tangents:
        slope, shapes, rest = _member_shapes(regression, each, sources)
        weights = each.share_of(sources) @ each.weights
        edges += weights[:, None, None] * shapes
        joint += weights**2 * rest
        named = weights @ np.tensordot(each.curve, each.among.powers(sources), 1)
        thin += np.var((slope * (each.level - named))[regression.known])
    return thin


def _member_shapes(
    regression: Regression, each: Aggregate, sources: list[int]
) -> tuple[np.ndarray, np.ndarray, float]:
    """The payoff's slope in the level. To first order, a member of weight 1 is an edge with these coefficients
    (source, own function, its function), and moves this further variance together with the other members."""
    features, slope = regression.features, each.slope(gauss_newton.surface(regression, each))
    powers = each.own @ (slope * regression.known) / regression.count
    own = powers @ features.to_powers[regression.position]
    curves = each.curve @ features.to_powers[sources, 1 : 1 + len(each.curve)]
    curves[:, 0] = 0
    return (
        slope,
        own[:, None] * curves[:, None],
        max(np.mean(slope[regression.known] ** 2) - powers @ powers, 0),
    )


def _strength_gradients(
    part: Part, sources: list[int], edges: np.ndarray, live: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of half the squared strengths, by the coefficients; and the summed variance of each source's coefficients."""
    regression, fit = part.regression, part.regression.fit
    gradients, mine = np.zeros((2, len(sources), len(fit.mean)))
    for term, span in part.terms():
        kind = regression.rules.kinds[term.kind]
        for at in map(sources.index, term.sources):
            gradients[at, span] = fit.mean[span] if term.kind == JOINT else edges[at, kind.left, kind.right]
            first, second = (sources.index(each) if each != regression.position else -1 for each in term[1:])
            mine[at, span] = live[first, kind.left] & live[second, kind.right]
    for each, span in part.tangents.items():
        _, shapes, rest = _member_shapes(regression, each, sources)
        share = each.share_of(sources)
        rise = np.sum(edges * shapes, axis=(1, 2)) + rest * share @ each.weights
        gradients[:, span.start : span.start + len(each.members)] = rise[:, None] * share
    return gradients, fit.noise * mine @ np.vecdot(fit.root, fit.root)


def _slopes(part: Part, everyone: list[int], derivatives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean derivatives (player, decision) of the fitted payoff, and their gradients by the coefficients."""
    regression, fit, features = part.regression, part.regression.fit, part.regression.features
    derivatives = derivatives * (regression.known * regression.gain / regression.count).astype(np.float32)
    gradients, functions = np.zeros((*derivatives.shape[:2], len(fit.mean))), features.of(everyone)
    for term, span in part.terms():
        kind = regression.rules.kinds[term.kind]
        first, second = everyone.index(term.anchor), everyone.index(term.source)
        gradients[first, :, span] += (derivatives[first] @ functions[second].T)[:, kind.left, kind.right]
        gradients[second, :, span] += (derivatives[second] @ functions[first].T)[:, kind.right, kind.left]
    values, kind = gradients @ fit.mean, regression.rules.kinds[AGGREGATE]
    for each, span in part.tangents.items():
        surface, tangents = gauss_newton.surface(regression, each), each.tangents(each.members)
        powers, rises = (
            features.to_powers[everyone, None] @ derivatives,
            each.functions(1),
        )  # (player, decision, power, sample)
        by_own = (powers[-1] @ each.functions(0).T)[:, kind.left, kind.right]
        gradients[-1, :, fit.spans[each]], values[-1] = (
            by_own,
            values[-1] + by_own @ fit.mean[fit.spans[each]],
        )
        gradients[-1, :, span] = np.einsum("das,as->ds", powers[-1], surface @ rises) @ tangents.T

        powers, share = powers[:-1, :, 1 : 1 + len(each.curve)], each.share_of(everyone[:-1])
        weights, pulls = (share @ each.weights)[:, None, None], powers @ each.slope(surface)
        steps = weights * (each.curve @ powers)  # of the level (source, decision, sample)
        values[:-1] += weights[..., 0] * (pulls @ each.curve)
        gradients[:-1, :, fit.spans[each]] = steps @ (each.own[kind.left] * rises[kind.right]).T
        direct = np.concatenate(
            [(pulls @ each.curve)[..., None] * share[:, None], weights * pulls @ each.bends[:, :-1]], axis=2
        )
        gradients[:-1, :, span] = direct + steps @ (each.slope(surface, 2) * tangents).T
    return values, gradients
