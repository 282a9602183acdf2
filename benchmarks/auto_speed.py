"""The cost of `auto` in scans, and against other solvers, on one thread each.

    python -m benchmarks.auto_speed [--peers PYTHON] [--players 1000] [--samples 600]

PYTHON is the interpreter of an environment with adelie and abess. They are handed explicit designs for free,
and only their solves are timed, on a sample of players.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

import gamelearn
from benchmarks import peers
from benchmarks.games import PROBLEMS
from benchmarks.real_games import noisy_samples
from benchmarks.timing import best_time, scan_seconds

SAMPLED = 5


def ratios():
    """Of hard cases to easy ones."""
    rng = np.random.default_rng(0)

    def seconds(samples):
        with threadpool_limits(1):
            return best_time(gamelearn.learn, samples, repeats=1)[0]

    sparse, dense = (
        seconds(gamelearn.query_oracle(gamelearn.generate_game(players=60, in_degree=degree), samples=1500))
        for degree in (5, 50)
    )
    print(
        f"60 players, 1,500 samples: in-degree 50 takes {dense / sparse:.0f} times as long as 5", flush=True
    )
    market = noisy_samples(PROBLEMS["cournot"](1000), 300, rng)
    print(
        f"a Cournot market of 1,000 firms, 300 samples: {seconds(market) / scan_seconds(1000, 300):.0f} scans",
        flush=True,
    )
    plays = gamelearn.query_oracle(gamelearn.generate_game(players=10, in_degree=2), samples=10000)
    table = plays[["action", "payoff"]].squeeze(drop=True).to_dataframe().reset_index()
    table["shop"] = "s" + (table["sample"] % 1000).astype(str)
    plain, controlled = (seconds(gamelearn.read_table(table, controls=each)) for each in ([], ["shop"]))
    print(
        f"10 players, 10,000 samples: a control of 1,000 levels takes {controlled / plain:.1f} times as long"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers")
    parser.add_argument("--players", type=int, default=1000)
    parser.add_argument("--samples", type=int, default=600)
    options = parser.parse_args()
    for utility in ("smooth", "classic", "sparse"):
        game = gamelearn.generate_game(players=options.players, utility=utility, seed=11)
        samples = gamelearn.query_oracle(game, samples=options.samples)
        with threadpool_limits(1):
            ours, estimate = best_time(gamelearn.learn, samples, repeats=2)
        scans, exact = ours / scan_seconds(options.players, options.samples), gamelearn.score(estimate, game)
        print(f"{utility}: {ours:.2f} s, or {scans:.1f} scans; {exact.exact_players[0]:.1%} of players exact")
        for method in ("adelie", "abess") if options.peers else ():
            _, seconds = peers.ask(options.peers, method, samples, game["source"].values[0], SAMPLED)
            print(f"  {method:7} {seconds * options.players / ours:5.0f} times as long", flush=True)
    ratios()


if __name__ == "__main__":
    main()
