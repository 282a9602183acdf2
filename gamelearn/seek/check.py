"""What is still in doubt at a call, and the trials that would settle it."""

from dataclasses import dataclass, replace

import numpy as np

from gamelearn.model.parallel import parallel_map
from gamelearn.seek import constants as c
from gamelearn.seek import kernels
from gamelearn.seek.model import Model
from gamelearn.seek.search import slack
from gamelearn.seek.surrogate import Posterior
from gamelearn.seek.task import Task, scatter


@dataclass(frozen=True)
class Regret:
    """By owner, in the payoffs' units."""

    gain: np.ndarray
    unit: np.ndarray  # what `tolerance` is a share of
    slack: np.ndarray

    @property
    def share(self) -> np.ndarray:
        return (self.gain - self.slack).clip(0) / np.maximum(self.unit, self.slack)

    @property
    def faint(self) -> np.ndarray:
        """Whether the own actions do too little to the payoff for a model to measure the regret."""
        return self.unit * c.SETTLED < self.slack

    @property
    def worst(self) -> float:
        return float(self.share.max())


@dataclass(frozen=True)
class Check:
    call: int
    regret: Regret
    bound: Regret
    untried: np.ndarray  # (player,): how many levels of its range
    distance: np.ndarray  # (player,): of its most doubtful small deviation, or 0 if it has none
    rows: np.ndarray  # joint actions that try those levels, and the doubtful deviations that lie far
    cornered: bool  # an owner stands at failures that only several of its decisions together could skirt
    drowned: np.ndarray  # (player,): its action counts, but the others' effects hide by how much
    passed: bool


def expected_regret(task: Task, model: Model, x: np.ndarray) -> Regret:
    """By the surrogates' mean."""
    _, gain, span = kernels.respond(
        model.means, x, task.owner, model.region.open_to(x), c.SWEEPS, c.GRID, True
    )
    if task.team:
        base, here, best = kernels.payoffs(model.means, np.array([task.baseline, x, model.point])).sum(1)
        # A baseline that is hard to beat must not make every gain a large share.
        gain, span = np.maximum(gain, best - here), np.maximum(here - base, c.FAINT * span)
    return Regret(gain, span, slack(task, model.means))


