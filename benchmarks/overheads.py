"""What the pipeline costs beside the work itself: a run with nothing to do, and a sweep of 200 small fits.

python -m benchmarks.overheads
"""

import tempfile
from itertools import product
from pathlib import Path

import gamelearn
from benchmarks.timing import best_time, command, job_seconds, workspace

PLAYERS, SAMPLES, REPLICATES = [20, 40], [100, 150, 200, 300, 400], 20


def plain_loop(method):
    for players, replicate in product(PLAYERS, range(REPLICATES)):
        game = gamelearn.generate_game(players=players, in_degree=3, replicate=replicate)
        for count in SAMPLES:
            gamelearn.score(gamelearn.learn(gamelearn.query_oracle(game, samples=count), method=method), game)


def main(scratch):
    (scratch / "Snakefile").write_text("rule all:\n    input: 'Snakefile'\n")
    small = workspace(scratch / "small", demo={"game": {"players": 30, "in_degree": 3}})
    command(small, "snakemake")
    empty, idle = (
        best_time(command, folder, "snakemake", "-c2", repeats=7)[0] for folder in (scratch, small)
    )
    print(f"nothing to do: {idle:.2f} s, {idle / empty:.2f} times an empty Snakefile (target 1.5)")
    helping, bare = (
        best_time(command, scratch, *call)[0] for call in (["gamelearn", "--help"], ["python", "-c", ""])
    )
    print(f"gamelearn --help: {helping:.3f} s, {helping / bare:.1f} times starting Python")

    for method in ("lasso", "auto"):
        sweep = {"game.players": PLAYERS, "oracle.samples": SAMPLES}
        settings = {
            "game": {"in_degree": 3},
            "estimator": {"method": method},
            "replicates": REPLICATES,
            "sweep": sweep,
        }
        folder = workspace(scratch / method, sweep=settings)
        loop, swept = (
            best_time(plain_loop, method, repeats=1)[0],
            best_time(command, folder, "snakemake", repeats=1)[0],
        )
        again = best_time(command, folder, "snakemake")[0]
        print(
            f"200 {method} fits: {swept:.1f} s, {swept / (2 * loop + 10 * again):.2f} of twice the loop ({loop:.1f} s) plus"
        )
        print(
            f"  10 idle runs ({again:.2f} s each, {again / empty:.2f} times an empty Snakefile). {job_seconds(folder)}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
