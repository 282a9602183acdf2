"""A graph drawn with arrows. All lengths are in inches."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.path import Path

from gamelearn.report.plots.canvas import FULL, GREY, INK, MANY_MARKS, Panel, ems
from gamelearn.report.plots.network import FOUND, KINDS, Network
from gamelearn.report.words import label, number

ARROWS = 1000  # the strongest that are drawn
FEW, LABELLED = 20, 150  # players
UNKNOWN = "#d3d7dd"
MARGIN = 0.55  # for the legend and the title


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
        across, up = np.abs(points[:, None] - points).T
        gaps = np.hypot(np.maximum(across - self.reach[:, None] - self.reach, 0), up)
        return int(np.sum(gaps < 2 * self.radius)) > len(points)


def drawing(network: Network, points: np.ndarray | None) -> Panel:
    """At the given coordinates, or else laid out."""
    players = len(network.players)
    labels = [label(name, 24 if players <= 30 else 12) for name in network.players] * (players <= LABELLED)
    named = [_named(labels, size) for size in (8, 7, 6, 5)[players > 30 :] if labels]
    reach = named[0].reach if named else np.zeros(players)
    side, tall = 0.35 + reach.max(), min(0.7 + 0.48 * np.sqrt(players), 5.4)
    box = np.array([min(FULL - 2 * side, 2.5 * tall * (1 + 3 * reach.mean())), tall])
    points = layout(network) * box if points is None else points - points.min(axis=0)
    points = points / ((points.max(axis=0) / box).max() or 1.0)
    size = np.maximum(points.max(axis=0) + 2 * np.array([side, MARGIN]), [4.4, 0])  # the legend's width
    points = points + (size - points.max(axis=0)) / 2
    dots = Nodes(labels, 6, min(0.04, 0.9 / np.sqrt(players)), np.zeros(players), inside=False)
    nodes = next((nodes for nodes in named if not nodes.overlap(points)), dots)
    draw = partial(_draw, network, points, nodes, size)
    return Panel("Who affects whom", draw, size[0], size[1], points / size * [1, -1] + [0, 1])


def layout(network: Network) -> np.ndarray:
    """(player, 2) in the unit square, lying on its side. Strong gravity spaces a larger or a split graph evenly."""
    import networkx as nx

    graph = nx.empty_graph(len(network.players))
    graph.add_edges_from(network.edges[["source", "target"]].to_numpy().tolist())
    few = len(graph) <= FEW and nx.is_connected(graph)
    places = nx.kamada_kawai_layout(graph) if few else nx.spring_layout(graph, iterations=200, seed=0)
    places = places if few else nx.forceatlas2_layout(graph, places, max_iter=200, strong_gravity=True)
    points = np.array(list(places.values()))
    points = points @ np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2].T
    return (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), np.ptp(points) / 3 or 1)


def _named(labels: list[str], size: float) -> Nodes:
    radius = size / 56
    return Nodes(
        labels, size, radius, np.maximum(np.array([*map(ems, labels)]) * size / 144 - 0.75 * radius, 0)
    )


def _draw(network: Network, points: np.ndarray, nodes: Nodes, size: np.ndarray, axes: Axes) -> None:
    axes.set(position=(0, 0, 1, 1), xlim=(0, size[0]), ylim=(0, size[1]), xticks=[], yticks=[])
    axes.axis("off")
    edges = network.edges.head(ARROWS)[::-1]
    if max(len(points), len(edges) / 2) > MANY_MARKS:
        axes.set_rasterization_zorder(3.5)  # all but the text, as one image
    strongest = edges["strength"].max() or 1.0
    thickest = float(np.clip(22 / np.sqrt(len(edges) + 1), 0.7, 2.2))
    for kind, (color, dashes) in KINDS.items():
        if len(part := edges[edges["kind"] == kind]):
            weight = part["strength"].to_numpy() / strongest
            widths = np.maximum(thickest * weight, 0.4 if kind == FOUND else 0.8)
            style = {"color": color, "alpha": 0.18 + 0.8 * np.sqrt(weight) if kind == FOUND else 1.0}
            _arrows(axes, points, nodes, part[["source", "target"]].to_numpy(), widths, dashes, style)
            text = f"strength {number(strongest, 2)}" if kind == FOUND else f"{kind} edge"
            axes.plot([], color=color, linestyle=dashes, linewidth=thickest, label=text)
    if network.unknown.any():
        axes.plot([], "o", markersize=7, color=GREY, mfc=UNKNOWN, mew=0.6, label="neighbours unknown")
    half = np.outer(nodes.reach + 1e-3, [1, 0])
    lines = list(np.stack([points - half, points + half], axis=1))
    fill = np.where(network.unknown, UNKNOWN, "white" if nodes.inside else INK).tolist()
    for colors, less in ((GREY, 0), (fill, min(1.2, 30 * nodes.radius))):
        width = 144 * nodes.radius - less
        shapes = LineCollection(
            lines, colors=colors, linewidths=width, capstyle="round", zorder=3, snap=False
        )
        axes.add_collection(shapes, autolim=False)
    drop = 0.35 * nodes.size / 72 if nodes.inside else nodes.radius + 1.1 * nodes.size / 72
    for (x, y), text in zip(points, nodes.labels, strict=False):
        axes.text(x, y - drop, text, size=nodes.size, ha="center", zorder=4)


def _arrows(
    axes: Axes,
    points: np.ndarray,
    nodes: Nodes,
    ends: np.ndarray,
    widths: np.ndarray,
    dashes: Any,
    style: dict,
) -> None:
    """Arcs that bend to their right, so that opposite edges stay apart. A patch for each would be slow."""

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)

    right, (start, end) = np.array([[0, -1], [1, 0]]), points[ends.T]
    bend = (start + end) / 2 + 0.13 * (end - start) @ right
    tail = start + nodes.rim(ends[:, 0], unit(bend - start))
    tip = end + nodes.rim(ends[:, 1], unit(bend - end)) + 0.012 * unit(bend - end)
    bend = (tail + tip) / 2 + 0.1 * (tip - tail) @ right
    head = (0.05 + 0.025 * widths)[:, None] * unit(tip - bend)
    neck, wing = tip - head, 0.38 * head @ right
    arcs = [Path(arc, [Path.MOVETO, Path.CURVE3, Path.CURVE3]) for arc in np.stack([tail, bend, neck], 1)]
    lines = PathCollection(arcs, linewidths=widths, linestyles=[dashes], **style)
    lines.set_facecolor("none")
    heads = PolyCollection(list(np.stack([tip, neck + wing, neck - wing], 1)), linewidths=0, **style)
    for collection in (lines, heads):
        axes.add_collection(collection, autolim=False)
