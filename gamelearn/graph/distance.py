"""The L2 distance between two games' utilities, for any pair of bases and knots.

Actions are independent and uniform on the first game's action sets. Once each neighbour's terms are centred,
a utility splits into orthogonal parts (own, one for each edge, one for each joint pair), so the integral over
all players reduces to small Gram matrices of one player at a time. An aggregate does not split, so games
that have one are compared at random joint actions.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from gamelearn.model.basis import quadrature
from gamelearn.model.game import Game, from_unit, to_unit
from gamelearn.model.streams import stream

POINTS = 4096  # a product rule has too many points beyond two decisions: take this many Sobol points there
CHUNK = 2**21  # numbers in a temporary array


@dataclass(frozen=True)
class _Parts:
    """Terms φ_leftᵀ matrix (φ_right − mean) of the payoff of `target`, at most one for each key."""

    key: np.ndarray  # (target, left, right) as one number
    matrix: np.ndarray


def utility_error(truth: Game, learned: Game) -> float:
    """√(Σ_i E(û_i − u_i)² / Σ_i Var u_i), for games with the same players. NaN if no true payoff varies."""
    if truth.aggregates or learned.aggregates:
        return _sampled_error(truth, learned)
    moments, kind = _moments(truth, learned)
    mean = moments[:, 0]
    covariance = moments - mean[:, :, None] * mean[:, None, :]
    first, second = slice(truth.basis.size), slice(truth.basis.size, None)
    true_own, *true_parts = _split(truth, mean[kind, first])
    own, *parts = _split(learned, mean[kind, second])

    def quadratic(vectors: np.ndarray, matrices: np.ndarray) -> float:
        return float(np.einsum("pa,pab,pb->", vectors, matrices[kind], vectors))

    error = quadratic(np.concatenate([true_own, -own], axis=1), moments)
    variance = quadratic(true_own, covariance[:, first, first])
    # An edge's own side keeps its mean. Both sides of a joint pair are centred.
    for a, b, left in zip(true_parts, parts, (moments, covariance), strict=True):
        energy = _inner(a, a, left[:, first, first], covariance[:, first, first], kind)
        error += energy + _inner(b, b, left[:, second, second], covariance[:, second, second], kind)
        error -= 2 * _inner(a, b, left[:, first, second], covariance[:, first, second], kind)
        variance += energy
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


def _split(game: Game, mean: np.ndarray) -> tuple:
    """The own coefficients, edges and joint pairs of the same utilities with neighbours' terms centred."""
    players, size = mean.shape
    own = np.nan_to_num(game.own) + np.einsum("psac,psc->pa", game.coefficient, mean[game.source, 1:])

    owner, slot = np.nonzero(game.joint_source[..., 0] >= 0)
    pair, kept = game.joint_source[owner, slot], 1 + game.joint_coefficient.shape[-1]
    joint = np.zeros((len(owner), size, size))
    joint[:, 1:kept, 1:kept] = game.joint_coefficient[owner, slot]
    joint = np.where((pair[:, 0] > pair[:, 1])[:, None, None], joint.swapaxes(1, 2), joint)
    low, high = np.sort(pair, axis=1).T
    # What each of the two moves while the other's terms stay at their means.
    alone = np.einsum("eac,ec->ea", joint, mean[high]), np.einsum("eac,ea->ec", joint, mean[low])
    np.add.at(own[:, 0], owner, np.einsum("ea,ea->e", alone[0], mean[low]))

    def empty(*places: np.ndarray) -> tuple[_Parts, np.ndarray]:
        key, position = np.unique(np.ravel_multi_index(places, (players,) * 3), return_inverse=True)
        return _Parts(key, np.zeros((len(key), size, size))), position

    pairs, position = empty(owner, low, high)
    np.add.at(pairs.matrix, position, joint)
    target, slot = np.nonzero(game.source >= 0)
    targets = np.concatenate([target, owner, owner])
    edges, position = empty(targets, targets, np.concatenate([game.source[target, slot], low, high]))
    edges.matrix[position[: len(target)], :, 1:] = game.coefficient[target, slot]
    np.add.at(edges.matrix[:, 0], position[len(target) :], np.concatenate(alone))
    return own, edges, pairs


def _inner(a: _Parts, b: _Parts, left: np.ndarray, right: np.ndarray, kind: np.ndarray) -> float:
    key, in_a, in_b = np.intersect1d(a.key, b.key, assume_unique=True, return_indices=True)
    _, first, second = np.unravel_index(key, (len(kind),) * 3)
    total, step = 0.0, max(1, CHUNK // max(left.shape[1:]) ** 2)
    for start in range(0, len(key), step):
        part = slice(start, start + step)
        moved = left[kind[first[part]]] @ b.matrix[in_b[part]]
        total += float(np.sum(moved * (a.matrix[in_a[part]] @ right[kind[second[part]]])))
    return total
