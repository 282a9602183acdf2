"""Each feature through Python and through Snakemake, and each command: small and large, sparse and dense.

python -m benchmarks.interfaces [small] [dense] [large]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import gamelearn
from benchmarks.games import PROBLEMS
from benchmarks.timing import best_time, command, job_seconds, workspace

# Players, samples, in-degree, and the textbook game that is searched, with its players.
SIZES = {
    "small": (35, 450, 4, "prices", 10),
    "dense": (35, 450, 20, "cournot", 30),
    "large": (1500, 700, 4, "prices", 100),
}
COMMANDS = (
    "log",
    "show results/demo/estimate.zarr",
    "diff demo current",
    "restore demo current",
    "verify",
    "gc",
)


def timed(name, work, *arguments, **options):
    """What is quick is timed twice, since the first call loads its kernels."""
    seconds, result = best_time(work, *arguments, repeats=1, **options)
    if seconds < 1:
        seconds, result = best_time(work, *arguments, repeats=1, **options)
    print(f"  {name:28}{seconds:8.2f} s", flush=True)
    return result


def learning(folder, settings, count):
    game = timed("generate", gamelearn.generate_game, **settings)
    samples = timed("sample", gamelearn.query_oracle, game, samples=count)
    timed("sample, two-point noise", gamelearn.query_oracle, game, samples=count, noise="two_point")
    table = samples[["action", "payoff"]].squeeze(drop=True).to_dataframe().reset_index()
    table.to_csv(f"{folder}/plays.csv", index=False)
    timed("import", gamelearn.read_table, f"{folder}/plays.csv")
    lasso = timed("lasso", gamelearn.learn, samples, method="lasso")
    estimate = timed("auto", gamelearn.learn, samples)
    kept = np.random.default_rng(0).random(len(table)) > 0.03
    timed("auto, 3% missing", gamelearn.learn, gamelearn.read_table(table[kept]))
    table["site"] = (table["sample"] % 12).map("site {}".format)
    timed("auto, 12 control levels", gamelearn.learn, gamelearn.read_table(table, controls=["site"]))
    two = gamelearn.query_oracle(gamelearn.generate_game(**settings, decisions=2), samples=count)
    timed("lasso, 2 decisions", gamelearn.learn, two, method="lasso")
    timed("auto, 2 decisions", gamelearn.learn, two)
    timed("predict", gamelearn.predict, estimate, samples)
    timed("score", gamelearn.score, estimate, game)
    timed("certificate", gamelearn.certify, game, samples, lasso, 0.3)
    timed("equilibria", gamelearn.equilibria, estimate)
    timed("team optimum", gamelearn.team_optimum, estimate)
    timed("decide", gamelearn.decide, estimate, samples)


def searching(folder, name, players):
    game = PROBLEMS[name](players)
    bounds = list(zip(game.low.tolist(), game.high.tolist(), strict=True))
    source = f"import sys\nsys.path.append({str(Path(__file__).parent)!r})\nfrom games import {name}\n"
    Path(folder, "sim.py").write_text(
        f"{source}game = {name}({players})\npayoffs = lambda x: game.payoffs(x[..., 0])"
    )
    simulator = {"players": players, "bounds": bounds, "samples": 300, "seek": "equilibrium"}
    solve = partial(gamelearn.solve, lambda x: game.payoffs(x[..., 0]), **simulator)
    timed(f"solve, {players} players", solve)
    actions = np.random.default_rng(0).uniform(game.low, game.high, (100, players))
    timed("suggest", gamelearn.suggest, gamelearn.from_arrays(actions, game.payoffs(actions)))
    pipeline(folder, search={"simulator": {"function": "sim.py:payoffs", **simulator}})


def pipeline(folder, **experiments):
    seconds = best_time(command, workspace(folder, **experiments), "snakemake", repeats=1)[0]
    print(
        f"  {'snakemake, ' + next(iter(experiments)):28}{seconds:8.2f} s: {job_seconds(folder)}", flush=True
    )


def main(size):
    players, count, degree, *searched = SIZES[size]
    settings = {"players": players, "in_degree": degree, "utility": "classic", "graph": "small_world"}
    print(f"{size}: {players} players, in-degree {degree}, {count} samples")
    with tempfile.TemporaryDirectory() as folder:
        learning(folder, settings, count)
        pipeline(folder, demo={"game": settings, "oracle": {"samples": count}})
        for call in map(str.split, COMMANDS):
            timed(f"gamelearn {call[0]}", command, folder, "gamelearn", *call)
    with tempfile.TemporaryDirectory() as folder:
        searching(folder, *searched)


if __name__ == "__main__":
    for size in sys.argv[1:] or SIZES:
        main(size)