def check(task: Task, model: Model, x: np.ndarray, y: np.ndarray, call: int, *, noisy: bool) -> Check:
    point, players = x[call], np.arange(len(task.owner))
    own, played, moved = task.by_player(point), task.by_player(x), np.abs(x - point)
    low, high = (task.by_player(side) for side in model.region.open_to(point).T)
    close, failed = task.near >= (moved @ model.influence).T, np.isnan(y).T

    # The surrogates pass through the answers, so this is what each trial paid, less what others did to it.
    paid = kernels.gains(model.means, point, task.owner, played) * (close & ~failed)
    regret = expected_regret(task, model, point)
    np.maximum.at(regret.gain, task.owner, paid.max(1) * (regret.unit > 0)[task.owner])

    steps, grid = np.r_[c.OFFSETS, np.negative(c.OFFSETS)][:, None], np.linspace(0, 1, c.GRID)[:, None]
    probes = _along_axes(own, np.hstack([own + steps, 0 * own + grid])).clip(low, high)
    expected = kernels.gains(model.means, point, task.owner, probes)
    shape = len(players), task.decisions, -1
    if not noisy:
        small = expected.reshape(shape)[..., : len(steps)]
        np.maximum(small, _tips(task, model, x, y, call, probes), out=small)
    upper = expected + c.SIGMAS * _spread(task, model, point, probes)
    # Payoffs are taken to be concave nearby, so a sure loss clears the larger small steps on its side.
    for side in np.split(upper.reshape(shape)[..., : len(steps)], 2, axis=2):
        side[np.logical_or.accumulate(side < 0, axis=2)] = 0
    upper[regret.unit[task.owner] == 0] = 0  # indifferent
    most = upper.reshape(shape).max(2).clip(0).sum(1)
    bound = replace(regret, gain=np.maximum(regret.gain, task.by_owner(most)))
    allowed = task.tolerance * regret.unit / np.bincount(task.owner)
    doubted = (bound.share > task.tolerance)[task.owner, None] & (
        upper > allowed[task.owner, None] / task.decisions
    )
    size = np.abs(probes - own).max(2)
    small, large = (np.where(doubted & side, upper, 0) for side in (size <= c.FAR, size > c.FAR))
    distance = size[players, small.argmax(1)] * small.any(1)
    doubtful = players[:, None], np.argsort(-large, axis=1, kind="stable")[:, : c.DOUBTS]

    # A failed call tries a level only if no one else moved. Otherwise that level gets a call of its own.
    moving = task.by_player(moved).max(2) > c.FAR
    trial = close & (~failed | (moving.sum(0) == moving))
    levels, reach = _levels(task, own)
    hit = np.abs(levels[:, :, None] - played[:, None]).max(3) <= reach[:, None]  # (player, level, call)
    pending = ~(hit & trial[:, None]).any(2) & np.all((low <= levels) & (levels <= high), axis=2)
    room = np.where((hit & (close & failed)[:, None]).any(2), -1, c.PACK)
    # Until the levels are tried, most doubts are idle: one of them goes along, in a call as crowded as theirs.
    first = pending.sum(1, keepdims=True) > 1
    wanted = (large[doubtful] > 0) & ~(first & (np.arange(c.DOUBTS) > 0))
    room = np.c_[room, np.where(first, c.PACK, c.TIGHT).repeat(c.DOUBTS, 1)] * task.near
    rows = _pack(model, own[:, 0], np.hstack([levels, probes[doubtful]]), np.c_[pending, wanted], room)

    # A player that seems indifferent everywhere has to show it, by a move that leaves the payoff as it is.
    unproven = regret.faint[task.owner] & (high > low).any((1, 2)) & (not noisy and not task.team)
    if unproven.any():
        totals = np.array([task.by_owner(row) for row in y]).T[task.owner]
        same = np.isclose(totals, totals[:, [call]], rtol=c.JITTER, atol=0)
        unproven &= ~(moving & same).any(1)
        unproven &= expected_regret(
            task, model, scatter(task.random("anywhere"), 1, *task.limits.T)[0]
        ).faint[task.owner]
    still = task.by_player(moved).max(2) < c.JITTER
    drowned = unproven & (moving & ((~still).sum(0) == 1)).any(1)
    due, across = unproven & ~drowned, np.where(own < (low + high) / 2, high, low)
    rows = np.vstack([rows, _pack(model, own[:, 0], across, due[:, None], np.full((len(due), 1), -1))])
    untried = pending.sum(1) + due

    cornered = len(point) > len(regret.gain) and model.region.leans(point)
    passed = bound.worst <= task.tolerance and not untried.any() and not cornered
    return Check(call, regret, bound, untried, distance, rows, cornered, drowned, passed)


def _tips(
    task: Task, model: Model, x: np.ndarray, y: np.ndarray, call: int, probes: np.ndarray
) -> np.ndarray:
    """(player, decision, small probe): the most that a concave payoff through the calls nearby can gain.

    The kernels round a kink off. Its tip lies under the chords on both sides of it, as in Kelley's cutting planes.
    """
    own, steps = task.by_player(x[call]), task.by_player(x - x[call])
    others = np.where(np.isnan(y), np.inf, np.abs(x - x[call]) @ model.influence).T
    missed = np.nan_to_num(y - kernels.payoffs(model.means, x)).T
    gains = kernels.gains(model.means, x[call], task.owner, _along_axes(own, own + steps))
    gains = gains.reshape(len(own), task.decisions, -1) + (missed - missed[:, [call]])[:, None]
    expected = kernels.gains(model.means, x[call], task.owner, probes).reshape(*gains.shape[:2], -1)
    spans = np.take(c.OFFSETS, c.KINK)
    probes = (probes - own).reshape(len(own), task.decisions, -1, task.decisions)[:, :, : 2 * len(c.OFFSETS)]
    tips = np.zeros(probes.shape[:3])
    for i, d in np.ndindex(tips.shape[:2]):
        step, at = steps[i, :, d], probes[i, d, :, d]
        off = others[i] + (np.abs(steps[i]).sum(1) - np.abs(step)) * c.LEADING
        rows = np.r_[call, np.flatnonzero(np.abs(step) > c.LEADING * off)]
        rows = rows[np.argsort(off[rows], kind="stable")]
        # One call for each doubling of the step: a chord between close ones would magnify their errors.
        octave = np.sign(step[rows]) * np.ceil(np.log2(1 + np.abs(step[rows]) / c.REPEAT))
        rows = rows[np.unique(octave, return_index=True)[1]]
        t, gain = step[rows], gains[i, d, rows]
        slopes, k = np.r_[np.nan, np.diff(gain) / np.diff(t), np.nan], np.searchsorted(t, at)
        left, right = (k - 1).clip(0), k.clip(max=len(t) - 1)
        lines = gain[left] + slopes[left] * (at - t[left]), gain[right] + slopes[right + 1] * (at - t[right])
        # A kink moves with the others, so each call misplaces it by as much as they were off.
        near, far = -(expected[i, d, c.KINK] + expected[i, d, np.add(c.KINK, len(c.OFFSETS))]) / (2 * spans)
        blur = (
            max(near - far * spans[0] / spans[1], 0)
            * (min(at.max(), -at.min()) >= spans[1])
            * (off[rows][left] + off[rows][right])
            / 2
        )
        nearest = np.argsort(others[i] + np.abs(steps[i]).sum(1), kind="stable")[: c.WITNESSES]
        tips[i, d] = (np.nan_to_num(np.fmin(*lines)) + blur + np.ptp(missed[i, nearest]) / 2) * (at != 0)
    return tips


