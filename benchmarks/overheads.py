"""What the pipeline costs beside the work itself: the shipped config, a run with nothing to do, and 200 small fits.

python -m benchmarks.overheads [shipped] [idle] [sweep]
"""

import os
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path
from unittest.mock import patch

import gamelearn
from benchmarks.timing import best_time, command, job_seconds, workspace

PLAYERS, SAMPLES, REPLICATES = [20, 40], [100, 150, 200, 300, 400], 20


def plain_loop(method):
    for players, replicate in product(PLAYERS, range(REPLICATES)):
        game = gamelearn.generate_game(players=players, in_degree=3, replicate=replicate)
        for count in SAMPLES:
            gamelearn.score(gamelearn.learn(gamelearn.query_oracle(game, samples=count), method=method), game)


def shipped(scratch):
    """What `make run` runs: first with no kernel compiled, and then again."""
    clone = Path(__file__).parents[1]
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(scratch / "kernels")):
        for state in ("cold", "compiled"):
            folder = workspace(scratch / state)
            shutil.copy(clone / "config.yaml", folder)
            shutil.copytree(clone / "data/horns_rev", folder / "data/horns_rev")
            seconds = best_time(command, folder, "snakemake", repeats=1)[0]
            print(f"config.yaml, {state}: {seconds:.1f} s ({job_seconds(folder)})", flush=True)


def empty_run(scratch):
    (scratch / "Snakefile").write_text("rule all:\n    input: 'Snakefile'\n")
    return best_time(command, scratch, "snakemake", "-c2")[0]


def idle(scratch):
    small = workspace(scratch / "small", demo={"game": {"players": 30, "in_degree": 3}})
    command(small, "snakemake")
    seconds = best_time(command, small, "snakemake", "-c2")[0]
    print(
        f"nothing to do: {seconds:.2f} s, {seconds / empty_run(scratch):.2f} times an empty Snakefile (target 1.5)"
    )
    helping, bare = (
        best_time(command, scratch, *call)[0] for call in (["gamelearn", "--help"], ["python", "-c", ""])
    )
    print(f"gamelearn --help: {helping:.3f} s, {helping / bare:.1f} times starting Python")


def sweep(scratch):
    empty = empty_run(scratch)
    for method in ("lasso", "auto"):
        swept = {"game.players": PLAYERS, "oracle.samples": SAMPLES}
        settings = {
            "game": {"in_degree": 3},
            "estimator": {"method": method},
            "replicates": REPLICATES,
            "sweep": swept,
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
    parts = {each.__name__: each for each in (shipped, idle, sweep)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
