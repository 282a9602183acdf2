"""Where play settles, beside the team optimum and the scenarios; and the progress of a search."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gamelearn.model.schema import names
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import BLUE, COLORS, FAINT, GREY, MARKERS, THIRD, Panel
from gamelearn.report.plots.fit import require
from gamelearn.report.plots.network import coordinates
from gamelearn.report.points import Point, points
from gamelearn.report.words import capital, decision_names, label, payoff_name

NAMED = 25  # players that get a row each
MAPPED = 2  # decisions
COMPARED = 4  # points in one plot

Measure = Callable[[Point, str], np.ndarray]  # one number for each player, or with "_interval" two


def plot_equilibria(
    play: xr.Dataset, *, positions: pd.DataFrame | None = None, replicate: int | None = None
) -> Figure:
    """Plot each player's action and payoff at the equilibria, the team optimum and the scenarios.

    Parameters
    ----------
    play
        What `equilibria` or `decide` returns.
    positions
        Where the players are, as the columns `player`, `x` and `y`. Actions are then also shown on a map.
    replicate
        As for `plot_graph`.

    Returns
    -------
    Figure
        A row for each player, with its intervals. Past 25 players, one point is plotted against another.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> figure = gamelearn.plot_equilibria(gamelearn.equilibria(game))
    """
    one = require(play, replicate, "is_equilibrium", "equilibria")
    return canvas.compose(panels(one, None if positions is None else coordinates(positions, names(one))))


def panels(play: xr.Dataset, places: np.ndarray | None) -> list[Panel]:
    every, players, payoff = points(play), names(play), payoff_name(play)
    # The first equilibrium, then the team optimum and scenarios ahead of further equilibria.
    shown = [every[0], *sorted(every[1:], key=lambda point: point.prefix == "")][:COMPARED]
    # Clouds of dots hide each other, so further equilibria are drawn only where there is nothing else.
    few = [point for k, point in enumerate(shown) if k < 2 or point.prefix]
    found = []

    def compare(name: str, measure: Measure, stated: list[Point]) -> None:
        if stated and len(players) <= NAMED:
            height = 1.15 + 0.16 * max(len(players), 5)
            found.append(Panel(capital(name), partial(_rows, shown, measure, players, name), height=height))
        elif stated:
            found.append(Panel(capital(name), partial(_cloud, stated, measure), THIRD, 2.6))

    for d, each in enumerate(decision_names(play).T):
        name = each[0] if len(set(each)) == 1 else f"decision {d}"
        measure, mapped = partial(_action, d), places is not None and d < MAPPED
        if places is not None and mapped:
            values = np.array([measure(point, "") for point in shown[:2]])
            for k, point in enumerate(shown[:2]):
                found.append(Panel(f"{capital(point.name)}: {name}", partial(_map, places, values, k)))
        compare(name, measure, [] if mapped and len(players) > NAMED else few)
    compare(payoff, lambda point, suffix: point.stated(f"payoff{suffix}"), [p for p in few if p.supported])
    checks = [(point.get("payoff"), point.get("true_payoff"), k, point.name) for k, point in enumerate(few)]
    if checks := [one for one in checks if np.isfinite(one[0] + one[1]).any()]:
        draw = partial(canvas.against, series=checks, x=f"predicted {payoff}", y=f"checked {payoff}")
        found.append(Panel(f"Check in the {play['checked_in'].item()}", draw, THIRD, 2.6))
    return found


def progress(found: xr.Dataset) -> list[Panel]:
    """Of a search, against its calls."""
    one = found.isel(replicate=0).dropna("round", subset=["round_regret"])
    team, tolerance = found.attrs["seek"] == "team_optimum", found.attrs["tolerance"]

    def draw(values: xr.DataArray, level: float, y: str, scale: str, axes: Axes) -> None:
        axes.plot(one["round_calls"], values, "o-", color=BLUE)
        axes.axhline(level, color=GREY, linestyle="--", linewidth=0.8)
        axes.set(xlim=(0, None), xlabel="calls", ylabel=y, yscale=scale)
        axes.minorticks_off()
        axes.yaxis.set_major_formatter("{x:g}")

    share = "share of the gain so far" if team else "share of the payoff's range"
    baseline = (one["baseline_payoff"] * one.coords.get("weight", 1)).sum().item()
    regret = partial(draw, one["round_regret"].clip(tolerance / 100), tolerance, share, "log")
    return [
        Panel("Gain still expected" if team else "Worst regret", regret),
        Panel("Total payoff", partial(draw, one["round_total"], baseline, "sum of the payoffs", "linear")),
    ] * bool(one.sizes["round"])


def _action(decision: int, point: Point, suffix: str) -> np.ndarray:
    values = point.get(f"action{suffix}")
    return values[:, decision] if values.ndim else values


def _rows(shown: list[Point], measure: Measure, players: np.ndarray, name: str, axes: Axes) -> None:
    rows = np.arange(len(players))
    axes.hlines(rows[:-1] + 0.5, 0, 1, FAINT, linewidth=0.5, transform=axes.get_yaxis_transform())
    for k, point in enumerate(shown):
        y = rows + 0.2 * (k - (len(shown) - 1) / 2)
        if (ends := measure(point, "_interval")).ndim:
            axes.hlines(y, ends[:, 0], ends[:, 1], COLORS[k], linewidth=0.8)
        axes.plot(measure(point, ""), y, MARKERS[k], color=COLORS[k], mew=0, label=label(point.name, 20))
    canvas.by_name(axes, players.tolist(), name)


def _cloud(shown: list[Point], measure: Measure, axes: Axes) -> None:
    first, *others = shown
    series = [(measure(first, ""), measure(point, ""), k, point.name) for k, point in enumerate(others, 1)]
    if others:
        canvas.against(
            axes, series, first.name, label(others[0].name, 24) if len(others) == 1 else "other points"
        )
    else:
        canvas.histogram(axes, measure(first, ""), first.name, "players")


def _map(places: np.ndarray, values: np.ndarray, row: int, axes: Axes) -> None:
    """One row of `values`, on the scale of all."""
    low, high = np.nanmin(values), np.nanmax(values)
    reach, many = max(-low, high) or 1.0, len(places) > canvas.MANY_MARKS
    colors, low, high = ("RdBu_r", -reach, reach) if low < 0 < high or low == high else ("viridis", low, high)
    dots = axes.scatter(
        places[:, 0], places[:, 1], min(70, 6000 / len(places)), values[row], cmap=colors, vmin=low, vmax=high,
        edgecolors=GREY, linewidths=0 if many else 0.4, rasterized=many, clip_on=False,
    )  # fmt: skip
    axes.set_aspect("equal", "datalim")
    axes.axis("off")
    canvas.color_bar(axes, dots)