def _spread(task: Task, model: Model, point: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """(player, probe): the standard deviation of the owner's gain, through the payoffs that it touches most."""
    players, count, decisions = probes.shape

    def variances(i: int) -> tuple[np.ndarray, np.ndarray]:
        movers = np.unique(np.flatnonzero(model.means.metric[:, i]) // decisions)
        movers = movers[task.owner[movers] == task.owner[i]]
        moved = np.tile(point.reshape(players, decisions), (len(movers), count, 1, 1))
        moved[np.arange(len(movers)), :, movers] = probes[movers]
        x = np.vstack([model.rows.x, point, moved.reshape(-1, len(point))])
        y = np.r_[model.y[:, i], np.full(len(x) - len(model.y), np.nan)]
        posterior = Posterior(model.fitted[i], replace(model.rows, x=x), y)
        return movers, posterior.change_variance(len(model.y)).reshape(len(movers), count)

    total = np.zeros((players, count))
    for movers, variance in parallel_map(variances, range(players), "Checking"):
        total[movers] += variance
    return np.sqrt(total)


def _levels(task: Task, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(player, level, decision): each decision across its range, then all at once; and how near a try must be."""
    count = int(np.clip(c.TRIAL_ROWS // (2 * own.size - len(own)), *c.TRIALS))
    joint = scatter(
        task.random("levels"), count * (task.decisions - 1), *np.outer([0, 1], np.ones(task.decisions))
    )
    levels = np.hstack([_along_axes(own, 0 * own + np.linspace(0, 1, count)[:, None]), 0 * own + joint])
    reach = np.full(levels.shape[1], 0.4 / (count - 1))
    reach[: count * task.decisions].reshape(-1, count)[:, [0, -1]] = c.RADIUS[0]  # the bounds themselves
    return levels.clip(*map(task.by_player, task.limits.T)), reach


def _along_axes(own: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each decision in turn takes its `values` (player, level, decision), while the others stay at `own`."""
    return np.hstack([np.where(axis, values, own) for axis in np.eye(own.shape[2])])


def _pack(
    model: Model, own: np.ndarray, levels: np.ndarray, pending: np.ndarray, room: np.ndarray
) -> np.ndarray:
    """Rows in which many players deviate, and each feels at most its `room`: a weighted colouring by first fit."""
    players = len(own)
    influence, (who, which) = model.influence.reshape(*own.shape, players), np.nonzero(pending)
    moves = np.abs(levels[who, which] - own[who])
    rows: list[np.ndarray] = []
    felt, bearable = np.zeros((0, players)), np.zeros((0, players))
    for k in np.argsort(-moves.sum(1), kind="stable"):
        i, push, limit = who[k], moves[k] @ influence[who[k]], room[who[k], which[k]]
        fits = np.isinf(bearable[:, i]) & (felt[:, i] <= limit) & np.all(felt + push <= bearable, axis=1)
        row = np.r_[fits, True].argmax()
        if row == len(rows):
            rows.append(own.copy())
            felt, bearable = np.vstack([felt, 0 * push]), np.vstack([bearable, np.full(players, np.inf)])
        rows[row][i], bearable[row, i] = levels[i, which[k]], limit
        felt[row] += push
    return np.reshape(rows, (-1, own.size))
