"""Large games.

python -m benchmarks.scale pipeline   10,000 players from game to report; add PLAYERS SAMPLES CORES for another run
python -m benchmarks.scale samples    ten times the samples
python -m benchmarks.scale block      one block of 100,000 players (needs 16 GB)
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import gamelearn
from benchmarks.timing import best_time, command, job_seconds, scan_seconds, workspace
from gamelearn.estimate.learn import fit_block, pool
from gamelearn.settings.estimator import EstimatorSettings
from gamelearn.store import datasets


def pipeline(players=10_000, samples=800, cores=2):
    scan = scan_seconds(players, samples, threads=2)
    with tempfile.TemporaryDirectory() as scratch:
        folder = workspace(scratch, large={"game": {"players": players}, "oracle": {"samples": samples}})
        seconds, megabytes = best_time(command, folder, "snakemake", f"-c{cores}", repeats=1)
        exact = pd.read_csv(folder / "results/large/metrics.csv").exact_players[0]
        print(f"{cores} core(s): {seconds:.0f} s, or {seconds / scan:.1f} two-thread scans (target 7)")
        print(f"  largest long job {megabytes:.0f} MB, {exact:.2%} of players exact; {job_seconds(folder)}")
        print(f"  report {(folder / 'results/large/report.html').stat().st_size / 1e6:.1f} MB")


def samples():
    for players, count in ((50, 20_000), (500, 600)):
        game = gamelearn.generate_game(players=players, seed=5)
        few, many = (gamelearn.query_oracle(game, samples=size) for size in (count, 10 * count))
        for method in ("lasso", "auto"):
            short = best_time(gamelearn.learn, few, method=method, repeats=2)[0]
            long = best_time(gamelearn.learn, many, method=method, repeats=1 + (method == "lasso"))[0]
            print(
                f"{method}, {players} players, {count} to {10 * count} samples: {long / short:.1f} times ({long:.1f} s)"
            )


def fit_stored(store, pooled, blocks):
    """As a job does. Returns the seconds, the estimate and the peak megabytes, which only Linux tells apart from a parent's."""
    with threadpool_limits(1):
        timed = best_time(fit_block, datasets.read(store), EstimatorSettings(), pooled, 0, blocks, repeats=1)
    return *timed, int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def block(players=100_000, count=800, blocks=500):
    game = gamelearn.generate_game(players=players)
    data, truth = gamelearn.query_oracle(game, samples=count), gamelearn.edges(game)
    del game
    with threadpool_limits(1):
        pooling, pooled = best_time(pool, data, EstimatorSettings(), repeats=1)
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn")) as process:
        datasets.write(Path(scratch), data, {})
        seconds, estimate, megabytes = process.submit(fit_stored, Path(scratch), pooled, blocks).result()
    size, scan = estimate.sizes["player"], scan_seconds(players // 10, count) * 100
    sources = truth.groupby("target").source.agg(set)
    found = ({data.player.values[j] for j in row if j >= 0} for row in estimate.source.values[0])
    exact = sum(mine == sources[name] for name, mine in zip(estimate.player.values, found, strict=True))
    whole = seconds * players / size
    print(
        f"pool {pooling:.0f} s; a block of {size} players {seconds:.0f} s and {megabytes:.0f} MB, {exact} of them exact"
    )
    print(f"all blocks: {whole / 3600:.1f} core-hours, or {whole / scan:.1f} scans")


if __name__ == "__main__":
    {"pipeline": pipeline, "samples": samples, "block": block}[sys.argv[1]](*map(int, sys.argv[2:]))
