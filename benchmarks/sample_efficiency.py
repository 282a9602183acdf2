"""N90: the samples at which 90% of players get exactly their neighbours.

    python -m benchmarks.sample_efficiency [--peers PYTHON] [--cases base noisy ...] [--methods auto lasso abess]

The method `seek` is `auto` on the design of `seek: graph`, for the cases with generated games and one decision.
PYTHON is the interpreter of an environment with scikit-learn and abess. The lasso's λ is chosen for each player
knowing the truth. Without peers it takes some minutes; with them, an hour.
"""

import argparse
from functools import cache

import numpy as np

import gamelearn
from benchmarks import peers
from benchmarks.shapes import SHAPES, unseen_game

FAMILIES = ("smooth", "classic", "sparse")
CASES = {  # the utilities, where the search starts for `auto`, and what differs from the base
    "base": (FAMILIES, 90, {}),
    "unseen": (tuple(SHAPES), 100, {}),
    "noisy": (FAMILIES, 300, {"sigma": 1.0}),
    "dense": (FAMILIES, 180, {"in_degree": 10}),
    "two_decisions": (FAMILIES, 200, {"decisions": 2}),
}
STEP, MOST_SAMPLES = 1.2, 3000


def draw(utility, samples, seed, sigma=0.3, **game):
    if utility in SHAPES:
        return unseen_game(utility, samples, seed)
    truth = gamelearn.generate_game(players=100, utility=utility, seed=seed, **game)
    return gamelearn.query_oracle(truth, samples=samples, sigma=sigma, seed=seed), truth["source"].values[0]


def sought(samples, utility, seed, sigma=None, **game):
    """As many samples with the same noise, at the joint actions that `seek: graph` asks."""
    truth = gamelearn.generate_game(players=100, utility=utility, seed=seed, **game)
    actions = gamelearn.suggest(samples, seek="graph", batch=samples.sizes["sample"], seed=seed).values
    moved = (
        gamelearn.predict(truth, actions).values
        - gamelearn.predict(truth, samples["action"].values[0]).values
    )
    return samples.copy(
        data={
            "action": actions[None],
            "payoff": samples["payoff"].values + moved,
            "bounds": samples["bounds"],
        }
    )


def n90(method, utility, start, changes, options):
    @cache
    def exact(step):
        shares = []
        for game, first in enumerate(range(0, options.players, 100)):
            samples, neighbors = draw(utility, round(start * STEP**step), options.seed + game, **changes)
            if method in ("auto", "seek"):
                samples = (
                    sought(samples, utility, options.seed + game, **changes) if method == "seek" else samples
                )
                found = gamelearn.learn(samples)["source"].values[0]
                shares.append(
                    np.mean([set(a) - {-1} == set(b) for a, b in zip(found, neighbors, strict=True)])
                )
            else:
                players = min(100, options.players - first)
                shares.append(peers.ask(options.peers, method, samples, neighbors, players)[0])
            if shares[-1] < 0.7:
                break
        return np.mean(shares)

    step = 0
    while exact(step) >= 0.9:
        step -= 1
    while exact(step + 1) < 0.9:
        step += 1
        if start * STEP**step > MOST_SAMPLES:
            return np.inf
    return start * STEP ** (step + (0.9 - exact(step)) / (exact(step + 1) - exact(step)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers")
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    parser.add_argument("--methods", nargs="+", choices=["auto", "seek", "lasso", "abess", "adelie"])
    parser.add_argument("--players", type=int, default=200, help="at each number of samples")
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    for case in options.cases:
        utilities, start, changes = CASES[case]
        for method in options.methods or (["auto", "lasso", "abess"] if options.peers else ["auto"]):
            first = start * {"auto": 1, "seek": 0.8, "abess": 1.6}.get(method, 2)
            found = [n90(method, utility, first, changes, options) for utility in utilities]
            each = ", ".join(
                f"{utility} {value:.0f}" for utility, value in zip(utilities, found, strict=True)
            )
            print(
                f"{case}, {method}: {each}; geometric mean {np.exp(np.mean(np.log(found))):.0f}", flush=True
            )


if __name__ == "__main__":
    main()
