"""Games with utility shapes that `auto` was not designed on, evaluated without a basis."""

import numpy as np

import gamelearn


def _landscape(rng):
    """A draw from a Gaussian process: no two edges are alike."""
    waves, phases = rng.normal(0, 1.8, (12, 2)), rng.uniform(0, 2 * np.pi, 12)
    return lambda x, y: sum(np.cos(a * x + b * y + c) for (a, b), c in zip(waves, phases, strict=True))


def _economic(rng):
    k = rng.uniform(1, 3)
    shapes = [
        lambda x, y: (x + 1.5) / (1 + np.exp(k * (x - y))),  # logit demand
        lambda x, y: (x + 1.05) ** 0.4 * (y + 1.05) ** (k / 4),  # Cobb-Douglas
        lambda x, y: (x + 1) * np.maximum(k / 2 - x - y, 0),  # Cournot with a price floor
        lambda x, y: np.abs(x - y + k - 2),  # Hotelling
        lambda x, y: 1 / (1 + np.exp(-3 * k * y)),  # a threshold
        lambda x, y: np.exp(k * x * y / 2),
    ]
    return shapes[rng.integers(len(shapes))]


SHAPES = {"landscape": _landscape, "economic": _economic}


def unseen_game(utility, samples, seed, players=100, in_degree=5, sigma=0.3):
    """Samples and each player's neighbours. Strengths and noise are those of the generated games."""
    rng, grid = np.random.default_rng(seed), np.linspace(-0.99, 0.99, 100)
    actions = np.random.default_rng([seed, 1]).uniform(-1, 1, (samples, players))
    payoffs = np.random.default_rng([seed, 2]).standard_normal((samples, players))
    neighbors = np.array([rng.choice(np.delete(range(players), i), in_degree, False) for i in range(players)])
    for i, sources in enumerate(neighbors):
        strengths = rng.uniform(0.5, 1, in_degree) * rng.choice([-1, 1], in_degree)
        payoffs[:, i] *= sigma * np.linalg.norm(strengths)
        for j, strength in zip(sources, strengths, strict=True):
            shape = SHAPES[utility](rng)
            spread = np.sqrt(np.mean(np.var(shape(*np.meshgrid(grid, grid, indexing="ij")), axis=1)))
            payoffs[:, i] += strength / spread * shape(actions[:, i], actions[:, j])
    return gamelearn.from_arrays(actions, payoffs, bounds=(-1, 1)), neighbors
