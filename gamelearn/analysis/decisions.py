"""From an estimate to decisions: where play settles, what is best for all, and what if some are held."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from gamelearn.analysis.findings import Finding, Simulate, Values, checks, intervals
from gamelearn.errors import InputError
from gamelearn.estimate.reference import with_reference
from gamelearn.files.by_player import read_baseline
from gamelearn.model.arguments import Baseline, Owners, expect_datasets
from gamelearn.play import results, solve, support
from gamelearn.play.problem import HELD, Problem
from gamelearn.play.search import Point
from gamelearn.play.variables import KINDS
from gamelearn.settings.play import PlaySettings

EXAMINED = 4  # equilibria, from the first, that get intervals and are checked
INTERVALS = (
    "Intervals are at 90%. They grow with the distance from the samples and with what the model lacks, "
    "and leave out confounding."
)


def decide(
    estimate: xr.Dataset,
    samples: xr.Dataset | None = None,
    settings: PlaySettings | dict[str, Any] | None = None,
    *,
    owners: Owners | None = None,
    baseline: Baseline | None = None,
    seed: int = 0,
    game: xr.Dataset | None = None,
    simulate: Simulate | None = None,
) -> xr.Dataset:
    """Compare the equilibria, the team optimum, today's play and what-if scenarios, with intervals and advice.

    Parameters
    ----------
    estimate
        A learned or true game, of one replicate.
    samples
        Needed only for an estimate that release 0.1 made.
    settings
        Those of the config's `equilibria`: `what_if`, which is `{scenario: {player: action}}` for players
        that are held while the rest settle, and `starts`.
    owners, seed
        As for `equilibria`.
    baseline
        What is played today: a number, `{player: action}`, a table, or `False` for none. By default it is the
        samples' typical action, unless `game` or `simulate` is given.
    game
        The true game, in which the points are then checked.
    simulate
        A function from actions (point, player, decision) to payoffs (point, player), which checks them in one
        call.

    Returns
    -------
    Dataset
        What `equilibria` returns, and the same variables with the prefixes `team_`, `baseline_` and
        `what_if_`; their 90% intervals; and the `advice`, which is `team optimum` or `baseline`.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> estimate = gamelearn.learn(gamelearn.query_oracle(game, samples=100, sigma=0.1))
    >>> decided = gamelearn.decide(estimate, settings={"what_if": {"strike": {"p3": 0.0}}}, baseline=0.5)
    >>> print(decided["advice"].item())
    team optimum
    """
    given = {"samples": samples, "game": game}
    expect_datasets(estimate=estimate, **{name: each for name, each in given.items() if each is not None})
    settings = PlaySettings.parse(settings or {})
    if any(each is not None and each.sizes.get("replicate") != 1 for each in (estimate, samples)):
        raise InputError(
            "Expected the estimate and samples of one replicate, such as `.isel(replicate=[0])`."
        )
    if samples is not None and "r2" in estimate and "reference_action" not in estimate:
        estimate = with_reference(estimate, samples)
    problem = Problem.from_dataset(estimate, owners, refits=settings.refits)
    scenarios = {name: problem.holding(hold, f"what_if.{name}") for name, hold in settings.what_if.items()}
    where = "true game" if game is not None else "simulator" if simulate else ""
    today = None
    if baseline is not False and (baseline is not None or (problem.uncertainty and not where)):
        today = read_baseline(
            baseline, problem.game.players, estimate.get("decision_name", estimate["decision"]).values
        )
        today = np.where(np.isnan(today), problem.actions(problem.typical), today)

    found, others = solve.settle(problem, settings.starts, seed), []
    for held in scenarios.values():  # play moves to the nearest stable equilibrium
        some = solve.settle(held, settings.starts, seed, [found[0].t])
        some.sort(key=lambda one: (bool(one.objection), not one.stable, np.abs(one.t - found[0].t).sum()))
        others.append(Finding("what_if_", held, some[0], some))
    others += [] if today is None else [Finding("baseline_", problem, _baseline(problem, today))]
    findings = [Finding("", problem, one) for one in found[:EXAMINED]]
    near = [one.point.t for one in findings + others if one.prefix != "what_if_"]
    t = support.team_optimum(problem, settings.starts, seed, near)
    if today is not None and not others[-1].point.objection:
        t = support.credible_step(problem, others[-1].point.t, t)
    best, team = solve.given(problem, t), len(findings)
    findings += [Finding("team_", problem, best), *others]

    every = results.point_values(problem, [finding.point for finding in findings])
    origins = {"gain": 0}
    if today is not None:
        every["action"][-1], origins["gain_over_baseline"] = today, len(findings) - 1
    every |= {name: every["total"] - every["total"][at] for name, at in origins.items()}
    every |= intervals(findings, origins) if problem.uncertainty else {}
    every |= checks(findings, every, origins, owners, game, simulate)
    for k in np.flatnonzero(every["check"] != "agrees") if where == "simulator" else ():
        findings[k].point.objection = "check"
    if problem.judged:
        every["supported"] = np.array([not finding.point.objection for finding in findings])
    advice = _advice(every, team, best, where == "simulator")
    comparable = not findings[-1].point.objection or every["total"][-1] > every["total"][team]
    if advice == "baseline" and where != "simulator" and comparable:
        for value in every.values():  # the samples support nothing better
            value[team] = value[-1]

    values: dict[str, Any] = {
        "uncertainty": INTERVALS if problem.uncertainty else "",
        "checked_in": where,
        "advice": advice,
    }
    values |= results.equilibrium_values(problem, found) | _anarchy(problem, found, every, team, where)
    values |= _by_kind(every, findings, results.point_values(problem, found), origins)
    coords: dict[str, Any] = {"bound": ["low", "high"]} if problem.uncertainty else {}
    if outcomes := others[: len(scenarios)]:
        coords["scenario"] = list(scenarios)
        values["what_if_is_equilibrium"] = [one.point.is_equilibrium for one in outcomes]
        values["what_if_held"] = [one.problem.roles == HELD for one in outcomes]
        values["what_if_verdict"] = [results.verdict(one.problem, one.among) for one in outcomes]
    return results.dataset(estimate, values, coords)


def _by_kind(every: Values, findings: list[Finding], equilibria: Values, origins: dict[str, int]) -> Values:
    """The variables under their prefixes. Equilibria that were not examined have only the plain ones."""
    values, prefixes = {}, np.array([finding.prefix for finding in findings])
    for name, value in every.items():
        for prefix in dict.fromkeys(prefixes.tolist()):
            values[prefix + name] = value[prefixes == prefix][... if KINDS[prefix][0] else 0]
        if more := len(equilibria["total"]) - len(values[name]):
            blank = np.full((more, *value.shape[1:]), "" if name == "check" else np.nan, value.dtype)
            values[name] = np.concatenate([values[name], blank])
    return (
        values | equilibria | {name: equilibria["total"] - every["total"][at] for name, at in origins.items()}
    )


def _baseline(problem: Problem, actions: np.ndarray) -> Point:
    """Nothing is predicted for one that lies outside the samples."""
    one = solve.given(problem, problem.unit(actions))
    if problem.outside(actions).any():
        one.objection, one.payoff, one.regret = "far", one.payoff + np.nan, one.regret + np.nan
    return one


def _advice(every: Values, team: int, best: Point, simulated: bool) -> str:
    """A check in the simulator overrules the prediction."""
    if "gain_over_baseline" not in every:
        return "" if best.objection else "team optimum"
    if simulated and every["check"][-1] != "failed":
        gain = every["true_gain_over_baseline"][team]
    else:
        gain = np.min(every.get("gain_over_baseline_interval", every["gain_over_baseline"])[team]) * (
            not best.objection
        )
    return "team optimum" if gain > 1e-12 * np.nansum(np.abs(best.payoff)) else "baseline"


def _anarchy(problem: Problem, found: list[Point], every: Values, team: int, where: str) -> dict[str, Any]:
    """From the simulator's totals, which count every player, if it was asked at each point that matters."""
    counted, reason = [k for k, one in enumerate(found) if not k or not one.objection], ""
    kind = "true_" if where == "simulator" and counted[-1] < team else ""
    totals = every["true_total"] if kind else [results.total(problem, one.payoff) for one in found]
    best, worst = every[f"{kind}total"][team], min(totals[k] for k in counted)
    if not problem.known.any():
        reason = "no player's payoff is known"
    elif not found[0].is_equilibrium:
        reason = "no pure equilibrium was found"
    elif found[0].objection:
        reason = "the samples do not support an equilibrium"
    elif "supported" in every and not every["supported"][team]:
        reason = "the samples do not support the team optimum"
    elif worst <= 1e-9 * np.nansum(np.abs(every["payoff"][team])):
        reason = "the total payoff at the worst equilibrium is not positive"
    return {"price_of_anarchy": np.nan if reason else max(best / worst, 1.0), "anarchy_reason": reason}
