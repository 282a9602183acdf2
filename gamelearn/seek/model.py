"""The surrogates of all players, and the point at which they settle."""

from dataclasses import dataclass

import numpy as np

from gamelearn.model.parallel import parallel_map
from gamelearn.seek import constants as c
from gamelearn.seek import kernels
from gamelearn.seek.failures import Region, region
from gamelearn.seek.markets import pools
from gamelearn.seek.network import hints
from gamelearn.seek.search import search
from gamelearn.seek.surrogate import Belief, Posterior, Rows, hyperprior
from gamelearn.seek.task import Task


@dataclass(frozen=True)
class Model:
    calls: int
    rows: Rows
    y: np.ndarray  # (row, player)
    fitted: list[Belief]  # what the surrogates rest on
    beliefs: list[Belief]  # one step on, where the next fit starts
    means: kernels.Means
    influence: np.ndarray  # (coordinate, player): its share in what others do to the player
    region: Region
    point: np.ndarray  # the surrogates' equilibrium, or their point of least regret
    unrest: float  # the regret there
    restless: float  # the share of the recent fits that had no equilibrium, as a moving average


def fit(task: Task, x: np.ndarray, y: np.ndarray, last: Model | None) -> Model:
    """The model of these answers, starting from that of fewer."""
    calls, feasible = len(x), region(task.limits, x, y)
    start = (
        x[np.nan_to_num(y.sum(1), nan=-np.inf).argmax()]
        if task.team
        else last.point
        if last
        else task.baseline
    )
    repeated = np.nan_to_num(task.repeated(x, y))
    kept = _most_useful(x, y, start)
    rows, y = Rows(x[kept], task.decisions, pools(task, x, y), start), _tamed(task, y)[kept]
    means = _blank(task, rows)
    influence = np.zeros_like(means.metric)
    typical, hint = hyperprior()[0], np.zeros_like(influence.T)
    if last:  # players tend to be alike
        typical = np.sqrt(typical * np.mean([belief.variances for belief in last.beliefs], axis=0))
        hint = hints(np.array([belief.chances for belief in last.beliefs]))
    spread = np.nanstd(y, axis=0).clip(c.JITTER * np.nanmax(np.abs(y), axis=0)).clip(1e-100)
    # A repetition that agrees by chance would hold a fit at no noise, so each starts from the usual noise.
    usual = np.median(repeated / spread)

    def fit_one(i: int) -> tuple[Belief, Belief]:
        belief, fewest, evidence = Belief.first(i, spread[i], rows), c.FIRST_STEPS, -np.inf
        if last and spread[i] < last.beliefs[i].scale / c.CHANGE[0]:
            belief, fewest = last.beliefs[i], c.STEPS
        if usual > c.STEEP * c.REPEAT:
            belief = belief.with_noise(usual * spread[i])
        best: tuple[Posterior, Belief] | None = None
        for step in range(max(fewest, c.MOST_STEPS)):
            posterior = Posterior(belief, rows, y[:, i])
            belief = posterior.improved(typical, hint[i], screen=step % c.STEPS == 0)
            if not best or posterior.evidence > best[0].evidence - c.RISE:
                best = posterior, belief
            if step + 1 >= fewest and abs(posterior.evidence - evidence) < c.RISE:
                break
            evidence = posterior.evidence
        posterior, belief = best or (posterior, belief)
        _store(posterior, means)
        influence[:, i] = posterior.influence
        return posterior.belief, belief

    fitted, beliefs = map(list, zip(*parallel_map(fit_one, range(y.shape[1]), "Fitting"), strict=True))
    # Each player starts from its best trial, which may be too narrow a peak for a line search to find.
    played = task.by_player(np.vstack([start, rows.x]))
    gains = kernels.gains(means, start, task.owner, played)
    gains[:, 1:][((np.abs(rows.x - start) @ influence > task.near) | np.isnan(y)).T] = 0
    tried = played[np.arange(len(played)), gains.argmax(1)].ravel()
    point, unrest = search(task, means, feasible, tried, start)
    restless = c.RECENT * (unrest > c.SETTLED) + (1 - c.RECENT) * (last.restless if last else 0)
    return Model(calls, rows, y, fitted, beliefs, means, influence, feasible, point, unrest, restless)


def _tamed(task: Task, y: np.ndarray) -> np.ndarray:
    """Payoffs far below both the first and the latest, as at a pole or a penalty, on a logarithmic scale."""
    tamed = y.copy()
    for column in tamed.T:
        known = column[np.isfinite(column)]
        # The first round's other calls have everyone alike, which is the best of all in a game of coordination.
        wide = known[2 : task.opening - c.TOGETHER] if len(known) > 2 else known
        first, latest = np.median(wide), np.median(known[-task.opening :])
        if width := known.max() - first:
            depth = (min(first, latest) - c.DEPTH * width - column).clip(0)
            column += depth - width * np.log1p(depth / width)
    return tamed


def _most_useful(x: np.ndarray, y: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The calls to fit: past the limit, the latest, those nearest to the point, and the earliest."""
    calls = np.flatnonzero(np.isfinite(y).any(1))
    nearest = np.linalg.norm(x[calls] - point, axis=1).argsort(kind="stable").argsort()
    age = np.arange(len(calls))
    rank = np.minimum.reduce([age[::-1], 2 * nearest, 2 * age])
    return np.union1d(calls[np.argsort(rank, kind="stable")[: c.MOST_ROWS]], np.isfinite(y).argmax(0))


def _blank(task: Task, rows: Rows) -> kernels.Means:
    (count, size), players = rows.x.shape, len(task.owner)
    return kernels.Means(
        x=rows.warped.T.copy(),
        weights=np.zeros((size, players, 2 * kernels.CURVE + task.decisions)),
        link=np.zeros((players, 1 + kernels.DEGREE * task.decisions, 1 + 2 * kernels.POWERS)),
        frame=np.zeros((players, 3)),
        metric=np.zeros((size, players)),
        dual=np.zeros((players, 5, count)),
    )


def _store(posterior: Posterior, means: kernels.Means) -> None:
    belief, (weights, link) = posterior.belief, posterior.coefficients
    i, aggregate = belief.player, belief.weights[: kernels.CURVE]
    correction, crossed = weights[: kernels.CURVE] - aggregate, weights[kernels.CURVE :]
    means.weights[:, i] = np.vstack([aggregate / posterior.reach, correction, crossed]).T
    means.link[i] = np.c_[link, belief.tilt]
    means.frame[i] = posterior.mean, belief.scale, c.INDIFFERENT * belief.scale
    means.metric[posterior.partners, i], means.metric[posterior.own, i] = posterior.metric, c.OWN_LENGTH**-2
    means.dual[i] = np.outer(belief.variances[: means.dual.shape[1]], posterior.dual)
