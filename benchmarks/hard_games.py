"""Games that break the assumptions of a local, smooth search, as black boxes with true regrets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from benchmarks import games
from benchmarks.games import nearest


@dataclass
class Game:
    payoffs: Callable[[np.ndarray], np.ndarray]  # (batch, player, decision) -> (batch, player)
    low: np.ndarray  # (player, decision)
    high: np.ndarray
    owner: np.ndarray

    def gains(self, x):
        """Each owner's best gain from moving alone, and the range of its payoff, by brute force."""
        found, rng = [], np.random.default_rng(0)
        for owner in np.unique(self.owner):
            mine = self.owner == owner
            low, high = self.low[mine].ravel(), self.high[mine].ravel()

            def total(points, mine=mine):
                rows = np.tile(x, (len(points), 1, 1))
                rows[:, mine] = points.reshape(len(points), -1, x.shape[1])
                return self.payoffs(rows)[:, mine].sum(1)

            now = total(x[mine].reshape(1, -1))[0]
            if len(low) == 1:
                points, values = np.linspace(low, high, 51), np.zeros(0)
                for width in (0.02, 2e-3, 2e-4, 0):
                    values = np.r_[values, near := total(points)]
                    points = np.clip(
                        points[np.nanargmax(near)] + width * np.linspace(low - high, high - low, 21),
                        low,
                        high,
                    )
            else:
                points = rng.uniform(low, high, (400, len(low)))
                starts = x[mine].ravel(), points[np.nanargmax(total(points))]
                climbs = [
                    minimize(lambda v: -total(v[None])[0], s, bounds=np.c_[low, high]).x for s in starts
                ]
                values = total(np.r_[points, climbs])
            values = np.r_[values, now]
            found.append((np.nanmax(values) - now, np.nanmax(values) - np.nanmin(values)))
        return np.transpose(found)

    def regret(self, x):
        gain, span = self.gains(x)
        return np.max(gain / np.maximum(span, 1e-12))


def scalar(payoffs, n, low=0.0, high=1.0, owner=None):
    """A game with one decision a player."""
    box = np.zeros((n, 1))
    return Game(lambda x: payoffs(x[..., 0]), box + low, box + high, np.arange(n) if owner is None else owner)


def of(problem, owner=None):
    return scalar(problem.payoffs, len(problem.low), problem.low[:, None], problem.high[:, None], owner)


def _mixing(rng, n):
    joined = nearest(rng, n, min(3, n - 1)) * rng.uniform(0.3, 1, (n, n))
    return joined / joined.sum(1, keepdims=True)


def quadratic(n=30, seed=0):
    """Neighbours act only through the own slope, with either sign. A third of the players end on a bound."""
    rng = np.random.default_rng(seed)
    mix, pull = _mixing(rng, n) * rng.choice([-0.9, 0.9], (n, n)), rng.normal(0, 0.8, n)
    return scalar(lambda x: x * (pull + x @ mix.T) - x**2 / 2, n, -1.0)


def spiral(n=6, seed=0):
    """Pairs of a chaser and a fugitive, whose best responses spiral away from their equilibrium."""
    rng = np.random.default_rng(seed)
    home, gain = rng.uniform(0.35, 0.65, n), rng.uniform(1.2, 2, n) * (-1) ** np.arange(n)
    return scalar(lambda x: -((x - home - gain * (x - home)[:, np.arange(n) ^ 1]) ** 2), n)


def waves(n=20, seed=0):
    """Each neighbour has a curve of its own, and no aggregate fits."""
    rng = np.random.default_rng(seed)
    mix, speed, phase = _mixing(rng, n), rng.uniform(2, 5, (n, n)), rng.uniform(0, 6, (n, n))
    home = rng.uniform(0.2, 0.8, n)
    return scalar(
        lambda x: (mix * np.sin(speed * x[:, None] + 2 * x[..., None] + phase)).sum(2) - 4 * (x - home) ** 2,
        n,
    )


