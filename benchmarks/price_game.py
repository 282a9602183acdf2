"""A price game with logit demand: the regret of the learned equilibrium in the true game.

`python -m benchmarks.price_game`. The truth is a closed form that never passes through a basis.
"""

import numpy as np

import gamelearn

FIRMS, RIVALS, SAMPLES, NOISE, PRICES = 40, 3, 800, 0.05, (1.0, 4.0)


class Market:
    """Each firm's customers choose among it, its rivals and buying nothing."""

    def __init__(self, rng: np.random.Generator) -> None:
        others = [np.delete(np.arange(FIRMS), firm) for firm in range(FIRMS)]
        self.rivals = np.array([rng.choice(some, RIVALS, replace=False) for some in others])
        self.quality, self.cost = rng.uniform(2, 3, FIRMS), rng.uniform(0.8, 1.2, FIRMS)
        self.sensitivity = rng.uniform(1, 1.5)

    def profits(self, own: np.ndarray, prices: np.ndarray) -> np.ndarray:
        """Each firm's profit at its price in `own`, while its rivals charge `prices`."""
        appeal, rivals = (np.exp(self.quality - self.sensitivity * p) for p in (own, prices))
        return (own - self.cost) * appeal / (1 + appeal + rivals[..., self.rivals].sum(axis=-1))


def regrets(seed: int) -> np.ndarray:
    """Each firm's true regret at the learned equilibrium, as a share of its profit's sd."""
    rng = np.random.default_rng(seed)
    market, prices = Market(rng), rng.uniform(*PRICES, (SAMPLES, FIRMS))
    profits = market.profits(prices, prices)
    spread = profits.std(axis=0)
    observed = profits + NOISE * spread * rng.standard_normal(profits.shape)
    estimate = gamelearn.learn(gamelearn.from_arrays(prices, observed, bounds=PRICES))
    found = gamelearn.equilibria(estimate)["action"].values[0, 0, :, 0]
    best = market.profits(np.linspace(*PRICES, 3001)[:, None], found).max(axis=0)
    return (best - market.profits(found, found)) / spread


if __name__ == "__main__":
    for seed in range(5):
        shares = regrets(seed)
        print(
            f"market {seed}: regret over sd, largest {shares.max():.2%}, mean {shares.mean():.2%} (target: 1%)"
        )
