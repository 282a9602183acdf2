"""Where play settles, beside the team optimum and the scenarios."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure, FigureBase

from gamelearn.model.schema import names
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import COLORS, FAINT, GREY, MARKERS, Panel
from gamelearn.report.plots.drawing import fitted_into, sheet
from gamelearn.report.plots.fit import require
from gamelearn.report.plots.network import coordinates
from gamelearn.report.points import Point, points
from gamelearn.report.words import label

NAMED = 25  # players that get a row each
MAPPED = 2  # decisions
COMPARED = 4  # points in one plot


def plot_equilibria(
    play: xr.Dataset, *, positions: pd.DataFrame | None = None, replicate: int | None = None
) -> Figure:
    """Actions and payoffs at the points that `equilibria` or `decide` returns; on a map, given `positions`.

    >>> plot_equilibria(decide(estimate, samples))
    """
    one = require(play, replicate, "is_equilibrium", "equilibria")
    return canvas.compose(panels(one, None if positions is None else coordinates(positions, names(one))))


def panels(play: xr.Dataset, places: np.ndarray | None) -> list[Panel]:
    every, players = points(play), names(play)
    # The first equilibrium, then the team optimum and scenarios ahead of further equilibria.
    shown = [every[0], *sorted(every[1:], key=lambda point: point.prefix == "")][:COMPARED]
    decisions = play["decision"].values
    measures = [
        Measure(
            "action",
            name if isinstance(name, str) else "action" if len(decisions) == 1 else f"decision {name}",
            d,
        )
        for d, name in enumerate(decisions)
    ]
    # Clouds of dots hide each other, so further equilibria are drawn only where there is nothing else.
    few = [point for k, point in enumerate(shown) if k < 2 or point.prefix]
    square = {"width": canvas.THIRD, "height": 2.25 + 0.14 * len(few)}
    found = []
    if places is not None:
        found += [
            _map(shown[:2], point, measure, places) for measure in measures[:MAPPED] for point in shown[:2]
        ]
    for measure in [*measures, Measure("payoff", "payoff")]:
        stated = [point for point in few if point.supported or measure.variable == "action"]
        if not stated:  # a guess has no payoffs
            continue
        title = label(measure.name[:1].upper() + measure.name[1:])
        if len(players) <= NAMED:
            height = 1.15 + 0.16 * max(len(players), 5)
            found.append(Panel(title, partial(_rows, shown, measure, players), height=height))
        elif places is None or measure not in measures[:MAPPED]:
            found.append(Panel(title, partial(_cloud, stated, measure), **square))
    if np.isfinite(few[0].get("true_payoff") + few[0].get("payoff")).any():
        found.append(Panel(f"Check in the {play['checked_in'].item()}", partial(_check, few), **square))
    return found


@dataclass(frozen=True)
class Measure:
    """One number for each player."""

    variable: str
    name: str
    decision: int | None = None

    def at(self, point: Point, suffix: str = "") -> np.ndarray:
        values = (point.get if self.variable == "action" else point.stated)(self.variable + suffix)
        return values if self.decision is None or not values.ndim else values[:, self.decision]


def _rows(shown: list[Point], measure: Measure, players: np.ndarray, figure: FigureBase) -> None:
    axes = canvas.by_name(figure, players.tolist(), label(measure.name), top=0.6 if len(shown) > 2 else 0.46)
    rows = np.arange(len(players))
    axes.hlines(rows[:-1] + 0.5, 0, 1, FAINT, linewidth=0.5, transform=axes.get_yaxis_transform())
    for k, point in enumerate(shown):
        y = rows + 0.2 * (k - (len(shown) - 1) / 2)
        if (ends := measure.at(point, "_interval")).ndim:
            axes.hlines(y, ends[:, 0], ends[:, 1], COLORS[k], linewidth=0.8)
        axes.plot(
            measure.at(point),
            y,
            MARKERS[k],
            color=COLORS[k],
            markersize=3.8,
            mew=0,
            label=label(point.name, 20),
        )
    canvas.legend(axes, 2)


def _cloud(shown: list[Point], measure: Measure, figure: FigureBase) -> None:
    first, *others = shown
    x = first.name
    if not others:
        canvas.histogram(canvas.frame(figure, x, "players"), measure.at(first))
        return
    y = label(others[0].name, 24) if len(others) == 1 else "other points"
    axes = canvas.frame(figure, x, y, top=0.3 + 0.14 * len(shown))
    series = [(measure.at(first), measure.at(point), k, point.name) for k, point in enumerate(others, 1)]
    canvas.against(axes, series)


def _check(shown: list[Point], figure: FigureBase) -> None:
    axes = canvas.frame(figure, "predicted payoff", "checked payoff", top=0.3 + 0.14 * len(shown))
    series = [(point.get("payoff"), point.get("true_payoff"), k, point.name) for k, point in enumerate(shown)]
    canvas.against(axes, [one for one in series if np.isfinite(one[1]).any()])


def _map(both: list[Point], point: Point, measure: Measure, places: np.ndarray) -> Panel:
    values = np.concatenate([measure.at(one) for one in both])
    low, high = np.nanmin(values), np.nanmax(values)
    reach = max(-low, high) or 1.0
    scale = ("RdBu_r", -reach, reach) if low < 0 < high or low == high else ("viridis", low, high)

    def draw(figure: FigureBase) -> None:
        xy = fitted_into(places, np.array([0.15, 0.2]), canvas.inches(figure) - [0.85, 0.42])
        dots = sheet(figure).scatter(
            xy[:, 0], xy[:, 1], min(70, 6000 / len(xy)), measure.at(point), cmap=scale[0], vmin=scale[1], vmax=scale[2],
            edgecolors=GREY, linewidths=0.4 if len(xy) < 500 else 0, rasterized=len(xy) > canvas.MANY_MARKS,
        )  # fmt: skip
        canvas.color_bar(figure, dots, canvas.HALF - 0.58, 0.3, 1.3)

    return Panel(f"{point.name.capitalize()}: {label(measure.name, 20)}", draw, height=2.4)
