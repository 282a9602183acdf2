"""How far to trust the points that were found: their intervals, and their checks against the truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.predict import predict
from gamelearn.play import results, support
from gamelearn.play.draws import Draws
from gamelearn.play.problem import HELD, Problem
from gamelearn.play.search import Point
from gamelearn.play.solve import regrets

Simulate = Callable[[np.ndarray], np.ndarray]
Values = dict[str, np.ndarray]  # by variable, over the findings


@dataclass(frozen=True)
class Finding:
    prefix: str  # of its variables
    problem: Problem
    point: Point
    among: Sequence[Point] = ()  # all that were found in its scenario


def intervals(findings: list[Finding], origins: dict[str, int]) -> Values:
    """`origins` says which finding each kind of gain is measured from."""
    problem, points = findings[0].problem, [finding.point for finding in findings]
    model, payoff = problem.uncertainty, np.array([one.payoff for one in points])
    assert model
    margins = model.margins(model.errors(model.at(np.array([one.t for one in points])))).swapaxes(0, 1)
    each = (
        payoff[..., None] * np.exp(margins.clip(max=50))
        if problem.log_payoff
        else payoff[..., None] + margins
    )
    errors = support.total_errors(problem, [one.t for one in points])
    action, optimism, regret = map(np.array, zip(*map(_drawn, findings), strict=True))
    optimism = np.minimum(
        optimism, np.hypot.reduce(errors[..., 1:], axis=2).sum(axis=1)
    )  # draws may jump far
    total, low = results.total(problem, payoff)[:, None], np.outer(optimism, [1, 0])
    values = {"action_interval": action, "payoff_interval": each, "regret_high": regret}
    values["total_interval"] = total - low + [model.total_margins(error) for error in errors]
    for name, at in origins.items():
        margins = (
            np.array([model.total_margins(error - errors[at]) for error in errors]) - low + low[at, ::-1]
        )
        margins[at] = 0
        values[f"{name}_interval"] = total - total[at] + margins
    return values


def _drawn(finding: Finding) -> tuple[np.ndarray, float, np.ndarray]:
    """The interval of its actions, the optimism of its total, and the bounds on its regrets."""
    problem, one, is_team = finding.problem, finding.point, finding.prefix == "team_"
    draws, settles = (
        Draws(problem, problem.team if is_team else problem.selfish, one.t),
        finding.prefix in ("", "what_if_"),
    )
    ends, optimism = np.full((2, *one.t.shape), np.nan), 0.0
    if not one.objection and (is_team or (settles and one.is_equilibrium)):
        ends, each = draws.action_interval(is_team or one.stable)
        optimism = np.nansum(each * problem.payoff_units(one.t))
        ends[:, ~problem.known | bool(draws.model.constraints.relations)] = np.nan  # then none can move alone
    regret = draws.regret_high() if settles else np.nan
    return np.stack([*map(problem.actions, ends)], axis=-1), optimism, np.maximum(regret, one.regret)


def checks(
    findings: list[Finding],
    values: Values,
    origins: dict[str, int],
    owners: Any,
    game: xr.Dataset | None,
    simulate: Simulate | None,
) -> Values:
    """Totals count every player that has a payoff, fitted or not."""
    problem, actions, found = findings[0].problem, values["action"], {}
    if game is not None:
        payoff, held = predict(game, actions).values, [finding.problem.roles == HELD for finding in findings]
        found["true_regret"] = np.where(held, np.nan, regrets(game, actions, owners))
    elif simulate is not None:
        distinct, position = np.unique(actions, axis=0, return_inverse=True)
        payoff = np.asarray(simulate(distinct), float)
        if payoff.shape != distinct.shape[:2]:
            raise InputError(
                f"simulate: expected payoffs of the shape {distinct.shape[:2]}, not {payoff.shape}."
            )
        payoff = np.where(np.isfinite(payoff), payoff, np.nan)[position.ravel()]
    else:
        return {}
    total = payoff[:, problem.known | ~np.isnan(payoff).all(axis=0)].sum(axis=1)
    verdict = np.where(np.isnan(total), "failed", "agrees").astype(object)
    if model := problem.uncertainty:
        predicted, ends = values["total"][:, None], values["total_interval"]
        stakes = np.nan_to_num([problem.payoff_units(finding.point.t) for finding in findings])
        noise = np.array([model.noise_margin(each) * (game is None) for each in stakes])[:, None]
        allowed = np.hypot(
            np.hypot(ends - predicted, noise), 1e-6 * np.nansum(np.abs(payoff), axis=1)[:, None]
        )
        error = payoff[:, problem.known].sum(axis=1, keepdims=True) - predicted
        verdict[(error * [-1, 1] > allowed).any(axis=1)] = "outside its interval"
    gains = {f"true_{name}": total - total[origin] for name, origin in origins.items()}
    return found | gains | {"true_payoff": payoff, "true_total": total, "check": verdict}
