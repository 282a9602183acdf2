"""Whether what `decide` says is true: `python -m benchmarks.interval_coverage [textbook | generated] [seeds]`."""

import sys
from time import process_time

import numpy as np
import pandas as pd

import gamelearn
from benchmarks.games import PROBLEMS

SAMPLES, NOISES = 200, (0, 0.02)
GENERATED = [("linear_quadratic", 200), ("smooth", 200), ("smooth", 800), ("classic", 300), ("sparse", 300)]


def holds(interval, truth):
    """The share of the intervals that hold the truth."""
    low, high = np.moveaxis(np.asarray(interval), -1, 0)
    inside = ((low - 1e-9 <= truth) & (truth <= high + 1e-9))[~np.isnan(low)]
    return inside.mean() if inside.size else np.nan


def timed(samples, **options):
    start, estimate = process_time(), gamelearn.learn(samples)
    middle, found = process_time(), gamelearn.decide(estimate, **options)
    return found.isel(replicate=0, equilibrium=0), (process_time() - middle) / (middle - start)


def textbook(name, noise, seed):
    """A game outside the model, as a table of uniform samples."""
    problem, rng = PROBLEMS[name](seed=seed), np.random.default_rng(seed)
    actions = rng.uniform(problem.low, problem.high, (SAMPLES, len(problem.low)))
    payoffs = problem.payoffs(actions)
    payoffs += noise * payoffs.std(axis=0) * rng.standard_normal(payoffs.shape)
    found, cost = timed(gamelearn.from_arrays(actions, payoffs, bounds=(problem.low, problem.high)))
    nash, team, today = (found[f"{kind}action"].values[:, 0] for kind in ("", "team_", "baseline_"))
    gain, supported = problem.total(team) - problem.total(today), found["supported"].item()
    return {
        "game": name,
        "total": holds(found["total_interval"], problem.total(nash)),
        "team total": holds(found["team_total_interval"], problem.total(team)),
        "team gain": holds(found["team_gain_over_baseline_interval"], gain),
        "payoffs": holds(found["payoff_interval"], problem.payoffs(nash[None])[0]),
        "team payoffs": holds(found["team_payoff_interval"], problem.payoffs(team[None])[0]),
        "supported": supported,
        "of those, regret > 0.1": problem.regret(nash) > 0.1 if supported else np.nan,
        "team beats baseline": gain > 0,
        "decide / learn": cost,
    }


def generated(utility, samples, seed):
    game = gamelearn.generate_game(players=15, in_degree=3, utility=utility, seed=seed)
    found, cost = timed(gamelearn.query_oracle(game, samples=samples, seed=seed), game=game)
    row = {"game": f"{utility}, {samples}"} | {
        kind + name: holds(found[f"{kind}{name}_interval"], found[f"{kind}true_{name}"].values)
        for kind, name in [
            ("", "total"),
            ("team_", "total"),
            ("team_", "gain"),
            ("", "payoff"),
            ("team_", "payoff"),
        ]
    }
    if utility == "linear_quadratic":  # elsewhere the true game may have many equilibria, or none
        nash, team = gamelearn.equilibria(game).isel(equilibrium=0), gamelearn.team_optimum(game)
        for name, truth in (("action", nash), ("team_action", team)):
            row[name] = holds(found[f"{name}_interval"], truth["action"].values[0])
    bounded = (found["true_regret"] <= found["regret_high"] + 1e-9).mean().item()
    return row | {"regret": bounded, "supported": found["supported"].item(), "decide / learn": cost}


def show(rows):
    table = pd.DataFrame(rows).set_index("game").astype(float)
    means = table.groupby("game", sort=False).mean()
    means.loc["all"] = table.mean()
    print(means.round(2).to_string(), flush=True)


if __name__ == "__main__":
    kinds, seeds = sys.argv[1:2] or ["textbook", "generated"], range(int(sys.argv[2]) if sys.argv[2:] else 5)
    generated("linear_quadratic", 50, 0)  # compiles
    if "textbook" in kinds:
        show([textbook(name, noise, seed) for name in PROBLEMS for noise in NOISES for seed in seeds])
    if "generated" in kinds:
        show([generated(utility, samples, seed) for utility, samples in GENERATED for seed in seeds])
