"""False edges, exact graphs, interval coverage and confidence of `auto`. `python -m benchmarks.error_control`"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

import gamelearn
from benchmarks.shapes import SHAPES, unseen_game
from gamelearn.model.game import Game

FAMILIES = ("smooth", "classic", "sparse")
HARD = ((85, 0.3), (100, 0.3), (200, 1.0), (300, 1.0))  # samples and sigma
ACTIONS = {
    "uniform": lambda rng, shape: rng.uniform(-1, 1, shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "three values": lambda rng, shape: rng.choice([0.0, 1.0, 2.0], shape),
    "rarely on": lambda rng, shape: (rng.random(shape) < 0.05) * 1.0,
    "correlated": lambda rng, shape: ndtr(
        rng.normal(0, 0.7**0.5, (shape[0], 1)) + rng.normal(0, 0.3**0.5, shape)
    ),
}
NOISES = {  # of the own action x, scaled to about [-1, 1]
    "gaussian": lambda rng, x: rng.standard_normal(x.shape),
    "heavy tails": lambda rng, x: rng.standard_t(2, x.shape),
    "skewed": lambda rng, x: rng.lognormal(0, 1.2, x.shape),
    "growing": lambda rng, x: rng.standard_normal(x.shape) * np.exp(1.5 * x),
    "outliers": lambda rng, x: rng.standard_normal(x.shape) * np.where(rng.random(x.shape) < 0.03, 50, 1),
    "kink, no noise": lambda rng, x: np.abs(x - 0.2),
    "step, no noise": lambda rng, x: (x > 0.2) * 1.0,
}


def false_edges(actions, noise, samples, players, seed):
    """The edges found in a game that has none."""
    rng = np.random.default_rng(seed)
    x = ACTIONS[actions](rng, (samples, players))
    payoffs = NOISES[noise](rng, np.clip((x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9) / 3**0.5, -1.5, 1.5))
    return len(gamelearn.edges(gamelearn.learn(gamelearn.from_arrays(x, payoffs))))


def mean_slopes(game, samples):
    """(source, target): the true payoffs' mean derivatives over the samples, in the first decision."""
    actions, payoffs = samples["action"].values[0], Game.from_dataset(game).payoffs
    steps = 1e-6 * np.eye(actions.shape[1])[..., None] * np.eye(actions.shape[2])[0]
    return np.array(
        [(payoffs(actions + step) - payoffs(actions - step)).mean(axis=0) / 2e-6 for step in steps]
    )


def compared(games, in_degree=5, decisions=1, **oracle):
    """Found and true edges side by side, over games of 100 players of each family in turn."""
    frames = []
    for seed in range(200, 200 + games):
        game = gamelearn.generate_game(
            utility=FAMILIES[seed % 3], in_degree=in_degree, decisions=decisions, seed=seed
        )
        samples = gamelearn.query_oracle(game, seed=seed, **oracle)
        estimate = gamelearn.learn(samples)
        found = gamelearn.edges(estimate.isel(decision=[0]))
        if seed < 203:  # the finite differences are slow
            slopes, names = mean_slopes(game, samples), pd.Index(game["player"].values)
            true = slopes[names.get_indexer(found.source), names.get_indexer(found.target)]
            found["covered"] = 1.0 * ((found.slope_low <= true) & (true <= found.slope_high))
            low, high = (estimate[f"own_slope_{end}"].values[0, :, 0] for end in ("low", "high"))
            found["own_covered"] = np.mean((low <= slopes.diagonal()) & (slopes.diagonal() <= high))
        true = gamelearn.edges(game)[["source", "target", "strength"]].rename(columns={"strength": "true"})
        frames.append(found.merge(true, how="outer").assign(game=seed))
    return pd.concat(frames)


def describe(label, edges):
    false, missed, both = edges.true.isna(), edges.strength.isna(), edges.dropna(subset=["true", "strength"])
    games = edges.game.nunique()
    print(
        f"{label}: {games - edges.game[false | missed].nunique()} of {games} graphs exact, "
        f"{false.sum() / games:.2f} false edges per 100 players, recall {len(both) / (~false).sum():.1%}, "
        f"90% intervals cover {both.true.between(both.strength_low, both.strength_high).mean():.1%} of strengths, "
        f"{both.covered.mean():.1%} of slopes and {both.own_covered.mean():.1%} of own slopes",
        flush=True,
    )


def judged(utility, seed, samples, sigma):
    drawn, neighbors = unseen_game(utility, samples, seed, sigma=sigma)
    found = gamelearn.edges(gamelearn.learn(drawn))
    return found.assign(
        real=(neighbors[found.target.astype(int)] == found.source.astype(int).values[:, None]).any(axis=1)
    )


def main():
    print("False edges per 100 players in games with no edges (100 players, at 100 and at 400 samples)")
    rates = {
        actions: {
            noise: np.mean([false_edges(actions, noise, n, 100, seed=n) for n in (100, 400)])
            for noise in NOISES
        }
        for actions in ACTIONS
    }
    print(pd.DataFrame(rates).to_string(), flush=True)
    describe("400 samples", compared(30, samples=400))
    describe("4,000 samples", compared(9, samples=4000))
    describe("correlated at 0.7", compared(6, in_degree=4, samples=600, design="correlated"))
    describe("2 decisions, 600 samples", compared(3, decisions=2, samples=600))
    hard = pd.concat(
        [judged(utility, seed, *case) for utility in SHAPES for seed, case in enumerate(HARD, 300)]
    )
    bins = hard.groupby(pd.cut(hard.confidence, [0, 0.99, 0.999, 1]), observed=True)
    print("Confidence where samples are too few, in families that played no part in scaling it")
    print(bins.agg(edges=("real", "size"), claimed=("confidence", "mean"), real=("real", "mean")).to_string())


if __name__ == "__main__":
    main()
