"""What a search in the simulator has found, and what a table should try next, in plain words."""

import xarray as xr

from gamelearn.report.words import count, number


def headline(found: xr.Dataset) -> str:
    team = found.attrs["seek"] == "team_optimum"
    what = f"{'the team optimum' if team else 'an equilibrium'} of {count(found.sizes['player'], 'player')}"
    what += f" under {count(found.sizes['condition'], 'condition')}" if "condition" in found.dims else ""
    spent = f"{count(found['calls'].item(), 'call')} in {count(found.sizes['round'], 'round')}"
    return (
        f"Found and checked {what}, with {spent}."
        if found["converged"].item()
        else f"Sought {what}, and did not converge within {spent}."
    )


def topics(found: xr.Dataset) -> dict[str, str]:
    team = found.attrs["seek"] == "team_optimum"
    weight = found.coords.get("weight", 1)
    total, baseline = (
        (found[name] * weight).sum(skipna=False).item()
        for name in ("team_payoff" if team else "payoff", "baseline_payoff")
    )
    text = f"{found['verdict'].item()} The {'weighted mean ' * ('condition' in found.dims)}total payoff is {number(total, 5)}, against {number(baseline, 5)} at the baseline."
    more = "" if found["converged"].item() else " A larger `samples` goes on from here."
    apply = f"The column `{found.attrs['seek']}` of actions.csv has the best actions found."
    return {"To apply": apply, "Team optimum" if team else "Equilibrium": f"{text}{more}"}


def next_trials(proposed: xr.Dataset) -> str:
    if "action" not in proposed:
        return f"No trials were chosen. {proposed['verdict'].item()}"
    trials = f"next.csv has {count(proposed.sizes['sample'], 'joint action')} to try and add to the table."
    return (
        f"{trials} Of its best sample so far: {proposed['verdict'].item()}"
        if proposed.attrs["asked"] and proposed["verdict"].item()
        else trials
    )
