"""What `decide` found, in plain words. Nothing is stated of a point that the samples do not support."""

import numpy as np
import xarray as xr

from gamelearn.report.points import Point, points
from gamelearn.report.words import count, decision_names, number, payoff_name

SCENARIOS = 3  # that are put in words


def check(play: xr.Dataset) -> str:
    """The checks that contradict the fit."""
    where, parts = play["checked_in"].item(), []
    for point in points(play):
        if point.get("check") == "failed":
            parts.append(
                f"The {where} returned no payoff (NaN) at the {_name(point)}, so do not rely on that point."
            )
        elif point.get("check") == "outside its interval":
            low, high = map(number, point.get("total_interval"))
            total = np.sum(point.get("true_payoff"), where=~np.isnan(point.get("payoff")))
            parts.append(
                f"At the {_name(point)}, the {where} gives a {_total(point)} of {number(total)}, outside the "
                f"predicted {low} to {high}. Sample around that point."
            )
    return " ".join(parts[:SCENARIOS])


def topics(play: xr.Dataset) -> dict[str, str]:
    first, *others = points(play)
    kinds = {point.prefix: point for point in others}
    # Gains are over the baseline and over the first equilibrium, as far as each is known.
    origins = {"gain_over_baseline": kinds.get("baseline_"), "gain": first}
    known = {name: point for name, point in origins.items() if point and (point.supported or _checked(point))}
    scenarios = [point for point in others if point.prefix == "what_if_"]
    more = [f"There are {len(scenarios):,} scenarios in all."] * (len(scenarios) > SCENARIOS)
    return {
        "To apply": _to_apply(first),
        "Equilibrium": _equilibrium(first),
        "Team optimum": _team(kinds["team_"], known),
        "What if": " ".join([_what_if(point, known) for point in scenarios[:SCENARIOS]] + more),
    }


def _to_apply(first: Point) -> str:
    advice, who = first.play.get("advice", "team optimum"), "owner" if "owner" in first.play else "player"
    what = decision_names(first.play)[0, 0] if first.play.sizes["decision"] == 1 else "actions"
    alone = f"If each {who} acts for itself, apply the {what} in the column `equilibrium` of actions.csv."
    if not (first.supported and first.get("is_equilibrium")):
        alone = f"There is no advice for {who}s that act for themselves."
    together = {
        "team optimum": f" If all act together, apply the team optimum: the {what} in the column `advice` of actions.csv.",
        "baseline": " If all act together, keep the baseline.",
    }
    return alone + together.get(np.asarray(advice).item(), "")


def _equilibrium(first: Point) -> str:
    verdict = first.play["verdict"].item()
    if verdict.startswith("Cannot tell"):
        return verdict
    if not first.get("is_equilibrium") or not np.isfinite(first.get("total")):
        return ""  # the verdict is among the cautions
    where = "At the first," if first.play.sizes["equilibrium"] > 1 else "At the equilibrium,"
    text = f"{verdict} {where} the {_total(first)} is {_measured(first, 'total')}."
    if np.isfinite(regret := first.get("true_regret")).any():
        who = "an owner" if "owner" in first.play else "a player"
        text += f" In the true game, the most that {who} gains by leaving it is {number(np.nanmax(regret))}."
    return text


def _team(team: Point, origins: dict[str, Point]) -> str:
    if team.play.get("advice") == "baseline":
        if "failed" in (team.get("check"), team.play.get("baseline_check")):
            return "Keep the baseline: a check returned no payoff, so no gain over it could be confirmed."
        if "gain_over_baseline" not in origins:
            return "Keep the baseline: it lies away from the samples, so no gain over it can be shown. Sample around it."
        if _checked(team):
            gain = number(team.get("true_gain_over_baseline").item())
            return f"Keep the baseline: in the simulator, the best point found changes the {_total(team)} by {gain}."
        return "Keep the baseline: no joint action that the samples support is credibly better."
    if not (team.supported or _checked(team)) or not np.isfinite(team.get("total")):
        return "Cannot tell what is best for all: no joint action was found that the samples support."
    if not origins:
        return f"Acting together would give a {_total(team)} of {_measured(team, 'total')}."
    text = f"Acting together would {'. It would '.join(_gain(team, *origin) for origin in origins.items())}."
    if np.isfinite(anarchy := team.play["price_of_anarchy"].item()):
        text += f" The price of anarchy is {number(anarchy, 3 if anarchy > 1.01 else 5)}."
    return text


def _gain(team: Point, name: str, origin: Point) -> str:
    true = "true_" if _checked(team) and _checked(origin) else ""
    gain, payoff = team.get(true + name).item(), origin.get(true + "payoff")
    if gain <= 1e-6 * np.nansum(np.abs(payoff)):
        return f"gain nothing over the {_name(origin)}"
    if not true and np.min(team.get(f"{name}_interval")) < 0:
        return f"gain nothing credible over the {_name(origin)}: {_measured(team, name)}"
    text = f"raise the {_total(team)} over the {_name(origin)} by {_measured(team, name)}"
    # A percentage of a total means something only where payoffs do not cancel.
    return (
        f"{text}, or {number(100 * gain / np.nansum(payoff))}%"
        if np.nanmin(payoff) >= 0 < np.nansum(payoff)
        else text
    )


def _what_if(point: Point, origins: dict[str, Point]) -> str:
    if not (point.supported or _checked(point)) or not np.isfinite(point.get("total")):
        return f"Cannot tell what {point.name} would do: the samples do not support it."
    if not origins:
        return f"{point.name} would give a {_total(point)} of {_measured(point, 'total')}."
    name, origin = list(origins.items())[-1]
    return (
        f"{point.name} would change the {_total(point)} by {_measured(point, name)} from the {_name(origin)}."
    )


def _name(point: Point) -> str:
    if point.prefix:
        return f"scenario {point.name}" if point.prefix == "what_if_" else point.name
    name = "equilibrium" if point.get("is_equilibrium") else "point of least regret"
    return name if point.supported else f"fitted {name}"


def _total(point: Point) -> str:
    return f"total {payoff_name(point.play)}"


def _checked(point: Point) -> bool:
    return point.play["checked_in"].item() == "simulator" and bool(np.isfinite(point.get("true_total")))


def _measured(point: Point, name: str) -> str:
    """A total or a gain, with its interval and its check. The simulator overrules the prediction."""
    predicted, true, ends = (
        point.get(name).item(),
        point.get(f"true_{name}").item(),
        point.get(f"{name}_interval"),
    )
    asides = [f"90% interval {number(ends[0])} to {number(ends[1])}"] if np.isfinite(ends).all() else []
    if _checked(point) and np.isfinite(true):
        left_out = np.sum(np.isnan(point.get("payoff")))
        fit = f"predicted {number(predicted)}" + (
            f" without {count(left_out, 'unfitted player')}" if left_out else ""
        )
        value, asides = f"{number(true)} in the simulator", [fit, *asides] if np.isfinite(predicted) else []
    else:
        value, asides = (
            number(predicted),
            asides + ([f"{number(true)} in the true game"] if np.isfinite(true) else []),
        )
    return f"{value} ({'; '.join(asides)})" if asides else value
