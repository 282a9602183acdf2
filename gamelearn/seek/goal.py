"""A search in the user's terms: named players, their own units, and the result as a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.files.by_player import read_baseline, read_owners
from gamelearn.model.schema import Variable, build
from gamelearn.seek import constants as c
from gamelearn.seek import kernels
from gamelearn.seek.rounds import Advice
from gamelearn.seek.task import Task
from gamelearn.settings import limits

VARIABLES = {
    "action": Variable(("player", "decision"), "the best joint action, which the simulator was asked"),
    "payoff": Variable(("player",), "payoff there; under noise, the estimate of its mean"),
    "regret": Variable(("player",), "what the player's owner is expected to gain by moving alone"),
    "regret_high": Variable(("player",), "upper bound on that gain"),
    "regret_unit": Variable(("player",), "what `tolerance` is a share of"),
    "untried": Variable(("player",), "levels of the player's range that have not been tried there"),
    "noise": Variable(("player",), "standard deviation of the noise in the payoff"),
    "owner": Variable(("player",), "who sets the player's action, and whose regret it shows"),
    "baseline_action": Variable(("player", "decision"), "what is played today, by default mid-range"),
    "baseline_payoff": Variable(("player",), "payoff at the baseline"),
    "converged": Variable((), "the answer passed its check in the simulator"),
    "verdict": Variable((), "what was found, and what is still in doubt, in words"),
    "calls": Variable((), "joint actions that the search asked for"),
    "round_calls": Variable(("round",), "calls up to the end of the round"),
    "round_regret": Variable(
        ("round",), "what was expected of the best call then, in the terms of `tolerance`"
    ),
    "round_total": Variable(("round",), "sum of the payoffs of the best call then"),
    "sample_action": Variable(("sample", "player", "decision"), "each joint action that was answered"),
    "sample_payoff": Variable(("sample", "player"), "its payoffs, NaN where missing"),
}


@dataclass(frozen=True)
class Goal:
    seek: str
    players: list[str]
    bounds: np.ndarray  # (player, decision, 2)
    tolerance: float
    owners: Any
    baseline: Any
    seed: int
    replicate: int
    labels: Sequence[Any] = ()  # of the decisions, where they have names

    @cached_property
    def owned(self) -> tuple[np.ndarray, np.ndarray]:
        """Each player's position among the owners, and their names."""
        owned = read_owners(self.owners, self.players)
        return (0 * owned[0], np.array(["team"], object)) if self.seek == "team_optimum" else owned

    @cached_property
    def task(self) -> Task:
        (low, high), decisions = np.moveaxis(self.bounds, -1, 0), self.bounds.shape[1]
        if low.size > limits.SOUGHT:
            raise InputError(f"seek: {low.size:,} decisions in all are past the limit of {limits.SOUGHT:,}.")
        given = read_baseline(self.baseline, self.players, self.labels or range(decisions))
        for player, decision in np.argwhere((given < low) | (given > high))[:1]:
            raise InputError(
                f"baseline: {given[player, decision]:g} for player {self.players[player]!r} is outside its "
                f"bounds [{low[player, decision]:g}, {high[player, decision]:g}]."
            )
        box = np.where((high > low).reshape(-1, 1), [0.0, 1.0], 0.5)
        baseline = np.nan_to_num(self.inside(given)[0], nan=0.5)
        team = self.seek == "team_optimum"
        return Task(
            self.owned[0], decisions, box, baseline, team, self.tolerance, (self.seed, self.replicate)
        )

    def inside(self, actions: np.ndarray) -> np.ndarray:
        """From (row, player, decision) to rows in the unit box."""
        low, high = self.bounds.reshape(-1, 2).T
        shares = (actions.reshape(-1, len(low)) - low) / np.where(high > low, high - low, 1)
        return np.where(high > low, shares.clip(0, 1), 0.5)

    def outside(self, x: np.ndarray) -> np.ndarray:
        low, high = self.bounds.reshape(-1, 2).T
        return (low * (1 - x) + high * x).clip(low, high).reshape(-1, *self.bounds.shape[:2]) + 0.0

    def solution(self, advice: Advice, actions: np.ndarray, progress: np.ndarray) -> xr.Dataset:
        """The result, from the final advice and each round's calls, regret and total."""
        unknown, owner = np.full(len(self.players), np.nan), self.task.owner
        values: dict[str, Any] = dict.fromkeys(VARIABLES, unknown) | {
            "converged": advice.converged,
            "verdict": self.verdict(advice),
        }
        if not len(advice.usable):
            raise InputError(f"The simulator gave no payoff at any of {len(actions):,} joint actions.")
        call = advice.usable[np.nansum(advice.y[advice.usable], 1).argmax() if self.task.team else 0]
        if advice.ready:
            answer, call = advice.answer, advice.answer.call
            points = np.array([advice.x[call], self.task.baseline])
            values["payoff"], values["baseline_payoff"] = kernels.payoffs(advice.model.means, points)
            values |= {
                "regret": answer.regret.gain[owner],
                "regret_high": answer.bound.gain[owner],
                "regret_unit": answer.regret.unit[owner],
                "untried": answer.untried.astype(float),
                "noise": np.array([belief.noise for belief in advice.model.beliefs]) * advice.noisy,
            }
        at_baseline = np.flatnonzero((advice.x == self.task.baseline).all(1))
        for name, y in zip(("payoff", "baseline_payoff"), advice.y[[call, *at_baseline[:1]]], strict=False):
            if not (advice.ready and advice.noisy):  # an exact answer is better than any estimate
                values[name] = np.where(np.isnan(y), values[name], y)
        values |= {
            "action": actions[call],
            "owner": self.owned[1][owner],
            "baseline_action": self.outside(self.task.baseline)[0],
            "calls": int(progress[-1, 0]),
            "round_calls": progress[:, 0].astype(int),
            "round_regret": progress[:, 1],
            "round_total": progress[:, 2],
            "sample_action": actions,
            "sample_payoff": advice.y,
        }
        attrs = {"seek": self.seek, "tolerance": self.tolerance}
        return build(VARIABLES, values, {"player": self.players}, attrs, self.replicate)

    def verdict(self, advice: Advice) -> str:
        if not advice.ready:
            return "Not converged. There are too few answers to tell anything."
        answer = advice.answer
        expected, most = (f"{float(f'{100 * each.worst:.2g}'):g}%" for each in (answer.regret, answer.bound))
        of = "the gain over the baseline" if self.task.team else "the range of its payoff"
        if advice.converged:
            who = "the team can gain no" if self.task.team else "no one who moves alone can gain"
            return f"Converged: each decision was tried across its range, and {who} more than {100 * self.tolerance:g}% of {of}."
        worst = self.owned[1][answer.bound.share.argmax()]
        sentences = [
            f"The team is expected to gain a further {expected} of {of}, and at most {most}."
            if self.task.team
            else f"The most that anyone is expected to gain by moving alone is {expected} of {of}; {worst!r} may gain up to {most}."
        ]
        if advice.model.unrest > max(c.SETTLED, self.tolerance):
            sentences.insert(
                0, "There seems to be no pure equilibrium, and this is the call of least regret."
            )
        if untried := np.count_nonzero(answer.untried):
            sentences.append(f"Part of the range of {untried:,} of the players is untried at this point.")
        if answer.cornered:
            sentences.append(
                "The point borders on actions where the simulator fails; a better one may lie along them."
            )
        if advice.noisy:
            sentences.append("Noise, or what the fit cannot tell from it, limits the precision.")
        return " ".join(["Not converged.", *sentences])
