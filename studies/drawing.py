"""One look for the study's figures."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from intervals import mean_interval
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's, for all eyes
MARKERS = "os^Dv*"

mpl.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "0.92",
        "legend.frameon": False,
        "legend.fontsize": 8,
        "lines.linewidth": 1.4,
        "lines.markersize": 3.5,
    }
)


def panels(rows: int, columns: int) -> tuple[Figure, np.ndarray]:
    figure = Figure((10.5 if columns == 3 else 8.4, 3.2 * rows), layout="constrained")
    return figure, np.ravel(figure.subplots(rows, columns))


def curves(
    axes: Axes,
    metrics: pd.DataFrame,
    x: str,
    y: str,
    by: str,
    *,
    share: bool = False,
    log: bool = False,
    legend: str | None = None,
    colors: Sequence[str] = COLORS,
) -> None:
    """The mean of `y` over games (geometric if `log`) with its band, for each value of `by`."""
    for (value, group), color, marker in zip(metrics.groupby(by, sort=False), colors, MARKERS, strict=False):
        table = group.pivot_table(y, x, "replicate").dropna()
        values = table.to_numpy()
        mean, low, high = np.exp(mean_interval(np.log(values))) if log else mean_interval(values)
        name = value.replace("_", " ") if isinstance(value, str) else f"{value:,g}"
        axes.plot(table.index, mean, marker=marker, color=color, label=name)
        axes.fill_between(
            table.index, *np.clip([low, high], 0, 1 if share else None), color=color, alpha=0.18, linewidth=0
        )
    axes.set(xscale="log", yscale="log" if log else "linear")
    axes.legend(title=legend, loc="lower right" if share else "best")


def label(
    axes: Axes, title: str, x: str, y: str, *, share: bool = False, ticks: Iterable[float] = ()
) -> None:
    axes.set(title=title, xlabel=x, ylabel=y)
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            decades = np.ptp(np.log10(axis.get_view_interval()))
            steps = (1,) if decades > 2.2 else (1, 2, 5) if decades > 1.1 else (1, 2, 3, 5, 7)
            axis.set_major_locator(ticker.LogLocator(subs=steps))
            axis.set_major_formatter("{x:,g}")
            axis.set_minor_formatter(ticker.NullFormatter())
    if ticks := list(ticks):
        axes.set_xticks(ticks)
        axes.minorticks_off()
    if share:
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=150, metadata={"Software": None})