def capacity(n=12, seed=0):
    """Sales are capped, so that some best responses lie on a kink."""
    rng = np.random.default_rng(seed)
    mix, cap = _mixing(rng, n), rng.uniform(0.4, 0.9, n)
    return scalar(lambda p: (p - 0.1) * np.clip(1 - p + 0.4 * p @ mix.T, 0, cap), n, 0.1, 1.2)


def tariff(n=10, seed=0):
    """Effort past an allowance is taxed, and many best responses lie at or near that kink."""
    problem, allowance = games.public_goods(n, seed), np.random.default_rng(seed).uniform(0.2, 1.2, n)
    return scalar(lambda x: problem.payoffs(x) - 0.4 * np.maximum(x - allowance, 0), n, 0.0, 3.0)


def humps(n=10, seed=0):
    """A broad local best, and for a third of the players a narrow, higher one near an end."""
    rng = np.random.default_rng(seed)
    mix, place = _mixing(rng, n), rng.choice([0.1, 0.9], n) + rng.uniform(-0.05, 0.05, n)
    height = np.where(np.arange(n) % 3, 0, 0.35)
    return scalar(
        lambda x: height * np.exp(-(((x - place) / 0.07) ** 2)) - (x - 0.4 - 0.2 * x @ mix.T) ** 2, n
    )


def pursuit(n=8, seed=0):
    """No pure equilibrium: player 0 wants to be where player 1 is, and player 1 far from there."""
    rng = np.random.default_rng(seed)
    mix, home = _mixing(rng, n), rng.uniform(0.2, 0.5, n)

    def payoffs(x):
        found = -((x - home - 0.3 * x @ mix.T) ** 2)
        found[:, :2] = (x[:, :1] - x[:, 1:2]) ** 2 * [-1, 1]
        return found

    return scalar(payoffs, n)


def edgeworth(n=2, seed=0):
    """No pure equilibrium: the dearer firm keeps its loyal buyers, and undercutting wins all others."""
    loyal = np.random.default_rng(seed).uniform(0.2, 0.3, n)

    def payoffs(p):
        pull = np.exp(-40 * p)
        return p * (loyal + pull / pull.sum(1, keepdims=True))

    return scalar(payoffs, n)


def qualities(n=15, seed=0):
    """Two decisions: a price, and a quality that costs."""
    rng = np.random.default_rng(seed)
    rivals, taste = nearest(rng, n, min(3, n - 1)), rng.uniform(1, 2, n)

    def payoffs(x):
        pull = np.exp(taste + 1.5 * x[..., 1] - 1.5 * x[..., 0])
        return (x[..., 0] - 0.5 - 0.6 * x[..., 1] ** 2) * pull / (1 + pull + pull @ rivals.T)

    return Game(payoffs, np.tile([1.0, 0], (n, 1)), np.tile([3.5, 1.5], (n, 1)), np.arange(n))


def chains(n=24, seed=0):
    """Shops that belong to six firms."""
    return of(games.prices(n, seed), np.random.default_rng(seed).permutation(n) % 6)


def outages(n=20, seed=0):
    """The simulator fails when one of two players goes too far, and once in 30 calls for no reason."""
    problem = games.public_goods(n, seed)

    def payoffs(x):
        failed = (x[:, 0] > 2.4) | (x[:, 1] > 2.6) | (np.sin(1e6 * x.sum(1)) > 0.9945)
        return np.where(failed[:, None], np.nan, problem.payoffs(x))

    return scalar(payoffs, n, 0.0, 3.0)


def overload(n=10, seed=0):
    """The simulator fails past a total that play at mid-range exceeds."""
    value = np.random.default_rng(seed).uniform(0.8, 1.5, n)

    def payoffs(x):
        room = 0.48 - x.mean(1, keepdims=True)
        return np.where(room > 0, value * np.log1p(3 * x) - x * (1 + 0.2 / np.abs(room)), np.nan)

    return scalar(payoffs, n)


def duopoly(n=2, seed=0):
    return of(games.cournot(n, seed))


HARD = {
    each.__name__: each
    for each in (
        quadratic,
        spiral,
        waves,
        capacity,
        tariff,
        humps,
        pursuit,
        edgeworth,
        qualities,
        chains,
        outages,
        overload,
        duopoly,
    )
}
