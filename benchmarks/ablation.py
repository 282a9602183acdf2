"""What each step of `auto` buys: a figure with it and without it. `python -m benchmarks.ablation [STEP ...]`"""

import sys
from functools import partial
from unittest.mock import patch

import numpy as np

import gamelearn
from benchmarks.error_control import ACTIONS, NOISES, false_edges
from benchmarks.games import PROBLEMS
from benchmarks.real_games import unexplained
from benchmarks.sample_efficiency import draw

SEED = 77  # no game of this seed played a part in the design


def exact(estimate, neighbors):
    found = estimate["source"].values[0]
    return f"{np.mean([set(a) - {-1} == set(b) for a, b in zip(found, neighbors, strict=True)]):.0%} of players exact"


def recovery(utility, samples):
    drawn, neighbors = draw(utility, samples, SEED)
    return exact(gamelearn.learn(drawn), neighbors)


def ring(payoffs, actions, samples, degree=1, players=40):
    """Each player's neighbours are those before it."""
    rng = np.random.default_rng(SEED)
    x = actions(rng, (samples, players))
    y = payoffs(rng, x, *(np.roll(x, step + 1, axis=1) for step in range(degree)))
    return exact(
        gamelearn.learn(gamelearn.from_arrays(x, y)),
        (np.arange(players)[:, None] - 1 - np.arange(degree)) % players,
    )


def nulls(actions, noise):
    return f"{false_edges(actions, noise, 400, 60, SEED)} false edges"


def series(shape):
    games = np.random.default_rng(SEED).standard_normal((3, 2, 150, 16))
    found = [gamelearn.learn(gamelearn.from_arrays(*map(shape, each))) for each in games]
    return f"{sum(int((each['status'] == 'fitted').sum()) for each in found)} of 48 unrelated players fitted"


def textbook(name):
    return f"{unexplained(PROBLEMS[name](seed=SEED), SEED):.3%} unexplained"


def joined():
    """Three neighbours that act mostly in pairs, as turbines in a row do."""

    def payoffs(rng, x, a, b, c):
        return a + b / 2 + a * b + a * c + b * c + 0.05 * rng.standard_normal(x.shape)

    return ring(payoffs, UNIFORM, 70, 3, 120)


def walks(rng, shape):
    return rng.standard_normal(shape).cumsum(axis=0)


def duplicated():
    """Each source has a twin with the same actions."""
    rng = np.random.default_rng(SEED)
    x = np.tile(rng.random((150, 20)), 2)
    y = np.roll(x, 1, axis=1) + 0.1 * rng.standard_normal(x.shape)
    found = gamelearn.edges(gamelearn.learn(gamelearn.from_arrays(x, y)))
    return (
        f"{np.sum((found.target.astype(int) - 1) % 40 == found.source.astype(int))} of 40 true sources listed"
    )


def groups():
    """Each of 200 players is slowed by the 24 others of its group."""
    rng, same = np.random.default_rng(SEED), np.equal.outer(np.arange(200) % 8, np.arange(200) % 8)
    x = rng.random((170, 200))
    y = np.log1p(x) / (x @ same)
    y += 0.01 * y.std() * rng.standard_normal(y.shape)
    y[:, 16:] = np.nan
    return f"{len(gamelearn.edges(gamelearn.learn(gamelearn.from_arrays(x, y))))} of 384 edges"


def breakdowns():
    """Each player loses 20 in 2.5% of the samples."""
    rng = np.random.default_rng(SEED)
    x = rng.random((250, 20))
    y = x * np.roll(x, 1, axis=1) + 0.1 * rng.standard_normal(x.shape) - 20 * (rng.random(x.shape) < 0.025)
    fitted = gamelearn.predict(gamelearn.learn(gamelearn.from_arrays(x, y)), x)
    return f"mean payoff {fitted.mean():.2f}, of {y.mean():.2f}"


def misrecorded():
    """Prices are set by the week, and recorded with small errors. The true slope is -1."""
    rng, week = np.random.default_rng(SEED), np.arange(4000) // 50
    x, shocks = rng.standard_normal((2, 80, 8))[:, week]
    recorded, noise = x + 0.3 * rng.standard_normal(x.shape), 0.5 * rng.standard_normal(x.shape)
    samples = gamelearn.from_arrays(recorded, shocks / 2 + noise - x)
    estimate = gamelearn.learn(samples.assign(cluster=(("replicate", "sample"), week[None])))
    return f"own slope {estimate['own_slope'].mean():.2f}"


def related(rng, shape):
    return rng.standard_normal((shape[0], 1)) + 0.7 * rng.standard_normal(shape)


def noisy(noise, size):
    return lambda rng, x, other: other + size * NOISES[noise](rng, x)


def nothing(value):
    return lambda *_, **__: value


UNIFORM, TIME = ACTIONS["uniform"], np.arange(150)[:, None]
STEPS = {  # what is replaced, by what, and the measure
    "message passing": ("auto.amp.start", nothing({}), partial(recovery, "sparse", 110)),
    "learned slab": ("auto.pooling.FEW_EDGES", 10**9, partial(recovery, "economic", 80)),
    "family": ("auto.pooling._gain", nothing(1), partial(recovery, "sparse", 110)),
    "lenience": ("auto.stepwise.LENIENCE", 0, joined),
    "partners": ("auto.proposals.partners", nothing([]), joined),
    "aggregates": ("auto.gauss_newton.begin", nothing(False), partial(textbook, "commons")),
    "exact start": ("auto.gauss_newton.SIGNALS", (0.1, 0.5, 0.1), partial(ring, lambda _, x, *others: sum(others) - x**2 / 20, walks, 25, 3, 20)),
    "back to edges": ("auto.search.TANGLED", 0, partial(textbook, "queues")),
    "many weak members": ("auto.features.Features.are_many", nothing(False), groups),
    "rare events": ("auto.pooling._event_size", nothing(0.0), breakdowns),
    "attenuation": ("auto.shocks._hausman", nothing(False), misrecorded),
    "winsorising": ("auto.noise.WINSOR", 1e9, partial(ring, noisy("outliers", 0.5), UNIFORM, 200)),
    "uneven variance": ("auto.noise._variance_profile", nothing(1), partial(ring, noisy("growing", 0.8), UNIFORM, 200)),
    "sandwich": ("auto.sandwich._surplus", lambda _, terms, costs: np.full(len(terms), 1e3), partial(nulls, "lognormal", "growing")),
    "stand-ins": ("auto.sandwich._stand_ins", nothing([]), partial(ring, lambda rng, x: np.sin(2 * x) + 0.3 * rng.standard_normal(x.shape), related, 4000, 0, 8)),
    "collinear sources": ("auto.collinear.COLLINEAR", 2, duplicated),
    "shocks": ("dependence.is_series", nothing(False), partial(series, lambda z: z.cumsum(axis=0))),
    "serial effect": ("auto.shocks._serial_effect", nothing(1.0), partial(series, lambda z: z.cumsum(axis=0).cumsum(axis=0))),
    "seasons": ("patterns.SEASONS", 0, partial(series, lambda z: z / 2 + np.sin(TIME * np.pi / 6))),
    "breaks": ("patterns.BREAKS", 0, partial(series, lambda z: z + 3 * (TIME > 80))),
}  # fmt: skip

if __name__ == "__main__":
    for step in sys.argv[1:] or STEPS:
        target, replacement, measure = STEPS[step]
        whole = measure()
        with patch(f"gamelearn.estimate.{target}", replacement):
            print(f"{step}: {whole}; without it, {measure()}", flush=True)
