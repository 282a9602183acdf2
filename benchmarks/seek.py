"""The calls that `gamelearn.solve` needs, beside its peers. Every call counts, and every setting is the default.

    python -m benchmarks.seek [equilibrium noise team scale honesty firms market] [--seeds 0 1 2]

`firms` needs PyBLP, and `market` PYPOWER.
"""

import argparse
import time

import numpy as np

import gamelearn
from benchmarks import outside_games, seek_peers
from benchmarks.games import PROBLEMS
from benchmarks.hard_games import HARD, of

TOLERANCE = 1e-4
SIZES = {"commons": (15, 150), "prices": (40, 400, 1000)}


def solve(game, seed, noise=0.0, **settings):
    """The result, and its joint action."""
    (players, decisions), rng = game.low.shape, np.random.default_rng(seed)
    spread = noise and noise * game.payoffs(rng.uniform(game.low, game.high, (500, players, decisions))).std(
        0
    )
    found = gamelearn.solve(
        lambda x: game.payoffs(x) + spread * rng.standard_normal(x.shape[:2]),
        players=players,
        decisions=decisions,
        bounds=dict(enumerate(np.stack([game.low, game.high], axis=-1).tolist())),
        owners={f"firm {o}": np.flatnonzero(game.owner == o).tolist() for o in np.unique(game.owner)},
        seed=seed,
        **settings,
    ).isel(replicate=0)
    return found, found["action"].values


def table(columns, measure, seeds, names=PROBLEMS):
    """Geometric means over the seeds, and then over the games."""
    print(f"{'':14}" + "".join(f"{column:>16}" for column in columns))
    rows = []
    for name in [*names, "geometric mean"]:
        values = [measure(name, seed) for seed in seeds] if name in names else rows
        rows.append(np.exp(np.log(np.maximum(values, 1e-9)).mean(0)))
        print(f"{name:14}" + "".join(f"{value:16.4g}" for value in rows[-1]), flush=True)


def equilibrium(seeds):
    def measure(name, seed):
        problem = PROBLEMS[name](seed=seed)
        found, x = solve(of(problem), seed)
        regret = problem.regret(x[:, 0])
        if not found["converged"] or regret > TOLERANCE:
            print(f"  seed {seed}: true regret {regret:.2g}. {found['verdict'].item()}")
        return (
            found["calls"].item(),
            found.sizes["round"],
            regret,
            seek_peers.finite_differences(problem, TOLERANCE),
        )

    table(["calls", "rounds", "true regret", "peer's calls"], measure, seeds)


def noise(seeds):
    def measure(name, seed):
        problem, rng = PROBLEMS[name](seed=seed), np.random.default_rng(seed)
        found, x = solve(of(problem), seed, 0.02, samples=400)
        spread = 0.02 * problem.payoffs(rng.uniform(problem.low, problem.high, (500, len(x)))).std(0)
        peer = seek_peers.simultaneous_perturbation(
            problem, lambda x: rng.normal(problem.payoffs(x), spread), 400, rng
        )
        bound = (found["regret_high"] / found["regret_unit"]).max().item()
        return problem.regret(x[:, 0]), bound, found.sizes["round"], peer

    table(["true regret", "stated bound", "rounds", "peer's regret"], measure, seeds)


def team(seeds):
    def measure(name, seed):
        problem = PROBLEMS[name](seed=seed)
        base = problem.total((problem.low + problem.high) / 2)
        gain = seek_peers.best_total(problem, np.random.default_rng(seed)) - base
        peer = min(seek_peers.optimizers(problem, base + 0.99 * gain), 3000)
        found, x = solve(of(problem), seed, seek="team_optimum", samples=min(peer // 2, 500))
        return peer, found["calls"].item(), 100 * (problem.total(x[:, 0]) - base) / gain

    table(["peer to 99%", "calls", "% of the gain"], measure, seeds)


def scale(seeds, sizes=SIZES):
    for name, counts in sizes.items():
        for size in counts:
            problem, start = PROBLEMS[name](size, seeds[0]), time.process_time()
            found, x = solve(of(problem), seeds[0])
            print(
                f"{name}, {size} players: {found['calls'].item()} calls, {time.process_time() - start:.0f} s of CPU, "
                f"converged {found['converged'].item()}, true regret {problem.regret(x[:, 0]):.2g}",
                flush=True,
            )


def honesty(seeds):
    print(f"{'':12}{'runs':>8}{'converged':>12}{'falsely':>10}{'median calls':>14}{'worst regret':>14}")
    for name, make in HARD.items():
        runs = [(make(seed=seed), *solve(make(seed=seed), seed, samples=300)) for seed in seeds]
        said, calls, regret = np.transpose(
            [(f["converged"], f["calls"], game.regret(x)) for game, f, x in runs]
        )
        print(
            f"{name:12}{len(runs):8}{said.sum():12.0f}{said @ (regret > TOLERANCE):10.0f}"
            f"{np.median(calls):14.0f}{regret.max():14.2g}",
            flush=True,
        )


def _of_profit(game, seeds, samples):
    for seed in seeds:
        found, x = solve(game, seed, samples=samples)
        regret = game.gains(x)[0] / np.bincount(game.owner, game.payoffs(x[None])[0])
        print(
            f"{found['calls'].item()} calls, true regret {regret.max():.3%} of profit. {found['verdict'].item()}",
            flush=True,
        )


def firms(seeds):
    _of_profit(outside_games.firms(), seeds, 200)


def market(seeds):
    _of_profit(outside_games.market(), seeds, 300)


def main():
    parts = {each.__name__: each for each in (equilibrium, noise, team, scale, honesty, firms, market)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["equilibrium"], help=", ".join(parts))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    options = parser.parse_args()
    for part in options.parts:
        print(f"\n{part}")
        parts[part](options.seeds)


if __name__ == "__main__":
    main()
