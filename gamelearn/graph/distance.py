"""The L2 distance between two games' utilities, for any pair of bases and knots.

Actions are independent and uniform on the first game's action sets. Once each neighbour's terms are centred,
a utility splits into orthogonal parts (own, and one for each edge), so the integral over all players reduces
to small Gram matrices of one player at a time. Games with aggregates or joint terms are compared at random
joint actions.
"""

from functools import cache

import numpy as np

from gamelearn.model.basis import quadrature
from gamelearn.model.game import Game, from_unit, to_unit
from gamelearn.model.streams import stream

POINTS = 4096  # a product rule has too many points beyond two decisions: take this many Sobol points there
CHUNK = 2**21  # numbers in a temporary array


def utility_error(truth: Game, learned: Game) -> float:
    """√(Σ_i E(û_i − u_i)² / Σ_i Var u_i), for games with the same players. NaN if no true payoff varies."""
    if any(game.aggregates or game.joint_source.size for game in (truth, learned)):
        return _sampled_error(truth, learned)
    moments, kind = _moments(truth, learned)
    mean = moments[:, 0]
    covariance = moments - mean[:, :, None] * mean[:, None, :]
    first, second = slice(truth.basis.size), slice(truth.basis.size, None)
    true_own, own = (
        np.nan_to_num(game.own)
        + np.einsum("psac,psc->pa", game.coefficient, mean[kind, part][game.source, 1:])
        for game, part in ((truth, first), (learned, second))
    )

    def quadratic(vectors: np.ndarray, matrices: np.ndarray) -> float:
        return float(np.einsum("pa,pab,pb->", vectors, matrices[kind], vectors))

    energy = _inner(truth, truth, moments[:, first, first], covariance[:, first, first], kind)
    error = energy + quadratic(np.concatenate([true_own, -own], axis=1), moments)
    error += _inner(learned, learned, moments[:, second, second], covariance[:, second, second], kind)
    error -= 2 * _inner(truth, learned, moments[:, first, second], covariance[:, first, second], kind)
    variance = energy + quadratic(true_own, covariance[:, first, first])
    return float(np.sqrt(max(error, 0.0) / variance)) if variance > 0 else np.nan


def _sampled_error(truth: Game, learned: Game) -> float:
    """Each player's action is drawn from the rule. Errors average over players, so many need fewer draws."""
    players, decisions, _ = truth.knots.shape
    points, weight = _rule(decisions, truth.ball)
    drawn = stream(0, "utility error").choice(len(points), (max(256, 2**18 // players), players), p=weight)
    actions = from_unit(points[drawn], truth.knots[..., [0, -1]])
    true = truth.payoffs(actions)
    error, variance = np.mean((np.nan_to_num(learned.payoffs(actions)) - true) ** 2), true.var(axis=0).mean()
    return float(np.sqrt(error / variance)) if np.ptp(true, axis=0).any() else np.nan


def _moments(truth: Game, learned: Game) -> tuple[np.ndarray, np.ndarray]:
    """Second moments of both games' terms side by side, for each kind of knots; each player's kind."""
    players, decisions, _ = truth.knots.shape
    points, weight = _rule(decisions, truth.ball)
    both = np.concatenate([truth.knots, learned.knots], axis=2).reshape(players, -1)
    _, examples, kind = np.unique(both, axis=0, return_index=True, return_inverse=True)
    size = truth.basis.size + learned.basis.size
    moments = np.empty((len(examples), size, size))
    step = max(1, CHUNK // (len(points) * size))
    for start in range(0, len(examples), step):
        chosen = examples[start : start + step]
        actions = from_unit(points[:, None], truth.knots[chosen][..., [0, -1]])
        terms = [game.basis(to_unit(actions, game.knots[chosen]).swapaxes(0, 1)) for game in (truth, learned)]
        values = np.concatenate(terms, axis=2) * np.sqrt(weight)[:, None]
        moments[start : start + step] = values.swapaxes(1, 2) @ values
    return moments, kind.ravel()


@cache
def _rule(decisions: int, ball: bool) -> tuple[np.ndarray, np.ndarray]:
    if decisions <= 2:
        return quadrature(decisions, ball)
    from scipy.stats import qmc

    points = qmc.Sobol(decisions, seed=0).random(4 * POINTS)
    inside = np.linalg.norm(points - 0.5, axis=1) <= (0.5 if ball else np.inf)
    return points[inside][:POINTS], np.full(POINTS, 1 / POINTS)


def _inner(a: Game, b: Game, own: np.ndarray, other: np.ndarray, kind: np.ndarray) -> float:
    """The products of the edges that two games share, given the moments of a target's terms and a source's."""
    slots = [np.argwhere(game.source >= 0) for game in (a, b)]
    keys = [at[:, 0] * len(kind) + game.source[*at.T] for at, game in zip(slots, (a, b), strict=True)]
    key, in_a, in_b = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    total = 0.0
    for part in np.array_split(np.arange(len(key)), 1 + len(key) * max(own.shape[1:]) ** 2 // CHUNK):
        target, source = np.divmod(key[part], len(kind))
        moved = own[kind[target]] @ b.coefficient[*slots[1][in_b[part]].T]
        total += float(np.sum(moved * (a.coefficient[*slots[0][in_a[part]].T] @ other[kind[source], 1:, 1:])))
    return total
