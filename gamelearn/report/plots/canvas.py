"""The look that all plots share, and how panels become figures."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure, FigureBase
from matplotlib.font_manager import fontManager
from matplotlib.ticker import FuncFormatter, MaxNLocator

from gamelearn.report.words import label, number

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, RED, GREEN, ORANGE, PINK, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY, FAINT = "#1f2328", "#6b7280", "#e3e6ea"
COLORS, MARKERS = (BLUE, RED, GREEN, ORANGE, PINK, SKY, INK, GREY), "osD^vPX*"

FULL, HALF, THIRD, HEIGHT = 7.4, 3.6, 2.33, 2.55  # inches
MANY_MARKS = 500  # past this, marks are drawn as an image

# For names in other scripts. The last has a sign for every character, so that none is missing.
_FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Microsoft YaHei",
    "Arial Unicode MS",
    "Last Resort High-Efficiency",
)
STYLE: Any = {
    "font.family": [name for name in _FONTS if name in {font.name for font in fontManager.ttflist}],
    "font.size": 8,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "figure.facecolor": "white",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "axes.facecolor": "white",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.labelsize": 8,
    "axes.linewidth": 0.6,
    "axes.grid": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",
    "svg.image_inline": True,
}


@dataclass(frozen=True)
class Panel:
    """One plot, not yet drawn. Its margins are fixed, since a layout engine would double the cost."""

    title: str
    draw: Callable[[FigureBase], object]
    width: float = HALF
    height: float = HEIGHT


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_svg_(self) -> str:
        return svg(self)


def compose(panels: Sequence[Panel]) -> Figure:
    """The panels in rows, as wide as a page."""
    width, height = max(panel.width for panel in panels), max(panel.height for panel in panels)
    columns = min(len(panels), int(FULL / width))
    rows = -(-len(panels) // columns)
    with mpl.rc_context(STYLE):
        figure = Plot(figsize=(columns * width, rows * height), dpi=150)
        parts = figure.subfigures(rows, columns, squeeze=False).flat if len(panels) > 1 else [figure]
        for panel, part in zip(panels, parts, strict=False):
            title = label(panel.title, int(13 * width))
            part.text(0.04 / width, 1 - 0.17 / height, title, size=9.5)
            panel.draw(part)
    return figure


def svg(figure: Figure, salt: str = "") -> str:
    """An element for a page, with text as text. `salt` keeps its identifiers apart from other figures'."""
    text, unsigned = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with mpl.rc_context(STYLE | {"svg.hashsalt": f"gamelearn{salt}", "savefig.bbox": None}):
        figure.savefig(text, format="svg", metadata=unsigned, dpi=140)
    whole = text.getvalue()
    return re.sub(r'<g id="[^"]*"', "<g", whole[whole.index("<svg") :])


def inches(figure: FigureBase) -> np.ndarray:
    return np.divide(figure.bbox.size, figure.dpi)  # type: ignore[attr-defined]


def place(figure: FigureBase, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a rectangle in inches."""
    across, up = inches(figure)
    axes = figure.add_axes((left / across, bottom / up, width / across, height / up))
    # Ticks are made when drawn, long after STYLE has ended.
    axes.tick_params(labelsize=7.5, length=2.5, width=0.6, pad=2, color=GREY, labelcolor=INK)
    for axis in (axes.xaxis, axes.yaxis):
        ticks(axis)
    return axes


def frame(
    figure: FigureBase, x: str, y: str = "", left: float = 0.62, top: float = 0.32, right: float = 0.14
) -> Axes:
    """Axes that fill a panel, with their labels."""
    across, up = inches(figure)
    axes = place(figure, left, 0.46, across - left - right, up - 0.46 - top)
    name_axes(axes, x, y, left - 0.16)
    return axes


def name_axes(axes: Axes, x: str, y: str, gap: float) -> None:
    """Labels at fixed places, `gap` inches to the left, which spares measuring the ticks."""
    width, height = np.divide(axes.bbox.size, axes.figure.dpi)
    axes.set(xlabel=x, ylabel=y)
    axes.xaxis.set_label_coords(0.5, -0.23 / height)
    axes.yaxis.set_label_coords(-gap / width, 0.5)


def ticks(axis: Axis, most: int = 5, whole: bool = False) -> None:
    axis.set_major_locator(
        MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
    )
    axis.set_major_formatter(FuncFormatter(tick_label))


def tick_label(value: float, _: int | None = None) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e3 * size:
            return tick_label(value / size) + suffix
    return number(value, 6).replace("-", "−").replace(",", "")


def as_shares(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.4g}%"))


def legend(axes: Axes, columns: int = 3, **options: Any) -> None:
    """In the margin between the title and the axes."""
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1.01), ncols=columns, borderaxespad=0, borderpad=0.1, **options
    )


def color_bar(figure: FigureBase, colors: ScalarMappable, left: float, bottom: float, height: float) -> Axes:
    low, high = colors.get_clim()
    bar = place(figure, left, bottom, 0.07, height)
    ramp = np.linspace(low, high, 64)[:, None]
    bar.imshow(
        ramp,
        colors.cmap,
        vmin=low,
        vmax=high,
        aspect="auto",
        interpolation="none",
        origin="lower",
        extent=(0, 1, low, high),
    )
    bar.set(xticks=[], frame_on=False)
    bar.yaxis.tick_right()
    bar.yaxis.set_label_position("right")
    ticks(bar.yaxis, 4)
    return bar


def histogram(axes: Axes, values: np.ndarray, span: tuple[float, float] | None = None) -> None:
    """Of the finite values."""
    values = values[np.isfinite(values)]
    if span is None and len(values) and np.ptp(values) <= 1e-6 * np.abs(values).max():
        span = values[0] - (abs(values[0]) or 1) / 2, values[0] + (abs(values[0]) or 1) / 2
    counts, ends = np.histogram(values, int(np.clip(2 * np.sqrt(len(values)), 10, 40)), span)
    axes.stairs(counts, ends, fill=True, color=BLUE, alpha=0.85, linewidth=0)
    ticks(axes.yaxis, 4, whole=True)


def against(axes: Axes, series: Sequence[tuple[np.ndarray, np.ndarray, int, str]]) -> None:
    """For each (x, y, number of its colour, name), a dot for each player; and the line where x equals y."""
    for x, y, k, name in series:
        size = float(np.clip(30 / len(x) ** 0.45, 1.6, 4.5))
        axes.plot(
            x, y, MARKERS[k], color=COLORS[k], markersize=size, mew=0, alpha=0.8 if len(x) < 500 else 0.45,
            rasterized=len(x) > MANY_MARKS, label=label(name, 20),
        )  # fmt: skip
    ends = [min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])]
    axes.plot(ends, ends, color=GREY, linewidth=0.6, linestyle="--", zorder=1)
    axes.set(xlim=ends, ylim=ends)
    for axis in (axes.xaxis, axes.yaxis):
        ticks(axis, 4)
    if len(series) > 1:
        legend(axes, 1, markerscale=4.5 / size, handlelength=1, labelspacing=0.2)


def by_name(figure: FigureBase, names: Sequence[Any], x: str, top: float = 0.32, longest: int = 16) -> Axes:
    """Axes with a row for each name, from the top."""
    labels = [label(name, longest) for name in names]
    axes = frame(figure, x, left=max(0.45, 0.16 + 0.068 * max(map(len, labels))), top=top)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, pad=4)
    axes.spines["left"].set_visible(False)
    return axes


def blank(title: str, message: str) -> Panel:
    return Panel(title, lambda figure: figure.text(0.5, 0.4, message, ha="center", color=GREY), height=1.0)
