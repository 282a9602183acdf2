"""The polynomials in which a payoff's error is expanded, and the sums among their inputs."""

from functools import cache
from itertools import combinations, product

import numpy as np

from gamelearn.model.aggregates import Aggregates, polynomials
from gamelearn.model.game import Game

POWERS = 7  # of an input, from 0. After them comes its squared distance from the bulk of the samples.
PARTS = 3  # inputs for each aggregate


def sums_of(game: Game) -> Aggregates:
    """The one sum of neighbours' terms that a player's edges follow best, its aggregates, and two sums for each.

    These are its curved part, and the quartic part that its curve lacks, taken to be like the cubic one. Both
    hardly vary among independent actions, and are far from there once all players act alike.
    """
    players, slots, size, _ = game.coefficient.shape
    edges = np.nan_to_num(game.coefficient) * (game.source >= 0)[..., None, None]
    edges /= np.abs(edges).max(axis=(1, 2, 3), keepdims=True, initial=1e-300)
    leading = np.linalg.eigh(np.einsum("psac,psbc->pab", edges, edges, optimize=True))[1][..., -1]
    given, degrees = game.aggregates, game.basis.degrees.sum(axis=1)
    parts = np.eye(size), np.diag(degrees > 1), np.outer(degrees == 3, degrees == 4)  # maps of the weights
    count, most, common = (*given.member.shape[1:], len(given.shared)) if given else (0, 0, 0)
    member = np.full((players, 1 + PARTS * count, max(slots, most)), -1)
    weight, ends = np.zeros((*member.shape, size)), np.tile([-1.0, 1.0], (*member.shape[:2], 1))
    loading, shared = np.zeros((*member.shape[:2], PARTS * common)), np.zeros((PARTS * common, players, size))
    member[:, 0, :slots], weight[:, 0, :slots, 1:] = game.source, np.einsum("pa,psac->psc", leading, edges)
    for k, kept in enumerate(parts if given else ()):
        assert given
        at, sums = slice(1 + k * count, 1 + (k + 1) * count), slice(k * common, (k + 1) * common)
        member[:, at, :most], weight[:, at, :most] = given.member, given.weight @ kept
        loading[:, at, sums], shared[sums] = given.loading, given.shared @ kept
        ends[:, at] = given.range - (k > 0) * given.range.mean(axis=2, keepdims=True)
    return Aggregates(member, weight, loading, ends, np.zeros((*member.shape[:2], size, 1)), shared)


def curvatures(game: Game) -> np.ndarray:
    """(player, aggregate). Past its range an aggregate goes on straight, where the truth may bend on."""
    if not game.aggregates:
        return np.empty((len(game.players), 0))
    coefficient = np.nan_to_num(game.aggregates.coefficient)
    bends = coefficient @ polynomials(np.array([-1.0, 0.0, 1.0]), coefficient.shape[-1], 2)
    return np.hypot.reduce(bends, axis=2).max(axis=2)


@cache
def products(decisions: int, singles: int, aggregates: int) -> np.ndarray:
    """(4, feature): each is a power of an input times a power of another, mostly an own decision."""
    own, one, levels = range(decisions), decisions == 1, range(singles + 1, singles + 1 + aggregates)
    found = [(0, 0, 0, 0)] + [(d, power, 0, 0) for d in own for power in range(1, POWERS if one else 5)]
    found += [(d, a, e, b) for d, e in combinations(own, 2) for a, b in ((1, 1), (1, 2), (2, 1))]
    for other in range(decisions, levels.stop):
        degree, own_degree = (2, 1) if other < singles else (5, 2 if one else 1)
        found += [(other, power, 0, 0) for power in range(1, degree + 1)]
        powers = product(range(1, degree), own, range(1, own_degree + 1))
        found += [(other, power, d, b) for power, d, b in powers if power + b <= degree]
    for level in levels:
        curved, quartic = level + aggregates, level + 2 * aggregates
        found += [(level, POWERS, 0, 0), (curved, 1, 0, 0), *((quartic, 1, level, b) for b in range(3))]
        found += [(part, 1, d, 1) for part in (curved, quartic) for d in own]
    return np.array(found).T


def powers_of(inputs: np.ndarray) -> np.ndarray:
    """(player, input, power, point)"""
    powers = np.ones((*inputs.shape[:2], POWERS + 1, inputs.shape[2]))
    for power in range(1, POWERS):
        np.multiply(powers[:, :, power - 1], inputs, out=powers[:, :, power])
    powers[:, :, POWERS] = (inputs - inputs.clip(-1, 1)) ** 2
    return powers
