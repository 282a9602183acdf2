"""The look that all plots share, and how panels become figures."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from gamelearn.report.words import label

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, RED, GREEN, ORANGE, PINK, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY, FAINT = "#1f2328", "#6b7280", "#e3e6ea"
COLORS, MARKERS = (BLUE, RED, GREEN, ORANGE, PINK, SKY, INK, GREY), "osD^vPX*"

FULL, HALF, THIRD = 7.4, 3.6, 2.33  # inches
MANY_MARKS = 500  # past this, marks are drawn as an image

# For names in other scripts. The last has a sign for every character, so that none is missing.
_FONTS = "DejaVu Sans, Noto Sans CJK SC, Microsoft YaHei, Arial Unicode MS, Last Resort High-Efficiency"
STYLE: Any = {
    "font.family": [name for name in _FONTS.split(", ") if name in fontManager.get_font_names()],
    "font.size": 8,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.labelsize": 8,
    "axes.linewidth": 0.6,
    "axes.grid": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 1.4,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",
    "svg.image_inline": True,
}


@dataclass(frozen=True)
class Panel:
    """One plot, not yet drawn. Whatever it draws with a `label` goes into a legend below it."""

    title: str
    draw: Callable[[Axes], object]
    width: float = HALF
    height: float = 2.4
    spots: np.ndarray | None = None  # (player, 2): where each is, as shares of the panel from its top left


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_svg_(self) -> str:
        return svg(self)


def compose(panels: Sequence[Panel]) -> Figure:
    """The panels in rows, as wide as a page."""
    width, height = max(panel.width for panel in panels), max(panel.height for panel in panels)
    columns = min(len(panels), max(int(FULL / width), 1))
    rows = -(-len(panels) // columns)
    with mpl.rc_context(STYLE):
        figure = Plot(figsize=(columns * width, rows * height), dpi=150)
        parts = figure.subfigures(rows, columns, squeeze=False).flat if len(panels) > 1 else [figure]
        for panel, part in zip(panels, parts, strict=False):
            title = label(panel.title, int(13 * width))
            part.suptitle(title, x=0.04 / width, y=1 - 0.04 / height, ha="left", size=9.5)
            axes = part.subplots()
            axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
            panel.draw(axes)
            for each in part.axes:  # ticks are made when drawn, long after STYLE has ended
                each.tick_params(labelsize=7.5, length=2.5, width=0.6, pad=2, color=GREY, labelcolor=INK)
            legend = 0.0
            if labels := axes.get_legend_handles_labels()[1]:
                across = max(int(width / (0.45 + 0.06 * max(map(len, labels)))), 1)
                part.legend(loc="lower center", ncols=across, borderaxespad=0.1)
                legend = 0.06 + 0.165 * -(-len(labels) // across)
            if axes.get_in_layout():  # else it has placed itself
                _place(part.axes, width, height, legend)
    return figure


def _place(every: list[Axes], width: float, height: float, legend: float) -> None:
    """Leave room for what stands around the axes, in inches. A layout engine would take as long as the drawing."""
    axes, *bars = every
    left, bottom = (_margin(axes), 0.4 + legend) if axes.axison else (0.05, 0.05 + legend)
    right, inches = (
        width - max((0.15 + _margin(bar) for bar in bars), default=0.18),
        np.tile([width, height], 2),
    )
    for each, (start, wide) in zip(every, [(left, right - left), (right + 0.08, 0.07)], strict=False):
        each.set_position(tuple([start, bottom, wide, height - 0.36 - bottom] / inches))


def _margin(axes: Axes) -> float:
    low, high = sorted(axes.get_ylim())
    ticks = axes.get_yticks()
    texts = zip(ticks, axes.yaxis.get_major_formatter().format_ticks(list(ticks)), strict=True)
    widest = max((ems(text) for tick, text in texts if low <= tick <= high), default=0)
    return 0.12 + widest * 7.5 / 72 + 0.17 * bool(axes.get_ylabel())


def ems(text: str) -> float:
    """A text's width over its size. It is estimated, since a browser picks its own font."""
    return sum(1.0 if ord(c) > 0x2E7F or c in "MWmw@%" else 0.4 if c in " .,'-ijlIft" else 0.64 for c in text)


def svg(figure: Figure, salt: str = "") -> str:
    """An element for a page, with text as text. `salt` keeps its identifiers apart from other figures'."""
    text, unsigned = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with mpl.rc_context(STYLE | {"svg.hashsalt": f"gamelearn{salt}", "savefig.bbox": None}):
        figure.savefig(text, format="svg", metadata=unsigned, dpi=140)
    whole = text.getvalue()
    return re.sub(r'<g id="[^"]*"', "<g", whole[whole.index("<svg") :])


def color_bar(axes: Axes, colors: ScalarMappable) -> None:
    plain = ScalarMappable(colors.norm, colors.cmap)
    axes.figure.colorbar(plain, cax=axes.figure.add_axes((0, 0, 1, 1))).ax.locator_params(nbins=4)


def histogram(axes: Axes, values: np.ndarray, x: str, y: str, span: Any = None) -> None:
    """Of the finite values."""
    values = values[np.isfinite(values)].astype(np.float32).astype(float)  # or bins may be too fine to exist
    counts, ends = np.histogram(values, int(np.clip(2 * np.sqrt(len(values)), 10, 40)), span)
    axes.stairs(counts, ends, fill=True, color=BLUE, alpha=0.85, linewidth=0)
    axes.set(xlabel=x, ylabel=y)
    axes.locator_params("y", integer=True)


def against(axes: Axes, series: Sequence[tuple[np.ndarray, np.ndarray, int, str]], x: str, y: str) -> None:
    """For each (x, y, number of its colour, name), a dot for each player; and the line where x equals y."""
    for across, up, k, name in series:
        axes.plot(
            across, up, MARKERS[k], color=COLORS[k], markersize=np.clip(30 / len(up) ** 0.45, 2, 4.5), mew=0,
            alpha=0.7, rasterized=len(up) > MANY_MARKS, label=label(name, 20) if len(series) > 1 else "",
        )  # fmt: skip
    ends = [min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])]
    axes.plot(ends, ends, color=GREY, linewidth=0.6, linestyle="--", zorder=1)
    axes.set(xlim=ends, ylim=ends, xlabel=x, ylabel=y)
    axes.locator_params(nbins=4)


def by_name(axes: Axes, names: Sequence[Any], x: str, longest: int = 18) -> None:
    """A row for each name, from the top."""
    axes.set_yticks(range(len(names)), [label(name, longest) for name in names])
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=x)


def blank(title: str, message: str) -> Panel:
    return Panel(title, lambda axes: (axes.axis("off"), axes.text(0, 0.5, message, color=GREY)), height=1.0)
