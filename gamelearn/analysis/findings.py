"""How far to trust the points that were found: their intervals, and their checks against the truth."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.predict import predict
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


def intervals(findings: list[Finding], origins: dict[str, int]) -> Values:
    """`origins` says which finding each kind of gain is measured from."""
    problem, rows = findings[0].problem, []
    model, known = problem.uncertainty, problem.known
    assert model
    errors = (
        model.errors(model.at(np.array([finding.point.t for finding in findings]))) * known[:, None, None]
    )
    margins, payoff = (
        model.margins(errors).swapaxes(0, 1),
        np.array([finding.point.payoff for finding in findings]),
    )
    errors *= (
        np.nan_to_num(payoff.T) * model.spread[:, None] if problem.log_payoff else model.spread[:, None]
    )[:, None]
    for finding in findings:
        held, one, is_team = finding.problem, finding.point, finding.prefix == "team_"
        draws, ends, optimism = Draws(held, held.arena, one.t), np.full((*one.t.shape, 2), np.nan), 0.0
        if not one.objection and (is_team or (one.is_equilibrium and finding.prefix != "baseline_")):
            ends, each = (Draws(held, held.team, one.t) if is_team else draws).moves(is_team or one.stable)
            optimism = np.nansum(each * (np.nan_to_num(held.stakes(one.t)) if problem.log_payoff else 1))
            ends[~known | bool(model.constraints.relations)] = np.nan  # one action alone cannot move
        high = (
            held.regrets(one.t, draws.regrets(held.unlimited))
            if finding.prefix in ("", "what_if_")
            else np.nan
        )
        rows.append(
            (
                np.stack([held.actions(ends[..., side]) for side in (0, 1)], -1),
                optimism,
                np.maximum(high, one.regret),
            )
        )
    action, excess, high = map(np.array, zip(*rows, strict=True))

    def total(k: int, origin: int | None = None) -> np.ndarray:
        change = errors[..., k] - (0 if origin is None else errors[..., origin])
        ends = model.total_margins(change) + np.array([-excess[k], 0 if origin is None else excess[origin]])
        centre = payoff[k, known].sum() - (0 if origin is None else payoff[origin, known].sum())
        return (
            centre
            + ends * (k != (origin if origin is None else origin % len(findings)))
            + (0 if known.any() else np.nan)
        )

    each = (
        payoff[..., None] * np.exp(np.minimum(margins, 50))
        if problem.log_payoff
        else payoff[..., None] + margins
    )
    return {"action_interval": action, "payoff_interval": each, "regret_high": high} | {
        f"{name}_interval": np.array([total(k, origin) for k in range(len(findings))])
        for name, origin in {"total": None, **origins}.items()
    }


def checks(
    findings: list[Finding],
    values: Values,
    origins: dict[str, int],
    game: xr.Dataset | None,
    simulate: Simulate | None,
) -> Values:
    """Totals count every player that has a payoff, fitted or not."""
    problem, actions, found = findings[0].problem, values["action"], {}
    if game is not None:
        owners = (
            {owner: problem.game.players[problem.owner == k] for k, owner in enumerate(problem.owners)}
            if problem.arena.objectives.joint.any()
            else None
        )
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
        stakes = np.nan_to_num([problem.stakes(finding.point.t) for finding in findings])
        noise = np.array([model.noise_margin(each) * (game is None) for each in stakes])[:, None]
        allowed = np.hypot(
            np.hypot(ends - predicted, noise), 1e-6 * np.nansum(np.abs(payoff), axis=1)[:, None]
        )
        error = payoff[:, problem.known].sum(axis=1, keepdims=True) - predicted
        verdict[(error * [-1, 1] > allowed).any(axis=1)] = "outside its interval"
    gains = {f"true_{name}": total - total[origin] for name, origin in origins.items()}
    return found | gains | {"true_payoff": payoff, "true_total": total, "check": verdict}
