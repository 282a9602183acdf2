"""A graph drawn with arrows. All lengths are in inches."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.path import Path

from gamelearn.report.plots.canvas import FULL, GREY, INK, MANY_MARKS, Panel, inches, place
from gamelearn.report.plots.layout import gaps, layout
from gamelearn.report.plots.network import FOUND, KINDS, Network
from gamelearn.report.words import label, number

ARROWS = 1000  # the strongest that are drawn
LABELLED = 150  # players
UNKNOWN = "#d3d7dd"
BELOW, ABOVE = 0.62, 0.55  # margins, for the legend and the title


@dataclass(frozen=True)
class Nodes:
    """Each is a line with round ends: a circle for a short name, and a dot where names do not fit inside."""

    labels: list[str]
    size: float  # of the text, in points
    radius: float
    reach: np.ndarray  # (player,): half the length of the line
    inside: bool = True

    def rim(self, players: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """From the centres to the outlines."""
        across, up, reach = np.abs(direction[:, 0]), np.abs(direction[:, 1]) + 1e-9, self.reach[players]
        cap = reach * across + np.sqrt(np.maximum(self.radius**2 - (reach * up) ** 2, 0))
        return direction * np.where(self.radius * across <= reach * up, self.radius / up, cap)[:, None]

    def overlap(self, points: np.ndarray) -> bool:
        return int(np.sum(gaps(points, self.reach) < 2 * self.radius)) > len(points)


def drawing(network: Network, points: np.ndarray | None) -> Panel:
    """At the given coordinates, or else laid out."""
    players = len(network.players)
    labels = [label(name, 24 if players <= 30 else 12) for name in network.players[: LABELLED + 1]]
    named = [
        _named(labels, size) for size in (8, 7, 6, 5) if players <= LABELLED and (size < 8 or players <= 30)
    ]
    reach = named[0].reach if named else np.zeros(players)
    side, tall = 0.35 + reach.max(), min(0.7 + 0.48 * np.sqrt(players), 5.4)
    box = np.array([min(FULL - 2 * side, 2.2 * tall * (1 + 3 * reach.mean())), tall])
    if points is None:
        points = layout(network.edges["source"].to_numpy(), network.edges["target"].to_numpy(), reach, box)
    points = fitted_into(points, np.zeros(2), box)
    width, height = np.ptp(points, axis=0) + np.array([2 * side, BELOW + ABOVE])
    width = max(width, 4.4)  # the legend's
    points = points - [(points[:, 0].min() + points[:, 0].max() - width) / 2, points[:, 1].min() - BELOW]
    dots = Nodes(
        labels if named else [], 6, min(0.04, 0.9 / np.sqrt(players)), np.zeros(players), inside=False
    )
    nodes = next((nodes for nodes in named if not nodes.overlap(points)), dots)
    return Panel("Who affects whom", partial(_draw, network, points, nodes), width, height)


def fitted_into(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Centred in a rectangle, at one scale for both directions."""
    scale = (np.ptp(points, axis=0) / (high - low)).max() or 1.0
    return (points - (points.min(axis=0) + points.max(axis=0)) / 2) / scale + (low + high) / 2


def sheet(figure: FigureBase) -> Axes:
    """Bare axes over the whole panel, in inches."""
    across, up = inches(figure)
    axes = place(figure, 0, 0, across, up)
    axes.set(xlim=(0, across), ylim=(0, up))
    axes.set_axis_off()
    return axes


def _named(labels: list[str], size: float) -> Nodes:
    """Widths are estimated, since a browser picks its own font."""
    ems = [
        sum(1.0 if ord(c) > 0x2E7F or c in "MWmw@" else 0.4 if c in " .,'-ijlIft" else 0.64 for c in text)
        for text in labels
    ]
    radius = size / 56
    return Nodes(labels, size, radius, np.maximum(np.array(ems) * size / 144 - 0.75 * radius, 0))


