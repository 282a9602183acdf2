"""Scores along a sweep."""

from collections.abc import Sequence
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import NullLocator

from gamelearn.errors import InputError
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import COLORS, MARKERS, Panel
from gamelearn.report.words import label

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
    """Means over replicates, and their range, along the setting `x`. It takes `sweep.zarr`.

    A second setting makes the lines, and further ones the panels.

    >>> plot_sweep(open_version("phase").sweep, metrics=["exact_players"], x="oracle.samples")
    """
    if (
        not isinstance(sweep, xr.Dataset)
        or "edges" not in sweep
        or not set(sweep.dims) - {"replicate"}
        or "player" in sweep.dims
    ):
        raise InputError("Expected the dataset of a sweep, such as `open_version(name).sweep`.")
    metrics = [metrics] if isinstance(metrics, str) else metrics
    for what, names, known in (
        ("metrics", metrics or [], sweep.data_vars),
        ("x", [x] if x else [], _settings(sweep)),
    ):
        if strangers := [name for name in names if name not in known]:
            raise InputError(
                f"{what}: this sweep has no {strangers[0]!r}. It has: {', '.join(map(str, known))}."
            )
    return canvas.compose(
        panels(sweep if "replicate" in sweep.dims else sweep.expand_dims("replicate"), metrics, x)
    )


def panels(sweep: xr.Dataset, metrics: Sequence[str] | None = None, x: str | None = None) -> list[Panel]:
    settings = _settings(sweep)
    x = x or settings[0]
    lines, *facets = [name for name in settings if name != x] or [""]
    facets = [name for name in facets if sweep.sizes[name] > 1]
    if not metrics:
        metrics = [name for name in TITLES if name in sweep] or ["edges"]
        metrics = metrics[:1] if facets else metrics
    if _numeric(sweep[x]):
        sweep = sweep.sortby(x)
    found = []
    places = list(islice(np.ndindex(*(sweep.sizes[name] for name in facets)), PANELS))
    for metric, place in islice(product(metrics, places), PANELS):
        values = sweep[metric].isel(dict(zip(facets, place, strict=True)))
        meaning = TITLES.get(metric, metric.replace("_", " ").capitalize())
        where = ", ".join(f"{name.rpartition('.')[2]} = {values[name].item()}" for name in facets)
        draw = partial(_curves, values, x, lines, metric.replace("_", " ") if facets else "")
        found.append(Panel(where or meaning, draw, height=2.6 + _legend_height(sweep, lines)))
    return found


def _settings(sweep: xr.Dataset) -> list[str]:
    """In the order in which they serve as the x axis, the lines and the panels."""
    names = [str(name) for name in sweep["edges"].dims if name != "replicate"]
    return sorted(
        names,
        key=lambda name: (
            sweep.sizes[name] == 1,
            not name.endswith(".samples"),
            not _numeric(sweep[name]),
            -sweep.sizes[name],
        ),
    )


def _numeric(values: xr.DataArray) -> bool:
    return values.dtype.kind in "iuf"


def _legend(sweep: xr.Dataset | xr.DataArray, lines: str) -> tuple[list[int], list[str], int]:
    """Which values get a line, their labels, and the columns that those fit in."""
    if not lines or sweep.sizes[lines] == 1:
        return [0], [""], 1
    kept = np.unique(np.linspace(0, sweep.sizes[lines] - 1, LINES).round().astype(int)).tolist()
    named = "" if sweep[lines].dtype.kind in "OUT" else f"{lines.rpartition('.')[2]} = "
    labels = [label(f"{named}{value}", 42) for value in sweep[lines].values[kept]]
    return kept, labels, max(1, int(2.9 / (0.5 + 0.06 * max(map(len, labels)))))


def _legend_height(sweep: xr.Dataset | xr.DataArray, lines: str) -> float:
    _, labels, columns = _legend(sweep, lines)
    return 0.16 * -(-len(labels) // columns) if len(labels) > 1 else 0.0


def _curves(values: xr.DataArray, x: str, lines: str, y: str, figure: FigureBase) -> None:
    axes = canvas.frame(figure, x, y, top=0.32 + _legend_height(values, lines))
    kept, labels, columns = _legend(values, lines)
    table = values.transpose(..., x, "replicate").values.reshape(
        -1, values.sizes[x], values.sizes["replicate"]
    )
    at = _x_axis(axes, values[x])
    colors = COLORS if len(kept) <= len(COLORS) else colormaps["viridis"](np.linspace(0, 0.9, len(kept)))
    for k, (runs, name) in enumerate(zip(np.ma.masked_invalid(table[kept]), labels, strict=True)):
        mean, low, high = (
            part.filled(np.nan) for part in (runs.mean(axis=1), runs.min(axis=1), runs.max(axis=1))
        )
        style: dict[str, Any] = {
            "color": colors[k],
            "marker": MARKERS[k % len(MARKERS)],
            "mew": 0,
            "label": name,
        }
        if _numeric(values[x]):
            axes.fill_between(at, low, high, color=colors[k], alpha=0.15, linewidth=0)
            axes.plot(at, mean, markevery=1 + len(at) // 30, **style)
        else:
            shifted = at + 0.5 * (k - (len(kept) - 1) / 2) / len(kept)
            axes.vlines(shifted, low, high, [colors[k]], linewidth=0.9)
            axes.plot(shifted, mean, linestyle="", markersize=5.5, **style)
    if str(values.name).endswith(("_players", "_graph", "recall", "precision")):
        axes.set_ylim(-0.04, 1.04)
        canvas.as_shares(axes.yaxis)
    else:
        axes.set_ylim(min(0, axes.get_ylim()[0]), None)
    axes.grid(axis="y", color=canvas.FAINT, linewidth=0.5)
    if len(kept) > 1:
        canvas.legend(axes, columns)


def _x_axis(axes: Axes, setting: xr.DataArray) -> np.ndarray:
    """Where each value stands: at even steps for text, and on a log scale for numbers that grow by factors."""
    values = setting.values
    if not _numeric(setting):
        marked = list(range(0, len(values), -(-len(values) // 6)))
        axes.set_xticks(marked, [label(value, 51 // len(marked)) for value in values[marked]])
        axes.set_xlim(-0.5, len(values) - 0.5)
        return np.arange(len(values))
    even = np.linspace(0, 1, len(values))
    position = (values - values[0]) / (np.ptp(values) or 1)
    if len(values) > 2 and values[0] > 0:
        logs = np.log(values / values[0]) / np.log(values[-1] / values[0])
        if np.abs(logs - even).sum() < np.abs(position - even).sum():
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
            position = logs
    marked = [0]
    for k in range(1, len(values)):
        marked += [k] if position[k] - position[marked[-1]] > 0.12 else []
    axes.set_xticks(values[marked], list(map(canvas.tick_label, values[marked].tolist())))
    return values
