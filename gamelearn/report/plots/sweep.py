"""Scores along a sweep."""

from collections.abc import Sequence
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, PercentFormatter

from gamelearn.errors import InputError
from gamelearn.model.schema import with_replicates
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import COLORS, MARKERS, Panel
from gamelearn.report.words import capital, label

TITLES = {
    "exact_players": "Players with exactly the right neighbours",
    "recall": "Recall",
    "precision": "Precision",
    "utility_error": "Error of the payoffs, over their sd",
    "witness_players": "Players whose witness holds",
    "sign_players": "Players with every sign right",
}
PANELS = 12
LINES = 12


def plot_sweep(sweep: xr.Dataset, *, metrics: Sequence[str] | None = None, x: str | None = None) -> Figure:
    """Plot the scores of a sweep, as means over the replicates with their range.

    Parameters
    ----------
    sweep
        The dataset `sweep.zarr`, or `open_version(name).sweep`.
    metrics
        The names of the scores to plot. By default they are those of the graph's accuracy.
    x
        The setting on the horizontal axis. By default it is the number of samples, if that is swept.

    Returns
    -------
    Figure
        At most 12 panels of 12 lines. A second setting makes the lines, and further ones the panels.

    Examples
    --------
    >>> import gamelearn, xarray
    >>> sweep = xarray.Dataset({"edges": ("oracle.samples", [7, 12])}, {"oracle.samples": [50, 100]})
    >>> figure = gamelearn.plot_sweep(sweep, metrics=["edges"], x="oracle.samples")
    """
    dims = set(sweep.dims) - {"replicate"} if isinstance(sweep, xr.Dataset) and "edges" in sweep else set()
    if not dims or "player" in dims:
        raise InputError("Expected the dataset of a sweep, such as `open_version(name).sweep`.")
    metrics = [metrics] if isinstance(metrics, str) else metrics
    for what, names, known in (("metrics", metrics or [], sweep), ("x", [x] if x else [], _settings(sweep))):
        if strangers := [name for name in names if name not in list(known)]:
            has = ", ".join(map(str, known))
            raise InputError(f"{what}: this sweep has no {strangers[0]!r}. It has: {has}.")
    return canvas.compose(panels(with_replicates(sweep), metrics, x))


def panels(sweep: xr.Dataset, metrics: Sequence[str] | None = None, x: str | None = None) -> list[Panel]:
    settings = _settings(sweep)
    x = x or settings[0]
    lines, *facets = [name for name in settings if name != x and sweep.sizes[name] > 1] or [""]
    metrics = metrics or ([name for name in TITLES if name in sweep] or ["edges"])[: 1 if facets else None]
    sweep, labels = sweep.sortby(x) if _numeric(sweep[x]) else sweep, [""]
    if lines:
        sweep = sweep.isel(
            {lines: np.unique(np.linspace(0, sweep.sizes[lines] - 1, LINES).round().astype(int))}
        )
        named = "" if sweep[lines].dtype.kind in "OUT" else f"{lines.rpartition('.')[2]} = "
        labels = [label(f"{named}{value}", 42) for value in sweep[lines].values]
    found, height = [], 2.4 + 0.004 * sum(len(text) + 12 for text in labels)  # with room for the legend
    for metric, place in islice(product(metrics, np.ndindex(*map(sweep.sizes.__getitem__, facets))), PANELS):
        values = sweep[metric].isel(dict(zip(facets, place, strict=True)))
        where = ", ".join(f"{name.rpartition('.')[2]} = {values[name].item()}" for name in facets)
        name = metric.replace("_", " ")
        draw = partial(_curves, values.transpose(..., x, "replicate"), labels, name if facets else "")
        found.append(Panel(where or TITLES.get(metric, capital(name)), draw, height=height))
    return found


def _settings(sweep: xr.Dataset) -> list[str]:
    """In the order in which they serve as the x axis, the lines and the panels."""

    def rank(name: str) -> tuple:
        return (
            sweep.sizes[name] == 1,
            not name.endswith(".samples"),
            not _numeric(sweep[name]),
            -sweep.sizes[name],
        )

    return sorted((str(name) for name in sweep["edges"].dims if name != "replicate"), key=rank)


def _numeric(values: xr.DataArray) -> bool:
    return values.dtype.kind in "iuf"


def _curves(values: xr.DataArray, labels: list[str], y: str, axes: Axes) -> None:
    setting, lines = values[values.dims[-2]], len(labels)
    at = _x_axis(axes, setting)
    colors = COLORS if lines <= len(COLORS) else colormaps["viridis"](np.linspace(0, 0.9, lines))
    for k, runs in enumerate(np.ma.masked_invalid(values.values.astype(float).reshape(lines, len(at), -1))):
        mean, low, high = (part.filled(np.nan) for part in (runs.mean(1), runs.min(1), runs.max(1)))
        style: Any = {"color": colors[k], "marker": MARKERS[k % len(MARKERS)], "mew": 0, "label": labels[k]}
        if _numeric(setting):
            axes.fill_between(at, low, high, color=colors[k], alpha=0.15, linewidth=0)
            axes.plot(at, mean, markevery=1 + len(at) // 30, **style)
        else:
            shifted = at + 0.5 * (k - (lines - 1) / 2) / lines
            axes.vlines(shifted, low, high, [colors[k]], linewidth=0.9)
            axes.plot(shifted, mean, linestyle="", markersize=5.5, **style)
    axes.set(xlabel=setting.name, ylabel=y, ylim=(min(0, axes.get_ylim()[0]), None))
    if str(values.name).endswith(("_players", "_graph", "recall", "precision")):
        axes.set_ylim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=canvas.FAINT, linewidth=0.5)


def _x_axis(axes: Axes, setting: xr.DataArray) -> np.ndarray:
    """Where each value stands: at even steps for text, and on a log scale for numbers that grow by factors."""
    values = setting.values
    if not _numeric(setting):
        marked = list(range(0, len(values), -(-len(values) // 6)))
        axes.set_xticks(marked, [label(value, 51 // len(marked)) for value in values[marked]])
        axes.set_xlim(-0.5, len(values) - 0.5)
        return np.arange(len(values))
    if values[0] > 0 and np.median(values) < (values[0] + values[-1]) / 2.4:
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.xaxis.set(major_locator=FixedLocator(values.tolist(), 6), major_formatter="{x:,g}")
    return values
