"""Price games: the regret of the learned equilibrium in the true game.

`python -m benchmarks.price_game` has logit demand, in a closed form that never passes through a basis.
`uv run --with pyblp python -m benchmarks.price_game owners` has firms of 1 to 6 products, and PyBLP as the truth.
"""

import sys

import numpy as np
from scipy.optimize import minimize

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


def owners_regrets(seed: int, noise: float) -> tuple[np.ndarray, bool]:
    """Each firm's true regret as a share of its profit, and whether the equilibrium was supported."""
    import pyblp

    pyblp.options.verbose = False
    rng, firm = np.random.default_rng(seed), np.repeat(np.arange(6), np.arange(1, 7))
    costs, agents = rng.uniform(0.8, 1.4, len(firm)), pyblp.Integration("product", 7)
    formulas = pyblp.Formulation("1 + prices + x"), pyblp.Formulation("0 + prices + x")
    products = {"market_ids": 0 * firm, "firm_ids": firm, "x": rng.random(len(firm))}
    market = pyblp.Simulation(
        formulas,
        products,
        [1, -2, 2],
        np.diag([0.3, 1]),
        integration=agents,
        xi=rng.normal(0, 0.3, len(firm)),
    ).replace_endogenous(costs)

    def profits(prices: np.ndarray) -> np.ndarray:
        return (prices - costs) * market.compute_shares(prices).ravel()

    bertrand = market.product_data.prices.ravel()
    low = bertrand * rng.uniform(0.75, 0.92, len(firm))  # so that the samples are not centred on the answer
    prices = rng.uniform(low, low + 0.33 * bertrand, (300, len(firm)))
    observed = np.array([profits(row) for row in prices])
    observed += noise * observed.std(axis=0) * rng.standard_normal(observed.shape)
    samples, owners = (
        gamelearn.from_arrays(prices, observed),
        {f"firm {k}": np.flatnonzero(firm == k) for k in range(6)},
    )
    found = gamelearn.decide(gamelearn.learn(samples), owners=owners).isel(replicate=0, equilibrium=0)
    settled = found["action"].values[:, 0]

    def loss(own: np.ndarray, owned: np.ndarray) -> float:
        moved = settled.copy()
        moved[owned] = own
        return -profits(moved)[owned].sum() / profits(settled)[owned].sum()

    best = [minimize(loss, settled[owned], (owned,)).fun for owned in owners.values()]
    return -np.array(best) - 1, found["supported"].item()


if __name__ == "__main__":
    for seed in range(5):
        if sys.argv[1:] == ["owners"]:
            for noise in (0, 0.02):
                shares, supported = owners_regrets(seed, noise)
                print(
                    f"market {seed}, noise {noise:.0%}: largest regret {shares.max():.3%} of profit, {supported = }"
                )
        else:
            shares = regrets(seed)
            print(f"market {seed}: regret over sd, largest {shares.max():.2%}, mean {shares.mean():.2%}")
