"""Each feature through Python and through Snakemake, and each command, on a small and a larger input.

python -m benchmarks.interfaces
"""

import tempfile

import numpy as np

import gamelearn
from benchmarks.timing import best_time, command, job_seconds, scan_seconds, workspace
from gamelearn.analysis.certificate import certify


def features(folder, players, count):
    settings = {"players": players, "in_degree": 4, "utility": "classic", "graph": "small_world"}
    scan, rng = scan_seconds(players, count, threads=2), np.random.default_rng(0)
    print(f"{players} players, {count} samples; a two-thread scan takes {scan:.3g} s")

    def timed(name, work, *arguments, **options):
        seconds, result = best_time(work, *arguments, repeats=2 if players < 100 else 1, **options)
        print(f"  {name:28}{seconds:8.2f} s{seconds / scan:10.1f} scans", flush=True)
        return result

    game = timed("generate", gamelearn.generate_game, **settings)
    samples = timed("sample", gamelearn.query_oracle, game, samples=count)
    timed("sample, two-point noise", gamelearn.query_oracle, game, samples=count, noise="two_point")
    table = samples[["action", "payoff"]].squeeze(drop=True).to_dataframe().reset_index()
    table.to_csv(f"{folder}/plays.csv", index=False)
    timed("import", gamelearn.read_table, f"{folder}/plays.csv")
    lasso = timed("lasso", gamelearn.learn, samples, method="lasso")
    estimate = timed("auto", gamelearn.learn, samples)
    timed("auto, 3% missing", gamelearn.learn, gamelearn.read_table(table[rng.random(len(table)) > 0.03]))
    table["site"] = (table["sample"] % 12).map("site {}".format)
    timed("auto, 12 control levels", gamelearn.learn, gamelearn.read_table(table, controls=["site"]))
    two = gamelearn.query_oracle(gamelearn.generate_game(**settings, decisions=2), samples=count)
    timed("lasso, 2 decisions", gamelearn.learn, two, method="lasso")
    timed("auto, 2 decisions", gamelearn.learn, two)
    timed("predict", gamelearn.predict, estimate, samples)
    timed("score", gamelearn.score, estimate, game)
    timed("certificate", certify, game, samples, lasso, 0.3)
    timed("equilibria", gamelearn.equilibria, estimate)
    timed("team optimum", gamelearn.team_optimum, estimate)
    workspace(folder, demo={"game": settings, "oracle": {"samples": count}})
    print(
        f"  snakemake: {best_time(command, folder, 'snakemake', repeats=1)[0]:.1f} s ({job_seconds(folder)})"
    )
    for call in (
        "log",
        "show results/demo/estimate.zarr",
        "diff demo current",
        "restore demo current",
        "verify",
        "gc",
    ):
        timed(f"gamelearn {call.split()[0]}", command, folder, "gamelearn", *call.split())


if __name__ == "__main__":
    for size in ((35, 450), (1500, 700)):
        with tempfile.TemporaryDirectory() as scratch:
            features(scratch, *size)
