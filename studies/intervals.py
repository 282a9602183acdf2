"""95% intervals across games. The players of one game share their samples, so they are not independent."""

import numpy as np
import pandas as pd
from scipy import stats


def mean_interval(values: np.ndarray) -> np.ndarray:
    """The mean over the last axis and the ends of Student's interval, stacked on a new first axis."""
    reach = stats.t.ppf(0.975, values.shape[-1] - 1) * stats.sem(values, axis=-1)
    return values.mean(axis=-1) + np.multiply.outer([0, -1, 1], reach)


def n90(metrics: pd.DataFrame) -> np.ndarray:
    """Where the mean share of exact players first reaches 0.9, with a jackknife interval; NaN off the grid."""
    table = metrics.pivot_table("exact_players", "oracle.samples", "replicate")
    logs, shares, games = np.log(table.index.to_numpy(float)), table.to_numpy(), table.shape[1]

    def crossing(share: np.ndarray) -> float:
        after = int(np.argmax(share >= 0.9))
        pair = slice(after - 1, after + 1)
        return float(np.interp(0.9, share[pair], logs[pair])) if after else np.nan

    without = [crossing(np.delete(shares, game, axis=1).mean(axis=1)) for game in range(games)]
    reach = stats.t.ppf(0.975, games - 1) * np.std(without) * np.sqrt(games - 1)
    return np.exp(crossing(shares.mean(axis=1)) + np.array([0, -reach, reach]))


def slope(metrics: pd.DataFrame, x: str, y: str) -> np.ndarray:
    """The slope of log y on log x, with its interval."""
    table = metrics.pivot_table(y, x, "replicate")
    return mean_interval(np.polyfit(np.log(table.index.to_numpy(float)), np.log(table.to_numpy()), 1)[0])
