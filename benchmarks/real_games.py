"""The variance that `auto` leaves unexplained in textbook games. `python -m benchmarks.real_games`"""

import numpy as np

import gamelearn
from benchmarks.games import PROBLEMS


def noisy_samples(game, count, rng):
    """Uniform play, with noise of 2% of each payoff's sd."""
    actions = rng.uniform(game.low, game.high, (count, len(game.low)))
    payoffs = game.payoffs(actions)
    payoffs += 0.02 * payoffs.std(axis=0) * rng.standard_normal(payoffs.shape)
    return gamelearn.from_arrays(actions, payoffs, bounds=(game.low, game.high))


def unexplained(game, seed, samples=200):
    """The share of a payoff's variance, at new actions."""
    rng = np.random.default_rng(seed)
    estimate = gamelearn.learn(noisy_samples(game, samples, rng))
    fresh = rng.uniform(game.low, game.high, (2000, len(game.low)))
    errors = gamelearn.predict(estimate, fresh).values - game.payoffs(fresh)
    return np.mean(errors**2 / game.payoffs(fresh).var(axis=0))


if __name__ == "__main__":
    shares = {
        name: np.mean([unexplained(make(seed=seed), seed) for seed in (3, 4, 5)])
        for name, make in PROBLEMS.items()
    }
    print(*(f"{name} {share:.3%}" for name, share in shares.items()), sep=", ")
    print(f"geometric mean {np.exp(np.mean(np.log([*shares.values()]))):.3%}")
