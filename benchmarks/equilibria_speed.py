"""Time equilibria and all decisions against learning: `python -m benchmarks.equilibria_speed [players]`."""

import sys
from time import process_time

import gamelearn


def ratios(players: int, samples: int = 200) -> str:
    game = gamelearn.generate_game(players=players, in_degree=5, order=9)
    data = gamelearn.query_oracle(game, samples=samples)
    start = process_time()
    estimate = gamelearn.learn(data)
    learned = process_time()
    gamelearn.equilibria(estimate)
    solved = process_time()
    verdict = gamelearn.decide(estimate, data)["verdict"].item()
    learning, equilibria, decisions = learned - start, solved - learned, process_time() - solved
    return (
        f"{players:,} players, {samples} samples, in CPU seconds: learn {learning:.2f}, "
        f"equilibria {equilibria:.2f} ({equilibria / learning:.2f} of learning), "
        f"decide {decisions:.2f} ({decisions / learning:.2f})\n    {verdict}"
    )


if __name__ == "__main__":
    ratios(10)  # compiles
    for size in map(int, sys.argv[1:] or (100, 10_000)):
        print(ratios(size), flush=True)