def _draw(network: Network, points: np.ndarray, nodes: Nodes, figure: FigureBase) -> None:
    axes, edges = sheet(figure), network.edges.head(ARROWS)[::-1]
    if max(len(points), len(edges) / 2) > MANY_MARKS:
        axes.set_rasterization_zorder(3.5)  # all but the text, as one image
    strongest, handles = edges["strength"].max() or 1.0, []
    thickest = float(np.clip(22 / np.sqrt(len(edges) + 1), 0.7, 2.2))
    for kind, (color, dashes) in KINDS.items():
        if len(part := edges[edges["kind"] == kind]):
            weight = part["strength"].to_numpy() / strongest
            widths = np.maximum(thickest * weight, 0.4 if kind == FOUND else 0.8)
            alpha = 0.18 + 0.8 * np.sqrt(weight) if kind == FOUND else 1.0
            ends = part["source"].to_numpy(), part["target"].to_numpy()
            _arrows(axes, points, nodes, *ends, widths, color, dashes, alpha=alpha)
            text = f"strength {number(strongest, 2)}" if kind == FOUND else f"{kind} edge"
            handles.append(Line2D([], [], color=color, linestyle=dashes, linewidth=thickest, label=text))
    _nodes(axes, points, nodes, network.unknown)
    if network.unknown.any():
        style: Any = {
            "marker": "o",
            "markersize": 7,
            "linestyle": "",
            "color": GREY,
            "mfc": UNKNOWN,
            "mew": 0.6,
        }
        handles.append(Line2D([], [], label="neighbours unknown", **style))
    if handles:
        axes.legend(handles=handles, loc="lower center", ncols=len(handles))


def _nodes(axes: Axes, points: np.ndarray, nodes: Nodes, unknown: np.ndarray) -> None:
    half = np.outer(nodes.reach + 1e-3, [1, 0])
    lines = list(np.stack([points - half, points + half], axis=1))
    fill = np.where(unknown, UNKNOWN, "white" if nodes.inside else INK).tolist()
    for colors, less in ((GREY, 0), (fill, min(1.2, 30 * nodes.radius))):
        shapes = LineCollection(
            lines, colors=colors, linewidths=144 * nodes.radius - less, capstyle="round", zorder=3
        )
        shapes.set_snap(False)
        axes.add_collection(shapes, autolim=False)
    drop = 0.35 * nodes.size / 72 if nodes.inside else nodes.radius + 1.1 * nodes.size / 72
    for (x, y), text in zip(points, nodes.labels, strict=False):
        axes.text(x, y - drop, text, size=nodes.size, ha="center", zorder=4)


def _arrows(
    axes: Axes,
    points: np.ndarray,
    nodes: Nodes,
    source: np.ndarray,
    target: np.ndarray,
    widths: np.ndarray,
    color: str,
    dashes: Any,
    **style: Any,
) -> None:
    """Arcs that bend to their right, so that opposite edges, and edges along one row, stay apart."""

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)

    right, start, end = np.array([[0, -1], [1, 0]]), points[source], points[target]
    bend = (start + end) / 2 + 0.13 * (end - start) @ right
    tail = start + nodes.rim(source, unit(bend - start))
    tip = end + nodes.rim(target, unit(bend - end)) + 0.012 * unit(bend - end)
    bend = (tail + tip) / 2 + 0.1 * (tip - tail) @ right
    head = (0.05 + 0.025 * widths)[:, None] * unit(tip - bend)
    neck, wing = tip - head, 0.38 * head @ right
    arcs = [
        Path(arc, [Path.MOVETO, Path.CURVE3, Path.CURVE3]) for arc in np.stack([tail, bend, neck], axis=1)
    ]
    lines = PathCollection(
        arcs, facecolors="none", edgecolors=color, linewidths=widths, linestyles=[dashes], **style
    )
    heads = PolyCollection(
        list(np.stack([tip, neck + wing, neck - wing], axis=1)), facecolors=color, linewidths=0, **style
    )
    for collection in (lines, heads):
        axes.add_collection(collection, autolim=False)
