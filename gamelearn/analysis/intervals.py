"""Intervals on decisions, from refits of the learned graph on random halves of the samples.

A half's estimate differs from the whole's about as much as the whole's differs from the truth. That needs no
model of the noise, and the added shrinkage of a half stands in for the bias of the whole.
"""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from gamelearn.estimate.learn import learn
from gamelearn.graph.edges import edges
from gamelearn.model.parallel import parallel_map
from gamelearn.model.schema import replicate_of
from gamelearn.model.streams import stream
from gamelearn.play import results
from gamelearn.play.newton import newton
from gamelearn.play.problem import Problem
from gamelearn.play.search import Point, respond_in_turn
from gamelearn.play.team import climb

LEVEL = 0.9
RUNS, RUN_ROWS = (
    40,
    200,
)  # neighbouring rows may share shocks, so runs stay together: fewest runs, longest run
LEAST_GROUPS = 8
LEAST_REFITS, MOST_REFITS = 4, 12
MOST_ROWS = 4000  # past this, a refit takes less than half of the samples, and its spread is scaled down
WORK, MOST_WORK = 1.2e5, 5e5  # payoffs, by default: in all refits together, and in any one


@dataclass(frozen=True)
class Finding:
    problem: Problem
    point: Point
    team: bool = False


def intervals(
    findings: list[Finding], estimate: xr.Dataset, samples: xr.Dataset, refits: int | None, seed: int
) -> tuple[dict[str, np.ndarray], str]:
    """Each `*_interval` (finding, ..., bound), and a sentence on how they were made. Gains are over the first."""
    if refits == 0:
        return {}, "There are no intervals, since `refits` is 0."
    problem, groups = findings[0].problem, _groups(samples)
    count = groups.max() + 1
    if count < LEAST_GROUPS or not problem.known.any():
        return {}, "There are no intervals: the independent samples are too few."
    taken = max(int(count * min(0.5, MOST_ROWS / len(groups))), LEAST_GROUPS // 2)
    work = len(problem.known) * max(len(groups) * taken / count, 200)
    if refits is None and work > MOST_WORK:
        return {}, "There are no intervals, since at this size they take long. `refits: 8` asks for them."
    density = np.mean(np.maximum((problem.game.source >= 0).sum(axis=1) / 5, 1) ** 2)
    refits = refits or int(np.clip(WORK / (work * density), LEAST_REFITS, MOST_REFITS))
    graph = edges(estimate)[["source", "target"]]

    def refit(k: int) -> dict[str, np.ndarray]:
        rng = stream(seed, "refit", replicate_of(estimate), k)
        rows = np.flatnonzero(rng.permutation(count)[groups] < taken)
        other = Problem.from_dataset(learn(samples.isel(sample=rows), known=graph, allowed=graph))
        moved, payoff = zip(*(_under(finding, other, rng) for finding in findings), strict=True)
        return _quantities(problem, np.array(moved), np.array(payoff))

    actions = np.array([problem.actions(finding.point.t) for finding in findings])
    centre = _quantities(problem, actions, np.array([finding.point.payoff for finding in findings]))
    draws = parallel_map(refit, range(refits), "intervals")
    found = {
        f"{name}_interval": _interval(value, [draw[name] for draw in draws], taken / count)
        for name, value in centre.items()
    }
    low, high = (problem.actions(problem.limits[..., side])[..., None] for side in (0, 1))
    at = actions[..., None]  # a held action may lie just outside the data
    found["action_interval"] = np.clip(found["action_interval"], np.minimum(low, at), np.maximum(high, at))
    found["action_interval"][:, ~problem.known] = np.nan
    return found, (
        f"Intervals are at {LEVEL:.0%}, from {refits} refits on parts of the samples. They take the learned graph "
        "as given."
    )


def _groups(samples: xr.Dataset) -> np.ndarray:
    """For each sample, the number of the group that it stays with."""
    if "cluster" in samples:
        return np.unique(samples["cluster"].values.ravel(), return_inverse=True)[1]
    rows = samples.sizes["sample"]
    return np.arange(rows) * min(max(RUNS, rows // RUN_ROWS), rows) // rows


def _under(finding: Finding, refit: Problem, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Where the point moves in a refit, and the refit's payoffs at the point as it was."""
    problem = finding.problem.refitted(refit)
    t = problem.unit(finding.problem.actions(finding.point.t))
    start = problem.arena.project(t)
    moved: np.ndarray | None
    if finding.team:
        moved = climb(problem.team, t)
    elif finding.point.stable:
        moved = respond_in_turn(problem.arena, start, rng).t
    else:
        moved = newton(problem.arena, start) if finding.point.is_equilibrium else None
    return problem.actions(np.full_like(t, np.nan) if moved is None else moved), problem.payoffs(t)


def _quantities(problem: Problem, action: np.ndarray, payoff: np.ndarray) -> dict[str, np.ndarray]:
    total = results.total(problem, payoff)
    return {"action": action, "payoff": payoff, "total": total, "gain": total - total[0]}


def _interval(centre: np.ndarray, draws: list[np.ndarray], share: float) -> np.ndarray:
    """Student's, from refits on this share of the samples; NaN where half of them or more could not tell."""
    squares = (np.array(draws) - centre) ** 2 * share / (1 - share)
    count = np.sum(~np.isnan(squares), axis=0)
    count = np.where(count > len(draws) / 2, count, np.nan)
    margin = stdtrit(count, (1 + LEVEL) / 2) * np.sqrt(np.nansum(squares, axis=0) / count)
    return np.stack([centre - margin, centre + margin], axis=-1)
