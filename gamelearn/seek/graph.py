"""The search for who affects whom: rounds of a design that suits it, until the learned graph stays the same."""

import numpy as np
import xarray as xr

from gamelearn.estimate.learn import learn
from gamelearn.model.status import FITTED, NO_NEIGHBORS
from gamelearn.seek import constants as c
from gamelearn.seek.task import Task


def design(task: Task, calls: int, size: int | None = None) -> np.ndarray:
    """The rows after so many calls. Each action takes Chebyshev's levels, all equally often, in an order of its own."""
    stop = calls + (size or max(2 * task.opening - calls, task.batch(calls)))
    levels = (1 - np.cos(np.linspace(0, np.pi, c.GRAPH_LEVELS))) / 2
    cycle = np.tile(np.repeat(levels, c.GRAPH_REPEATS)[:, None], len(task.baseline))
    cycles = [task.random("graph", k).permuted(cycle, axis=0) for k in range(stop // len(cycle) + 1)]
    return np.vstack(cycles)[calls:stop].clip(*task.limits.T)


def settled(samples: xr.Dataset, task: Task) -> tuple[xr.Dataset | None, float]:
    """The estimate, and the share of players whose neighbours are unknown or were others a round ago."""
    calls = samples.sizes["sample"]
    if calls < task.opening:
        return None, 1.0
    now, before = (learn(samples.isel(sample=slice(stop))) for stop in (calls, int(calls / (1 + c.GROWTH))))
    sources = zip(now["source"].values[0], before["source"].values[0], strict=True)
    same = np.array([{*new, -1} == {*old, -1} for new, old in sources])
    return now, float(1 - np.mean(same & np.isin(now["status"].values[0], [FITTED, NO_NEIGHBORS])))
