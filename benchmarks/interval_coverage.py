"""How often the 90% intervals of `decide` hold the truth: `python -m benchmarks.interval_coverage`."""

import numpy as np
import xarray as xr

import gamelearn

GAMES = 10
CASES = [("linear_quadratic", 200), ("smooth", 200), ("smooth", 800), ("classic", 300), ("sparse", 300)]


def covered(interval: xr.DataArray, truth: xr.DataArray) -> np.ndarray:
    inside = (interval.sel(bound="low") - 1e-9 <= truth) & (truth <= interval.sel(bound="high") + 1e-9)
    return inside.values[interval.sel(bound="low").notnull().values]


def coverage(utility: str, samples: int) -> dict[str, float]:
    hits: dict[str, list[bool]] = {}
    for seed in range(GAMES):
        game = gamelearn.generate_game(players=15, in_degree=3, utility=utility, seed=seed)
        data = gamelearn.query_oracle(game, samples=samples, seed=seed)
        found = gamelearn.decide(gamelearn.learn(data), data, game=game).isel(equilibrium=0)
        for name in ("payoff", "total", "team_payoff", "team_total", "team_gain"):
            truth = found[name.replace("team_", "team_true_") if "team_" in name else f"true_{name}"]
            hits.setdefault(name, []).extend(covered(found[f"{name}_interval"], truth))
        if utility == "linear_quadratic":  # elsewhere the true game may have many equilibria, or none
            nash, team = gamelearn.equilibria(game).isel(equilibrium=0), gamelearn.team_optimum(game)
            for name, truth in (("action", nash["action"]), ("team_action", team["action"])):
                hits.setdefault(name, []).extend(covered(found[f"{name}_interval"], truth))
    return {name: float(np.mean(some)) for name, some in hits.items()}


if __name__ == "__main__":
    for utility, samples in CASES:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in coverage(utility, samples).items())
        print(f"{utility}, {samples} samples: {shares}", flush=True)
