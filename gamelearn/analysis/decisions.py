"""From an estimate to decisions: where play settles, what is best for all, and what if some are held."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.analysis.intervals import Finding, intervals
from gamelearn.errors import InputError
from gamelearn.model.predict import predict
from gamelearn.play import results, search
from gamelearn.play.problem import HELD, Problem
from gamelearn.play.solve import regrets
from gamelearn.play.team import optimum
from gamelearn.settings.play import PlaySettings

EXAMINED = 4  # equilibria, from the first, that get intervals and are checked

Simulate = Callable[[np.ndarray], np.ndarray]


def decide(
    estimate: xr.Dataset,
    samples: xr.Dataset,
    settings: PlaySettings | None = None,
    *,
    seed: int = 0,
    game: xr.Dataset | None = None,
    simulate: Simulate | None = None,
) -> xr.Dataset:
    """Equilibria, the team optimum and the scenarios of one replicate, with intervals.

    They are checked in the true `game`, or by one call of `simulate`, from actions (point, player, decision)
    to payoffs (point, player).

    >>> decide(estimate, samples, PlaySettings(what_if={"strike": {"p03": 0.0}}), game=game)
    """
    settings = PlaySettings.parse(settings or {})
    if estimate.sizes.get("replicate") != 1 or samples.sizes.get("replicate") != 1:
        raise InputError(
            "Expected the estimate and samples of one replicate, such as `.isel(replicate=[0])`."
        )
    problem = Problem.from_dataset(estimate)
    scenarios = {name: problem.holding(hold, f"what_if.{name}") for name, hold in settings.what_if.items()}
    found = search.find(problem, settings.starts, seed)
    best = search.point(
        problem,
        optimum(
            problem.team,
            settings.starts or problem.team.starts,
            seed,
            [one.t for one in found[:EXAMINED]],
        ),
    )
    outcomes = [search.find(held, settings.starts, seed, [found[0].t]) for held in scenarios.values()]
    # Of a scenario's equilibria, play is taken to move to the nearest stable one.
    chosen = [
        min(some, key=lambda one: (not one.stable, np.abs(one.t - found[0].t).sum())) for some in outcomes
    ]

    findings = [Finding(problem, one) for one in found[:EXAMINED]] + [Finding(problem, best, team=True)]
    findings += [Finding(held, one) for held, one in zip(scenarios.values(), chosen, strict=True)]
    spread, how = intervals(findings, estimate, samples, settings.refits, seed)
    checks, where = _checked(findings, game, simulate)
    every = results.point_values(problem, [*found, best, *chosen])
    every["gain"] = every["total"] - every["total"][0]
    unexamined = np.full(max(len(found) - EXAMINED, 0), EXAMINED)
    every |= {name: np.insert(value, unexamined, np.nan, axis=0) for name, value in (spread | checks).items()}

    values = results.equilibrium_values(problem, found) | _anarchy(problem, found, best)
    values |= {"uncertainty": how, "checked_in": where}
    values |= {name: value[: len(found)] for name, value in every.items()}
    values |= {f"team_{name}": value[len(found)] for name, value in every.items()}
    coords: dict[str, Any] = {"bound": ["low", "high"]} if spread else {}
    if scenarios:
        coords["scenario"] = list(scenarios)
        values |= {f"what_if_{name}": value[len(found) + 1 :] for name, value in every.items()}
        values |= {
            "what_if_is_equilibrium": [one.is_equilibrium for one in chosen],
            "what_if_held": [held.roles == HELD for held in scenarios.values()],
            "what_if_verdict": list(map(results.verdict, scenarios.values(), outcomes)),
        }
    return results.dataset(estimate, values, coords)


def _anarchy(problem: Problem, found: list[search.Point], best: search.Point) -> dict[str, Any]:
    worst, reason = min(results.total(problem, one.payoff) for one in found), ""
    if not problem.known.any():
        reason = "no player's payoff is known"
    elif not found[0].is_equilibrium:
        reason = "no pure equilibrium was found"
    elif worst <= 1e-9 * np.nansum(np.abs(best.payoff)):
        reason = "the total payoff at the worst equilibrium is not positive"
    ratio = np.nan if reason else max(results.total(problem, best.payoff) / worst, 1.0)  # bar rounding
    return {"price_of_anarchy": ratio, "anarchy_reason": reason}


def _checked(
    findings: list[Finding], game: xr.Dataset | None, simulate: Simulate | None
) -> tuple[dict[str, np.ndarray], str]:
    problem, values = findings[0].problem, {}
    actions = np.array([problem.actions(finding.point.t) for finding in findings])
    if game is not None:
        payoff = predict(game, actions).values
        regret = regrets(game, actions)
        values["true_regret"] = np.where(
            [finding.problem.roles == HELD for finding in findings], np.nan, regret
        )
    elif simulate is not None:
        distinct, position = np.unique(actions, axis=0, return_inverse=True)
        payoff = np.asarray(simulate(distinct), float)
        if payoff.shape != distinct.shape[:2]:
            raise InputError(
                f"simulate: expected payoffs of the shape {distinct.shape[:2]}, not {payoff.shape}."
            )
        payoff = payoff[position.ravel()]
    else:
        return {}, ""
    total = results.total(problem, payoff)
    values |= {"true_payoff": payoff, "true_total": total, "true_gain": total - total[0]}
    return values, "simulator" if game is None else "true game"
