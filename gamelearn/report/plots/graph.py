"""The graph: a drawing when it is small, a matrix when it is not, and summaries."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure, FigureBase

from gamelearn.graph.players import one_replicate
from gamelearn.model.schema import replicate_of
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import BLUE, ORANGE, Panel
from gamelearn.report.plots.drawing import drawing
from gamelearn.report.plots.network import FALSE, KINDS, MISSED, Network, coordinates
from gamelearn.report.words import label, payoff_name

DRAWN_PLAYERS, DRAWN_EDGES = 120, 350  # past either, a drawing without coordinates is a tangle
CELLS = 200  # along a side of the matrix
RANKED = 10


def plot_graph(
    estimate: xr.Dataset,
    *,
    positions: pd.DataFrame | None = None,
    truth: xr.Dataset | None = None,
    replicate: int | None = None,
) -> Figure:
    """Arrows from who acts to who is affected, or the matrix where that would be a tangle.

    `positions` has the columns `player, x, y`. A true game as `truth` marks false and missed edges.

    >>> plot_graph(estimate, positions=pandas.read_csv("layout.csv")).savefig("graph.pdf")
    """
    network = _network(estimate, truth, replicate)
    points = None if positions is None else coordinates(positions, network.players)
    return canvas.compose([drawing(network, points) if drawable(network, points) else matrix(network)])


def plot_matrix(
    estimate: xr.Dataset, *, truth: xr.Dataset | None = None, replicate: int | None = None
) -> Figure:
    """Strengths by source and target. Past 200 players, a cell sums a block of them."""
    return canvas.compose([matrix(_network(estimate, truth, replicate))])


def plot_degrees(estimate: xr.Dataset, *, replicate: int | None = None) -> Figure:
    """Neighbours of each player, strengths of the edges, and the most influential players."""
    return canvas.compose(summaries(_network(estimate, None, replicate), payoff_name(estimate)))


def drawable(network: Network, points: np.ndarray | None) -> bool:
    return points is not None or (len(network.players) <= DRAWN_PLAYERS and len(network.edges) <= DRAWN_EDGES)


def matrix(network: Network) -> Panel:
    return Panel("Matrix of strengths", partial(_matrix, network), 5.4, 4.7)


def summaries(network: Network, payoff: str) -> list[Panel]:
    if network.learned.empty:
        return [canvas.blank("Edges", "There are no edges.")]
    size = {"width": canvas.THIRD, "height": 2.2}
    return [
        Panel("Degrees", partial(_degrees, network), **size),
        Panel("Strengths", partial(_strengths, network, payoff), **size),
        Panel("Most influential", partial(_influence, network), **size),
    ]


def _network(estimate: xr.Dataset, truth: xr.Dataset | None, replicate: int | None) -> Network:
    one = one_replicate(estimate, replicate)
    return Network.of(one, None if truth is None else one_replicate(truth, replicate_of(one)))


def _matrix(network: Network, figure: FigureBase) -> None:
    players, edges = len(network.players), network.learned
    block = -(-players // CELLS)
    cells = np.zeros([-(-players // block)] * 2)
    np.add.at(cells, (edges["target"] // block, edges["source"] // block), edges["strength"])
    shades = ListedColormap(colormaps["Blues"](np.linspace(0.25, 1, 192))).with_extremes(bad="white")

    axes = canvas.place(figure, 0.85, 0.5, 3.7, 3.7)
    far = len(cells) * block - 0.5
    image = axes.imshow(
        np.where(cells > 0, cells, np.nan), shades, vmin=0, vmax=cells.max() or 1, interpolation="none",
        extent=(-0.5, far, far, -0.5),
    )  # fmt: skip
    axes.spines[:].set_visible(True)
    for axis, most in ((axes.xaxis, 10 if max(map(len, network.players)) < 5 else 5), (axes.yaxis, 10)):
        marked = np.arange(0, players, -(-players // most))
        axis.set_ticks(marked, [label(name, 9) for name in network.players[marked]])
    canvas.name_axes(axes, "source: who acts", "target: whose payoff moves", 0.68)
    bar = canvas.color_bar(figure, image, 4.67, 0.5, 1.6)
    bar.set_ylabel("strength" if block == 1 else f"sum over {block} × {block} players")

    for kind, marker in ((FALSE, "x"), (MISSED, "o")):
        wrong = network.edges[network.edges["kind"] == kind]
        if 0 < len(wrong) <= canvas.MANY_MARKS:  # more would hide the matrix
            color = KINDS[kind][0]
            axes.plot(
                wrong["source"],
                wrong["target"],
                marker,
                color=color,
                mfc="none",
                mew=0.9,
                label=f"{kind} edge",
            )
    if axes.lines:
        canvas.legend(axes)


def _degrees(network: Network, figure: FigureBase) -> None:
    axes = canvas.frame(figure, "edges of a player", "players", left=0.56, top=0.46)
    degrees = [
        np.bincount(network.learned[end], minlength=len(network.players)) for end in ("target", "source")
    ]
    most = max(map(np.max, degrees))
    ends = np.arange(0, most + 2 + most // 20, 1 + most // 20) - 0.5
    incoming, outgoing = (np.histogram(values, ends)[0] for values in degrees)
    middles, width = (ends[:-1] + ends[1:]) / 2, 0.4 * (ends[1] - ends[0])
    axes.bar(middles - width / 2, incoming, width, color=BLUE, alpha=0.85, label="in")
    axes.bar(middles + width / 2, outgoing, width, color=ORANGE, label="out")
    for axis in (axes.xaxis, axes.yaxis):
        canvas.ticks(axis, 5, whole=True)
    canvas.legend(axes, handlelength=0.8)


def _strengths(network: Network, payoff: str, figure: FigureBase) -> None:
    axes = canvas.frame(figure, f"sd of the {payoff} moved", "edges", left=0.56, top=0.46)
    strength = network.learned["strength"].to_numpy()
    canvas.histogram(axes, strength, (0, strength.max() or 1))
    canvas.ticks(axes.xaxis, 3)


def _influence(network: Network, figure: FigureBase) -> None:
    total = network.learned.groupby("source")["strength"].sum().nlargest(RANKED)
    axes = canvas.by_name(figure, network.players[total.index].tolist(), "strength, summed", 0.4, 12)
    axes.barh(range(len(total)), total, 0.62, color=BLUE, alpha=0.85)
    canvas.ticks(axes.xaxis, 3)
