"""`learn` with the lasso against four solvers, on one thread each.

    python -m benchmarks.lasso_speed --peers PYTHON

PYTHON is the interpreter of an environment with scikit-learn, celer, skglm and adelie. They are handed explicit
designs for free, and only their solves are timed, on a sample of players.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time, scan_seconds

PENALTY, SAMPLED = 0.3, 8


def time_peers(path):
    """Runs in the peers' environment. Returns each one's seconds for a player, and its distance from our fit."""
    import adelie
    import celer
    import skglm
    import sklearn.linear_model

    def like_sklearn(module):
        return lambda x, y: module.Lasso(alpha=PENALTY / 2, fit_intercept=False).fit(x, y).coef_

    def with_adelie(x, y):
        state = adelie.grpnet(
            x,
            adelie.glm.gaussian(y),
            lmda_path=np.array([PENALTY / 2]),
            intercept=False,
            early_exit=False,
            progress_bar=False,
        )
        return state.betas[-1].toarray().ravel()

    solvers = {
        "scikit-learn": like_sklearn(sklearn.linear_model),
        "celer": like_sklearn(celer),
        "skglm": like_sklearn(skglm),
        "adelie": with_adelie,
    }
    data = np.load(path)
    terms = np.sqrt(2) * np.cos(np.pi * (data["actions"][..., None] + 1) / 2 * np.arange(5))
    terms[..., 0] = 1
    found = {name: [] for name in solvers}
    for player in range(SAMPLED):
        own, payoff = terms[:, player], data["payoffs"][:, player]
        others = np.delete(terms[..., 1:], player, axis=1).reshape(len(own), -1)
        design, basis = (own[:, :, None] * others[:, None]).reshape(len(own), -1), np.linalg.qr(own)[0]
        x, y = np.asfortranarray(design - basis @ (basis.T @ design)), payoff - basis @ (basis.T @ payoff)
        for name, solve in solvers.items():
            with threadpool_limits(1):
                seconds, beta = best_time(solve, x, y, repeats=2)
            found[name].append((seconds, np.abs(payoff - y + x @ beta - data["fitted"][:, player]).max()))
    return {name: [np.mean(rows, axis=0)[0], np.max(rows, axis=0)[1]] for name, rows in found.items()}


def main():
    import gamelearn

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--players", type=int, default=1000)
    parser.add_argument("--samples", type=int, default=600)
    options = parser.parse_args()
    ours = {}
    with tempfile.TemporaryDirectory() as folder:
        for utility in ("smooth", "classic", "sparse"):
            game = gamelearn.generate_game(players=options.players, utility=utility, seed=11)
            samples = gamelearn.query_oracle(game, samples=options.samples)
            path = Path(folder) / f"{utility}.npz"
            with threadpool_limits(1):
                ours[path], estimate = best_time(
                    gamelearn.learn, samples, method="lasso", penalty=PENALTY, order=4
                )
            fitted = gamelearn.predict(estimate, samples)[0]
            np.savez(path, actions=samples.action[0, ..., 0], payoffs=samples.payoff[0], fitted=fitted)
        printed = subprocess.check_output([options.peers, "-m", "benchmarks.lasso_speed", *ours], text=True)
    scan = scan_seconds(options.players, options.samples)
    for (path, own), peers in zip(ours.items(), json.loads(printed.splitlines()[-1]), strict=True):
        print(f"{path.stem}: learn takes {own:.2f} s, or {own / scan:.1f} scans")
        for name, (seconds, distance) in peers.items():
            print(
                f"  {name:13} {seconds * options.players / own:5.0f} times as long; fitted values within {distance:.0e}"
            )


if __name__ == "__main__":
    print(json.dumps([*map(time_peers, sys.argv[1:])])) if sys.argv[-1].endswith(".npz") else main()
