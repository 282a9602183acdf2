"""The result of a search, as a dataset and in words."""

from typing import Any

import numpy as np
import xarray as xr

from gamelearn.model.schema import Variable, build
from gamelearn.seek import constants as c
from gamelearn.seek import kernels
from gamelearn.seek.goal import Goal
from gamelearn.seek.rounds import Advice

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
    "sample_condition": Variable(("sample",), "its condition"),
    "condition_converged": Variable(("condition",), "the answer for this condition passed its check"),
    "condition_verdict": Variable(("condition",), "what was found for this condition, in words"),
    "condition_calls": Variable(("condition",), "joint actions that were asked under this condition"),
    "sample_payoff": Variable(("sample", "player"), "its payoffs, NaN where missing"),
}
RESERVED = {*VARIABLES, "replicate", "condition", "player", "decision", "round", "sample"}


def point(goal: Goal, advice: Advice, actions: np.ndarray) -> xr.Dataset:
    """The answer among `actions`. Without one that has a payoff, it is the baseline."""
    owner, baseline = goal.task.owner, goal.outside(goal.task.baseline)[0]
    estimates = ("payoff", "baseline_payoff", "regret", "regret_high", "regret_unit", "untried", "noise")
    values: dict[str, Any] = dict.fromkeys(estimates, np.full(len(owner), np.nan))
    calls = [advice.best] if len(advice.usable) else []
    if advice.ready:
        answer = advice.answer
        calls, noise = [answer.call], np.array([belief.noise for belief in advice.model.beliefs])
        payoffs = kernels.payoffs(advice.model.means, np.array([advice.x[answer.call], goal.task.baseline]))
        regrets = np.array([advice.expected.gain, answer.bound.gain, answer.regret.unit])[:, owner]
        regrets[:, answer.drowned] = np.nan
        values = dict(
            zip(estimates, [*payoffs, *regrets, 1.0 * answer.untried, noise * advice.noisy], strict=True)
        )
    if calls and not (advice.ready and advice.noisy):  # an exact answer is better than any estimate
        at_baseline = np.flatnonzero((advice.x == goal.task.baseline).all(1))
        for name, y in zip(estimates, advice.y[[*calls, *at_baseline[:1]]], strict=False):
            values[name] = np.where(np.isnan(y), values[name], y)
    values |= {"action": actions[calls[0]] if calls else baseline, "baseline_action": baseline}
    values |= {"owner": goal.owned[1][owner], "converged": advice.converged, "verdict": verdict(goal, advice)}
    return _built(goal, values)


def lookup(
    each: list[xr.Dataset], conditions: list[dict], weights: np.ndarray, which: np.ndarray
) -> xr.Dataset:
    """The points of all conditions, with their keywords and weights as coordinates."""
    shared = ("owner", "baseline_action")
    found = xr.concat(each, "condition", data_vars=[name for name in each[0].data_vars if name not in shared])
    passed = found["converged"].values.ravel()
    values = {
        "converged": passed.all(),
        "verdict": f"{'Converged' if passed.all() else 'Not converged'}: the answers for {passed.sum():,} of "
        f"{len(each):,} conditions passed their check.",
        "condition_converged": passed,
        "condition_verdict": found["verdict"].values.ravel(),
        "condition_calls": np.bincount(which, minlength=len(each)),
        "sample_condition": which,
    }
    columns = {name: [row[name] for row in conditions] for name in conditions[0]} | {
        "weight": weights.tolist()
    }
    coords = {
        name: xr.Variable("condition", _labels(column), {"long_name": name})
        for name, column in columns.items()
    }
    summary = build(VARIABLES, values, replicate=found["replicate"].item())
    return found.transpose("replicate", "condition", ...).assign(summary.data_vars).assign_coords(coords)


def graph(goal: Goal, estimate: xr.Dataset | None, unsettled: float) -> xr.Dataset:
    converged = unsettled <= goal.tolerance
    words = f"for {1 - unsettled:.0%} of the players, the last round has confirmed their neighbours."
    found = _built(
        goal, {"converged": converged, "verdict": f"{'Converged' if converged else 'Not converged'}: {words}"}
    )
    return found if estimate is None else estimate.assign(found.data_vars)


def history(goal: Goal, progress: np.ndarray, actions: np.ndarray, payoffs: np.ndarray) -> xr.Dataset:
    """From each round's calls, regret and total, and from all answers."""
    calls, regret, total = progress.T
    values = {
        "calls": int(calls[-1]),
        "round_calls": calls.astype(int),
        "round_regret": regret,
        "round_total": total,
    }
    return _built(goal, values | {"sample_action": actions, "sample_payoff": payoffs})


def _built(goal: Goal, values: dict[str, Any]) -> xr.Dataset:
    attrs = {"seek": goal.seek, "tolerance": goal.tolerance}
    return build(VARIABLES, values, {"player": goal.players}, attrs, goal.replicate)


def _labels(column: list) -> np.ndarray:
    texts = any(isinstance(value, str) for value in column)
    return np.array(list(map(str, column)), object) if texts else np.array(column)


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def verdict(goal: Goal, advice: Advice) -> str:
    if not advice.ready:
        lent = advice.lent and len(advice.x) > 2
        return "Not converged. " + (
            "The answer of a similar condition was tried, and no more."
            if lent
            else "There are too few answers to tell anything."
        )
    answer = advice.answer
    expected, most = _percent(advice.expected.worst), _percent(answer.bound.worst)
    of = "the gain over the baseline" if goal.task.team else "the range of its payoff"
    if answer.drowned.any():
        return (
            f"Not converged. For {answer.drowned.sum():,} of the players, such as {goal.players[answer.drowned.argmax()]!r}, "
            "the others' actions move the payoff so much more than its own that its best action cannot be told. "
            "Leave out of such a payoff the part that the own action does not change."
        )
    if advice.converged:
        bound = answer.bound
        resolved = np.max(bound.gain[~bound.faint] / bound.unit[~bound.faint], initial=goal.tolerance)
        who = "the team can gain no" if goal.task.team else "no one who moves alone can gain"
        words = f"Converged: each decision was tried across its range, and {who} more than {_percent(resolved)} of {of}."
        faint = goal.owned[1][bound.faint]
        return words + bool(len(faint)) * (
            f" The exception is {len(faint):,} whose own action does too little to their payoff to measure that,"
            f" such as {''.join(map(repr, faint[:1]))}; they count as indifferent."
        )
    worst = goal.owned[1][answer.bound.share.argmax()]
    sentences = [
        f"The team is expected to gain a further {expected} of {of}, and at most {most}."
        if goal.task.team
        else f"The most that anyone is expected to gain by moving alone is {expected} of {of}; {worst!r} may gain up to {most}."
    ]
    if advice.model.restless > 0.5 and answer.regret.worst > max(c.SETTLED, goal.tolerance):
        sentences.insert(0, "There seems to be no pure equilibrium, and this is the call of least regret.")
    if untried := np.count_nonzero(answer.untried):
        sentences.append(f"Part of the range of {untried:,} of the players is untried at this point.")
    if answer.cornered:
        sentences.append(
            "The point borders on actions where the simulator fails; a better one may lie along them."
        )
    if advice.noisy:
        sentences.append("Noise, or what the fit cannot tell from it, limits the precision.")
    return " ".join(["Not converged.", *sentences])
