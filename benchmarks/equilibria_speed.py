"""Time equilibria and all decisions against learning: `python -m benchmarks.equilibria_speed [players]`."""

import sys

import gamelearn
from benchmarks.timing import best_time


def ratios(players: int, samples: int = 200) -> str:
    game = gamelearn.generate_game(players=players, in_degree=5, order=9)
    data = gamelearn.query_oracle(game, samples=samples)
    learning, estimate = best_time(gamelearn.learn, data, repeats=1)
    equilibria, _ = best_time(gamelearn.equilibria, estimate, repeats=1)
    decisions, found = best_time(gamelearn.decide, estimate, repeats=1)
    return (
        f"{players:,} players, {samples} samples, in seconds: learn {learning:.2f}, "
        f"equilibria {equilibria:.2f} ({equilibria / learning:.2f} of learning), "
        f"decide {decisions:.2f} ({decisions / learning:.2f})\n    {found['verdict'].item()}"
    )


if __name__ == "__main__":
    ratios(10)  # compiles
    for size in map(int, sys.argv[1:] or (100, 10_000)):
        print(ratios(size), flush=True)
