"""The cost of `auto` in scans, and against other solvers, on one thread each.

    python -m benchmarks.auto_speed [--peers PYTHON] [--players 1000] [--samples 600]

PYTHON is the interpreter of an environment with adelie and abess. They are handed explicit designs for free,
and only their solves are timed, on a sample of players.
"""

import argparse

from threadpoolctl import threadpool_limits

import gamelearn
from benchmarks import peers
from benchmarks.timing import best_time, scan_seconds

SAMPLED = 5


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


if __name__ == "__main__":
    main()
