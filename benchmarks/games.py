"""Textbook games as black boxes, with one decision a player. None is a sum of pairwise terms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass
class Problem:
    payoffs: Callable[[np.ndarray], np.ndarray]  # (batch, player) -> (batch, player)
    low: np.ndarray
    high: np.ndarray

    def regret(self, x):
        """The worst player's regret, as a share of what its own action can move its payoff. It costs no calls."""
        worst = 0.0
        for i in range(len(x)):
            low, high, values = self.low[i], self.high[i], None
            for _ in range(4):
                rows = np.tile(x, (41, 1))
                rows[:, i] = np.linspace(low, high, 41)
                now = self.payoffs(rows)[:, i]
                values = now if values is None else np.r_[values, now]
                low, high = rows[max(now.argmax() - 1, 0), i], rows[min(now.argmax() + 1, 40), i]
            worst = max(worst, (values.max() - self.payoffs(x[None])[0, i]) / np.ptp(values))
        return worst

    def total(self, x):
        return self.payoffs(x[None]).sum()


def nearest(rng, n, k):
    """A symmetric 0/1 matrix that joins random points in a square to their k nearest."""
    where = rng.uniform(size=(n, 2))
    order = np.linalg.norm(where[:, None] - where, axis=2).argsort(1)[:, 1 : k + 1]
    joined = np.zeros((n, n))
    np.put_along_axis(joined, order, 1.0, axis=1)
    return np.maximum(joined, joined.T)


def prices(n=40, seed=0):
    """Shops with logit demand and a few local rivals."""
    rng = np.random.default_rng(seed)
    rivals, quality, cost = nearest(rng, n, 3), rng.uniform(3, 5, n), rng.uniform(0.8, 1.4, n)

    def payoffs(p):
        pull = np.exp(quality - 1.5 * p)
        return (p - cost) * pull / (1 + pull + pull @ rivals.T)

    return Problem(payoffs, np.full(n, 1.0), np.full(n, 4.0))


def cournot(n=30, seed=0):
    """One market with isoelastic demand: everyone affects everyone, through the total alone."""
    rng = np.random.default_rng(seed)
    cost, slope = rng.uniform(0.3, 0.6, n), rng.uniform(0.2, 0.6, n)
    return Problem(
        lambda q: q * (q.sum(1, keepdims=True) / n) ** (-1 / 1.1) - cost * q - slope * q**2 / 2,
        np.full(n, 0.2),
        np.full(n, 3.0),
    )


def contest(n=50, seed=0):
    """Tullock contests with one's neighbours."""
    rng = np.random.default_rng(seed)
    rivals, prize = nearest(rng, n, 3), rng.uniform(3, 6, n)
    return Problem(lambda e: prize * e / (e + e @ rivals.T) - e, np.full(n, 0.05), np.full(n, 2.0))


def radio(n=30, seed=0):
    """Links that interfere, each paid its rate less a price for power."""
    rng = np.random.default_rng(seed)
    sender = rng.uniform(0, np.sqrt(n) * 3, (n, 2))
    angle = rng.uniform(0, 2 * np.pi, n)
    receiver = sender + rng.uniform(0.6, 1.2, (n, 1)) * np.c_[np.cos(angle), np.sin(angle)]
    gain = (0.3 + np.linalg.norm(receiver[:, None] - sender, axis=2)) ** -3.5
    own = np.diag(gain)
    return Problem(
        lambda p: np.log1p(own * p / (0.02 + p @ gain.T - own * p)) - 1.2 * p, np.zeros(n), np.ones(n)
    )


def public_goods(n=60, seed=0):
    """Effort that spills over to neighbours, with diminishing returns."""
    rng = np.random.default_rng(seed)
    spill, value = nearest(rng, n, 3) * rng.uniform(0.1, 0.3, (n, n)), rng.uniform(1.5, 3, n)
    return Problem(
        lambda e: value * np.log(0.3 + e + e @ spill.T) - e - 0.1 * e**2, np.zeros(n), np.full(n, 3.0)
    )


def queues(n=40, seed=0):
    """Flows that each cross three shared links, whose delay soars near capacity."""
    rng = np.random.default_rng(seed)
    uses = np.zeros((n, 2 * n))
    for row in uses:
        row[rng.choice(2 * n, 3, replace=False)] = 1
    capacity, value = 1.1 * np.maximum(uses.sum(0), 1), rng.uniform(2, 5, n)
    return Problem(
        lambda r: value * np.log1p(3 * r) - r * ((1 / (capacity - r @ uses)) @ uses.T),
        np.zeros(n),
        np.ones(n),
    )


def commons(n=45, seed=0):
    """Boats on three fishing grounds: dense within a ground, and nothing between."""
    rng = np.random.default_rng(seed)
    ground, skill, cost = rng.integers(3, size=n), rng.uniform(0.7, 1.3, n), rng.uniform(0.3, 0.6, n)
    same = (ground[:, None] == ground) / np.bincount(ground)[ground]
    return Problem(
        lambda e: 3 * skill * e * np.exp(-(skill * e) @ same) - cost * e - 0.3 * e**2,
        np.zeros(n),
        np.full(n, 2.5),
    )


PROBLEMS = {each.__name__: each for each in (prices, cournot, contest, radio, public_goods, queues, commons)}
