"""The default estimator on samples that are not independent: `python -m benchmarks.observed_data [FOLDER]`.

Without FOLDER the samples are made up. It holds `orange_juice/samples.csv.gz` and `cigarette_tax/samples.csv.gz`;
docs/own-data.md gives their sources.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter
from scipy.special import ndtri

import gamelearn

SEEDS = range(5)
JUICE = {
    "payoff": "units",
    "log": ["action", "payoff"],
    "controls": ["store", "deal", "feat"],
    "categorical": "store",
    "cluster": "week",
}


def pairs(estimate: xr.Dataset) -> set[tuple[str, str]]:
    edges = gamelearn.edges(estimate)
    return set(zip(edges["source"], edges["target"], strict=True))


def series(seed: int, memory: float, neighbors: int) -> tuple[xr.Dataset, set[tuple[str, str]]]:
    """60 players and 200 steps. Actions and noise are AR(1); an edge is 1 to 2 times as strong as the noise."""
    rng = np.random.default_rng(seed)
    x, noise = lfilter([1], [1, -memory], rng.standard_normal((2, 200, 60)), axis=1)
    x, payoffs = (x - x.mean(axis=0)) / x.std(axis=0), noise / noise.std(axis=0) / 2
    shapes, truth = (
        [lambda a, b: b, np.multiply, lambda a, b: (a - b) ** 2, lambda a, b: np.tanh(2 * b)],
        set(),
    )
    for target in range(60):
        for source in rng.choice(np.delete(np.arange(60), target), neighbors, replace=False):
            effect = shapes[rng.integers(len(shapes))](x[:, target], x[:, source])
            payoffs[:, target] += rng.choice([-1, 1]) * rng.uniform(0.5, 1) * effect / effect.std()
            truth.add((str(source), str(target)))
    return gamelearn.from_arrays(x, payoffs), truth


def made_up() -> None:
    walks = [len(pairs(gamelearn.learn(series(seed, 1.0, 0)[0]))) for seed in SEEDS]
    print(f"unrelated random walks: false edges {walks}")
    pasted = [np.tile(np.random.default_rng(seed).random((2, 60, 60)), (1, 5, 1)) for seed in SEEDS]
    print(
        f"pasted 5 times: false edges {[len(pairs(gamelearn.learn(gamelearn.from_arrays(*x)))) for x in pasted]}"
    )
    for memory in (0.9, 1.0):
        runs = [
            (pairs(gamelearn.learn(samples)), truth)
            for samples, truth in (series(s, memory, 2) for s in SEEDS)
        ]
        found, false = [len(a & b) for a, b in runs], [len(a - b) for a, b in runs]
        print(f"120 edges planted at autocorrelation {memory}: found {found}, false {false}")
    for players in (12, 1000):
        game = gamelearn.generate_game(players=players, in_degree=3)
        samples = gamelearn.query_oracle(game, samples=600)
        table = (
            samples[["action", "payoff"]].squeeze(drop=True).to_dataframe().sample(frac=0.97, random_state=0)
        )
        whole, gapped = pairs(gamelearn.learn(samples)), pairs(gamelearn.learn(gamelearn.read_table(table)))
        print(f"3% of rows missing, {players} players: {len(whole ^ gapped)} of {len(whole)} edges differ")


def held_out(samples: xr.Dataset, folds: np.ndarray) -> str:
    """Mean squared errors in each fold from the others: ours, and that of least squares on all prices."""
    errors, payoffs = np.zeros(2), samples["payoff"].values[0]
    for held in folds == np.unique(folds)[:, None]:
        predicted = gamelearn.predict(gamelearn.learn(samples.isel(sample=~held)), samples.isel(sample=held))
        errors[0] += np.sum((predicted.values[0] - payoffs[held]) ** 2)
        for player, payoff in enumerate(payoffs.T):
            columns = regressors(samples, player)
            errors[1] += np.sum(
                (columns[held] @ np.linalg.lstsq(columns[~held], payoff[~held])[0] - payoff[held]) ** 2
            )
    return "{:.3f}, against {:.3f} by least squares".format(*errors / payoffs.size)


def regressors(samples: xr.Dataset, player: int) -> np.ndarray:
    own = samples["player_control"].values[0, :, player]
    return np.column_stack([samples["action"].values[0, ..., 0], own, samples["control"].values[0]])


def cross_effects(samples: xr.Dataset) -> set[tuple[str, str]]:
    """Those of least squares with clustered errors, at 0.1 false edges a graph."""
    names, found = samples["player"].values, set()
    for player, payoff in enumerate(samples["payoff"].values[0].T):
        columns = regressors(samples, player)
        inverse = np.linalg.pinv(columns)
        slopes = inverse @ payoff
        pieces = (
            pd.DataFrame((inverse * (payoff - columns @ slopes)).T)
            .groupby(samples["cluster"].values[0])
            .sum()
        )
        z = (slopes / np.linalg.norm(pieces, axis=0))[: len(names)]
        found |= {
            (name, names[player]) for name in names[abs(z) > -ndtri(0.05 / 110)] if name != names[player]
        }
    return found


def orange_juice(path: Path) -> None:
    table = pd.read_csv(path)
    samples = gamelearn.read_table(table, **JUICE)
    week = samples["cluster"].values[0]
    print("orange juice, interleaved weeks:", held_out(samples, week % 4))
    print("  blocks of weeks:", held_out(samples, week * 4 // (week.max() + 1)))

    estimate = gamelearn.learn(samples)
    edges, theirs = pairs(estimate), cross_effects(samples)
    print(
        f"  {len(edges & theirs)} of its {len(theirs)} cross effects; own slopes up to {estimate['own_slope'].max():.2f}"
    )
    product = pd.Series([source for source, _ in sorted(edges)]).mode()[0]
    rows, rng = table["player"] == product, np.random.default_rng(0)
    weeks = table["week"].unique()
    prices = table[rows].pivot(index="week", columns="store", values="action").ffill().bfill()
    prices = prices.set_axis(rng.permutation(weeks)).stack()
    table.loc[rows, "action"] = prices[
        list(zip(table["week"][rows], table["store"][rows], strict=True))
    ].to_numpy()
    shuffled = pairs(gamelearn.learn(gamelearn.read_table(table, **JUICE)))
    before, after = (sum(source == product for source, _ in graph) for graph in (edges, shuffled))
    print(
        f"orange juice: {len(edges)} edges; {before} from {product}, and {after} once its weeks are shuffled"
    )


def cigarette_tax(path: Path) -> None:
    estimate = gamelearn.learn(gamelearn.read_table(path))
    unknown = int((estimate["status"] == "cannot tell").sum())
    print(
        f"cigarette tax: {len(pairs(estimate))} edges; cannot tell for {unknown} players",
        *estimate.attrs["notes"],
        sep="\n  ",
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        orange_juice(Path(sys.argv[1], "orange_juice/samples.csv.gz"))
        cigarette_tax(Path(sys.argv[1], "cigarette_tax/samples.csv.gz"))
    else:
        made_up()
