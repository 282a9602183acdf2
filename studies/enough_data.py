"""Check what `learning_curve` tells a user who has no truth, on games where the truth is known.

python studies/enough_data.py [image folder]
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from drawing import curves, label, panels, save
from intervals import mean_interval

import gamelearn
from gamelearn.analysis.detectable import CHANCE, detectable

METHODS, UTILITIES = ("lasso", "auto"), ("smooth", "classic", "sparse")
CONDITIONS = ({"samples": 400, "sigma": 0.3}, {"samples": 800, "sigma": 1.0})
MULTIPLES = (0.5, 0.75, 1.0, 1.5)
GAMES = 4


def planted(game: xr.Dataset, method: str, oracle: dict) -> list[float]:
    """Remove one edge of every other player, read `detectable`, and put the edge back at multiples of it."""
    chosen = slice(None, None, 2)

    def fit(strength: np.ndarray | float) -> tuple[xr.Dataset, xr.Dataset]:
        factor = np.ones(game["source"].shape)
        factor[0, chosen, 0] = strength / game["strength"].values[0, chosen, 0]
        samples = gamelearn.query_oracle(
            game.assign(coefficient=game["coefficient"] * factor[..., None]), **oracle
        )
        return samples, gamelearn.learn(samples, method=method)

    stated, source = detectable(*fit(0))[chosen], game["source"].values[0, chosen, :1]
    found = (
        fit(multiple * np.nan_to_num(stated))[1]["source"].values[0, chosen] == source
        for multiple in MULTIPLES
    )
    return [hits.any(axis=1)[np.isfinite(stated)].mean() for hits in found]


def planted_edges() -> pd.DataFrame:
    rows = []
    for method, utility, replicate, oracle in product(METHODS, UTILITIES, range(GAMES), CONDITIONS):
        game = gamelearn.generate_game(players=60, in_degree=4, utility=utility, replicate=replicate)
        shares = zip(MULTIPLES, planted(game, method, oracle), strict=True)
        rows += [(method, utility, replicate, multiple, share) for multiple, share in shares]
    return pd.DataFrame(rows, columns=["method", "utility", "replicate", "multiple", "found"])


def verdicts() -> pd.DataFrame:
    rows = []
    for method, utility, count in product(METHODS, UTILITIES, (40, 60, 90, 135, 200, 300, 450)):
        for replicate in range(2):
            game = gamelearn.generate_game(players=30, in_degree=4, utility=utility, replicate=replicate)
            samples = gamelearn.query_oracle(game, samples=count)
            estimate = gamelearn.learn(samples, method=method)
            verdict = gamelearn.learning_curve(samples, estimate)["verdict"].item()
            rows.append({"method": method, "verdict": verdict, **gamelearn.score(estimate, game).iloc[0]})
    return pd.DataFrame(rows)


def main(images: str = "docs/images") -> None:
    found = planted_edges()
    figure, axes = panels(1, 2)
    for one, (method, shares) in zip(axes, found.groupby("method", sort=False), strict=True):
        curves(one, shares, "multiple", "found", "utility", share=True)
        one.set_xscale("linear")
        one.plot(1, CHANCE, "k+", markersize=12, label="claim")
        one.legend(loc="lower right")
        label(
            one,
            str(method),
            "planted strength / detectable",
            "planted edges found",
            share=True,
            ticks=MULTIPLES,
        )
    save(figure, Path(images) / "guarantees-planted.png")
    stated = found[found["multiple"] == 1].pivot_table("found", ["method", "utility"], "replicate")
    print(
        pd.DataFrame(
            mean_interval(stated.to_numpy()).T.clip(0, 1), stated.index, ["found", "low", "high"]
        ).round(2)
    )
    print(
        verdicts()
        .groupby(["method", "verdict"])[["recall", "precision"]]
        .agg(["size", "mean", "min"])
        .round(3)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
