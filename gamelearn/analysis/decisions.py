"""From an estimate to decisions: where play settles, what is best for all, and what if some are held."""

from typing import Any

import numpy as np
import xarray as xr

from gamelearn.analysis.findings import Finding, Simulate, Values, checks, intervals
from gamelearn.errors import InputError
from gamelearn.estimate.reference import with_reference
from gamelearn.files.by_player import read_baseline
from gamelearn.model.arguments import expect_datasets
from gamelearn.play import results, solve, support
from gamelearn.play.problem import HELD, Problem
from gamelearn.play.search import Point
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
    owners: Any = None,
    baseline: Any = None,
    seed: int = 0,
    game: xr.Dataset | None = None,
    simulate: Simulate | None = None,
) -> xr.Dataset:
    """Equilibria, the team optimum and the scenarios of one replicate, with intervals and advice.

    Args:
        estimate: a learned or true game.
        samples: needed only for an estimate that release 0.1 made.
        settings: those of the config's `equilibria`.
        owners: as for `equilibria`.
        baseline: what is played today: a number, `{player: action}`, a table, or False for none. By default
            it is the samples' typical action, unless `game` or `simulate` is given.
        seed: of the searches.
        game: the true game, in which the points are checked.
        simulate: checks them in one call, from actions (point, player, decision) to payoffs (point, player).

    >>> decide(estimate, settings={"what_if": {"strike": {"p03": 0.0}}}, baseline=0.5)
    """
    expect_datasets(
        estimate=estimate,
        **{name: each for name, each in (("samples", samples), ("game", game)) if each is not None},
    )
    settings = PlaySettings.parse(settings or {})
    if any(each is not None and each.sizes.get("replicate") != 1 for each in (estimate, samples)):
        raise InputError(
            "Expected the estimate and samples of one replicate, such as `.isel(replicate=[0])`."
        )
    if samples is not None and "r2" in estimate and "reference_action" not in estimate:
        estimate = with_reference(estimate, samples)
    problem = Problem.from_dataset(estimate, owners)
    scenarios = {name: problem.holding(hold, f"what_if.{name}") for name, hold in settings.what_if.items()}
    today = None
    if baseline is not False and (
        baseline is not None or (problem.uncertainty and game is None and not simulate)
    ):
        today = read_baseline(baseline, problem.game.players, estimate["decision"].values)
        today = np.where(np.isnan(today), problem.actions(problem.typical), today)

    found = solve.settle(problem, settings.starts, seed)
    near = [one.t for one in found[:EXAMINED]] + (
        [] if today is None else [problem.team.project(problem.unit(today))]
    )
    best = solve.given(problem, support.team_optimum(problem, settings.starts, seed, near))
    outcomes = [solve.settle(held, settings.starts, seed, [found[0].t]) for held in scenarios.values()]
    findings = [Finding("", problem, one) for one in found] + [Finding("team_", problem, best)]
    for held, some in zip(scenarios.values(), outcomes, strict=True):  # play moves to the nearest stable one
        some.sort(key=lambda one: (bool(one.objection), not one.stable, np.abs(one.t - found[0].t).sum()))
        findings.append(Finding("what_if_", held, some[0]))
    if today is not None:
        findings.append(Finding("baseline_", problem, _baseline(problem, today)))

    examined = [k for k, finding in enumerate(findings) if k < EXAMINED or finding.prefix]
    origins = {"gain": 0} | ({} if today is None else {"gain_over_baseline": len(examined) - 1})
    chosen, where = (
        [findings[k] for k in examined],
        "true game" if game is not None else "simulator" if simulate else "",
    )
    more = results.point_values(problem, [finding.point for finding in chosen])
    if today is not None:
        more["action"][-1] = today
    more |= intervals(chosen, origins) if problem.uncertainty else {}
    more |= checks(chosen, more, origins, game, simulate)
    for finding, check in zip(chosen, more["check"] if where == "simulator" else (), strict=False):
        finding.point.objection = finding.point.objection if check == "agrees" else "check"
    every = results.point_values(problem, [finding.point for finding in findings])
    every |= {name: every["total"] - every["total"][examined[at]] for name, at in origins.items()}
    for name in (name for name in more if name not in every or name == "action"):
        blank = np.full(
            (len(findings), *more[name].shape[1:]), "" if name == "check" else np.nan, more[name].dtype
        )
        every.setdefault(name, blank)[examined] = more[name]

    values = results.equilibrium_values(problem, found) | _anarchy(problem, found, best)
    values |= {
        "uncertainty": INTERVALS if problem.uncertainty else "",
        "checked_in": where,
        "advice": _advice(every, len(found), best, where == "simulator"),
    }
    if values["advice"] == "baseline" and where != "simulator" and not findings[-1].point.objection:
        for value in every.values():  # the samples support nothing better
            value[len(found)] = value[-1]
    prefixes = np.array([finding.prefix for finding in findings])
    for prefix in dict.fromkeys(prefixes.tolist()):
        at = np.flatnonzero(prefixes == prefix)
        values |= {
            prefix + name: value[at if prefix in ("", "what_if_") else at[0]] for name, value in every.items()
        }
    coords: dict[str, Any] = {"bound": ["low", "high"]} if problem.uncertainty else {}
    if scenarios:
        coords["scenario"] = list(scenarios)
        values |= {
            "what_if_is_equilibrium": [some[0].is_equilibrium for some in outcomes],
            "what_if_held": [held.roles == HELD for held in scenarios.values()],
            "what_if_verdict": list(map(results.verdict, scenarios.values(), outcomes)),
        }
    return results.dataset(estimate, values, coords)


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
    return "team optimum" if gain > 1e-9 * np.nansum(np.abs(best.payoff)) else "baseline"


def _anarchy(problem: Problem, found: list[Point], best: Point) -> dict[str, Any]:
    worst, reason = (
        min(results.total(problem, one.payoff) for one in found if one is found[0] or not one.objection),
        "",
    )
    if not problem.known.any():
        reason = "no player's payoff is known"
    elif not found[0].is_equilibrium:
        reason = "no pure equilibrium was found"
    elif found[0].objection or best.objection:
        reason = (
            f"the samples do not support {'an equilibrium' if found[0].objection else 'the team optimum'}"
        )
    elif worst <= 1e-9 * np.nansum(np.abs(best.payoff)):
        reason = "the total payoff at the worst equilibrium is not positive"
    ratio = np.nan if reason else max(results.total(problem, best.payoff) / worst, 1.0)  # bar rounding
    return {"price_of_anarchy": ratio, "anarchy_reason": reason}
