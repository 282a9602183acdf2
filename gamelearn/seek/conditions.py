"""One search under each of many conditions, with one budget. Conditions that are alike follow a leader."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gamelearn.seek import constants as c
from gamelearn.seek.model import Model
from gamelearn.seek.rounds import Advice
from gamelearn.seek.task import Task

# The calls of the first round that every condition is asked: the baseline, and one far from it.
PROBES = [0, 2]


@dataclass(frozen=True)
class Portfolio:
    """A pure function of the answers, like `Advice`. `memo` only saves work while answers are appended."""

    task: Task
    weights: np.ndarray  # (condition,)
    which: np.ndarray  # (call,): its condition
    x: np.ndarray
    y: np.ndarray
    memo: dict[int, tuple[object, Advice]] = field(default_factory=dict)

    @cached_property
    def _probed(self) -> np.ndarray:
        """(2, condition, player): the baseline's payoffs, and what the probe changes."""
        pairs = (self.y[self.which == k][:2] for k in range(len(self.weights)))
        none = np.zeros((2, len(self.task.owner)))
        return np.nan_to_num(
            np.stack([np.diff(y, axis=0, prepend=0) if len(y) == 2 else none for y in pairs], 1)
        )

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.linalg.norm(self._probed[1], axis=1).clip(1e-100)

    @cached_property
    def _likeness(self) -> np.ndarray:
        """The lesser of two cosines: of the responses, and of who is ahead at the baseline, unless that is faint."""
        levels, responses = self._probed / self._sizes[:, None]
        ahead = np.c_[levels - levels.mean(1, keepdims=True), np.full(len(levels), c.FAINT)]
        ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
        return np.minimum(responses @ responses.T, ahead @ ahead.T)

    @cached_property
    def leader(self) -> np.ndarray:
        """For each condition, the one that it follows: of those alike, the first to go on, or the most typical."""
        alike, conditions = self._likeness > c.ALIKE, range(len(self.weights))
        began = [
            np.flatnonzero(self.which == k)[len(PROBES) :].min(initial=len(self.which)) for k in conditions
        ]
        typical = (self._likeness - c.ALIKE).clip(0) @ (self.weights * self._sizes)
        leader = np.full(len(self.weights), -1)
        for k in np.lexsort((-typical, began)):
            if leader[k] < 0:
                leader[(leader < 0) & alike[k]] = leader[k] = k
        return leader

    def advice(self, k: int) -> Advice:
        """A follower starts from the model of its leader, as soon as that has one."""
        x, y = self.x[self.which == k], self.y[self.which == k]
        ahead = self.advice(self.leader[k]) if self.leader[k] != k else None
        source = (self.leader[k], len(ahead.x)) if ahead and ahead.ready else None
        before, known = self.memo.get(k, (None, None))
        if known and before == source and len(known.x) == len(x):
            return known
        lent = self._scaled(ahead, k) if ahead and source else None
        self.memo[k] = source, Advice(self.task, x, y, known.memo if known and before == source else [], lent)
        return self.memo[k][1]

    def _scaled(self, ahead: Advice, k: int) -> Model:
        ratio = self._sizes[k] / self._sizes[self.leader[k]]
        beliefs = [replace(belief, scale=belief.scale * ratio) for belief in ahead.model.beliefs]
        return replace(ahead.model, beliefs=beliefs, point=ahead.x[ahead.best])

    def within(self, calls: int, among: np.ndarray) -> dict[int, np.ndarray]:
        """The next batch of each condition `among` those given, for a run that may make so many more calls."""
        if len(self.weights) == 1:
            return {0: self.advice(0).within(calls)}
        asked = np.bincount(self.which, minlength=len(self.weights))
        if (asked[among] < 2).any():
            probes = Advice(self.task, self.x[:0], self.y[:0]).batch()[PROBES]
            by_weight = sorted(among, key=lambda k: -self.weights[k])
            return _cut({k: probes[asked[k] :] for k in by_weight}, calls)
        stakes = {k: self._stake(k) for k in among if not self.advice(k).finished}
        ranked = sorted(stakes, key=lambda k: -stakes[k])
        # The last calls try each leader's point, and then each follower's, which may be its leader's answer.
        if (room := calls - len(ranked)) > 0 and ranked:
            chosen = [k for k in ranked if stakes[k] >= c.URGENT * stakes[ranked[0]]]
            return _cut({k: self._batch(k) for k in chosen}, room)
        leaders = [k for k in ranked if self.leader[k] == k]
        last = leaders if calls > len(ranked) - len(leaders) else [k for k in ranked if k not in leaders]
        return _cut({k: self.advice(k).batch()[:1] for k in last}, calls)

    def _batch(self, k: int) -> np.ndarray:
        """A team's follower first tries its leader's answer, and a long check must not starve the others."""
        advice = self.advice(k)
        trying = self.leader[k] != k and len(advice.x) == len(PROBES)
        return advice.batch()[: (1 if trying else self.task.opening) if self.task.team else None]

    def _stake(self, k: int) -> float:
        """The weighted gain that the next round of this condition may find, for each call: later rounds are larger."""
        advice, ahead = self.advice(k), self.advice(self.leader[k])
        if advice.ready:
            share = max(min(advice.regret, 1), self._unseen(advice)) * min(
                self.task.opening / len(advice.x), 1
            )
        elif advice is ahead:
            share = 1
        else:  # it gains by waiting, and then as much as it differs
            differs = max(1 - self._likeness[k, self.leader[k]] ** 2, c.SETTLED)
            if (
                self.task.team and ahead.ready
            ):  # one call tries the leader's answer, and shows how well it serves
                served = self._gained(k) / max(self._gained(self.leader[k]), 1e-100)
                differs = max(differs, (1 - min(served, 1)) ** 2 if len(advice.x) > len(PROBES) else c.UNSEEN)
            share = differs * (ahead.ready and ahead.regret < 1 - c.ALIKE)
        size = self.weights * (self._sizes if self.task.team else 1)
        source = k if advice.ready else self.leader[k]
        if self.task.team and self.advice(source).ready:  # of what there is to gain
            share *= self._gained(source) + c.PROMISE
        waiting = [
            j for j in np.flatnonzero(self.leader == k).tolist() if j != k and not self.advice(j).ready
        ]
        return share * size[[k, *waiting]].sum()

    def _gained(self, k: int) -> float:
        """By the best call over the baseline, in units of the response to the probe."""
        totals = np.nansum(self.advice(k).y, axis=1)
        return float(np.max(totals[self.advice(k).usable] - totals[0], initial=0) / self._sizes[k])

    def _unseen(self, advice: Advice) -> float:
        """The share of the gain that a model of so few calls tends to overlook."""
        return c.UNSEEN / (len(advice.x) / self.task.opening + bool(advice.lent)) ** 2


def _cut(batches: dict[int, np.ndarray], calls: int) -> dict[int, np.ndarray]:
    starts = np.cumsum([0, *map(len, batches.values())])
    return {
        k: rows[: max(calls - start, 0)] for (k, rows), start in zip(batches.items(), starts, strict=False)
    }
