"""The progress of a search against its calls."""

from functools import partial

import xarray as xr
from matplotlib.figure import FigureBase

from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import BLUE, Panel


def panels(found: xr.Dataset) -> list[Panel]:
    one = found.isel(replicate=0).dropna("round", subset=["round_regret"])
    if not one.sizes["round"]:
        return []
    title = "Gain still expected" if found.attrs["seek"] == "team_optimum" else "Worst regret"
    return [
        Panel(title, partial(_regret, one), height=2.3),
        Panel("Total payoff", partial(_total, one), height=2.3),
    ]


def _regret(one: xr.Dataset, figure: FigureBase) -> None:
    team, tolerance = one.attrs["seek"] == "team_optimum", one.attrs["tolerance"]
    axes = canvas.frame(
        figure, "calls", "share of the gain so far" if team else "share of the payoff's range"
    )
    axes.plot(one["round_calls"], one["round_regret"].clip(tolerance / 100), "o-", color=BLUE)
    axes.axhline(tolerance, color="grey", linestyle="--", linewidth=0.8)
    axes.set(xlim=(0, None), yscale="log")
    axes.minorticks_off()
    axes.yaxis.set_major_formatter("{x:g}")


def _total(one: xr.Dataset, figure: FigureBase) -> None:
    axes = canvas.frame(figure, "calls", "sum of the payoffs")
    axes.plot(one["round_calls"], one["round_total"], "o-", color=BLUE)
    axes.axhline(
        (one["baseline_payoff"] * one.coords.get("weight", 1)).sum().item(),
        color="grey",
        linestyle="--",
        linewidth=0.8,
    )
    axes.set_xlim(0, None)
