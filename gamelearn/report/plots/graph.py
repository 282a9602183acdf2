"""The graph: a drawing when it is small, a matrix when it is not, and summaries."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from gamelearn.model.schema import one_replicate, same_replicate
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import BLUE, ORANGE, Panel
from gamelearn.report.plots.drawing import drawing
from gamelearn.report.plots.network import FALSE, KINDS, MISSED, Network, coordinates
from gamelearn.report.words import fitted_name, label

DRAWN_PLAYERS, DRAWN_EDGES = 120, 350  # past either, a drawing without coordinates is a tangle
CELLS = 200  # along a side of the matrix
SQUARE = (0.16, 0.15, 0.69, 0.76)  # the matrix in its panel, fixed so that the page can find a player's row
RANKED = 10


def plot_graph(
    estimate: xr.Dataset,
    *,
    positions: pd.DataFrame | None = None,
    truth: xr.Dataset | None = None,
    replicate: int | None = None,
) -> Figure:
    """Draw arrows from who acts to who is affected.

    Parameters
    ----------
    estimate
        A learned or true game.
    positions
        Where to draw the players, as the columns `player`, `x` and `y`. By default they are laid out.
    truth
        The true game, by which false and missed edges are marked.
    replicate
        The label of the replicate to plot. By default it is the first.

    Returns
    -------
    Figure
        The drawing. Past 120 players or 350 edges, and without `positions`, it is that of `plot_matrix`.

    Examples
    --------
    >>> import gamelearn
    >>> gamelearn.plot_graph(gamelearn.generate_game(players=6, in_degree=2)).savefig("graph.pdf")
    """
    network = _network(estimate, truth, replicate)
    points = None if positions is None else coordinates(positions, network.players)
    return canvas.compose([drawing(network, points) if drawable(network, points) else matrix(network)])


def plot_matrix(
    estimate: xr.Dataset, *, truth: xr.Dataset | None = None, replicate: int | None = None
) -> Figure:
    """Plot the strengths of the edges as a matrix.

    Parameters
    ----------
    estimate, truth, replicate
        As for `plot_graph`.

    Returns
    -------
    Figure
        A row for each target and a column for each source. Past 200 players, a cell sums a block of them.

    Examples
    --------
    >>> import gamelearn
    >>> figure = gamelearn.plot_matrix(gamelearn.generate_game(players=30, in_degree=2))
    """
    return canvas.compose([matrix(_network(estimate, truth, replicate))])


def plot_degrees(estimate: xr.Dataset, *, replicate: int | None = None) -> Figure:
    """Plot how edges and influence are spread over the players.

    Parameters
    ----------
    estimate, replicate
        As for `plot_graph`.

    Returns
    -------
    Figure
        Histograms of the degrees and of the strengths, and the ten most influential players.

    Examples
    --------
    >>> import gamelearn
    >>> figure = gamelearn.plot_degrees(gamelearn.generate_game(players=30, in_degree=2))
    """
    return canvas.compose(summaries(_network(estimate, None, replicate), fitted_name(estimate)))


def drawable(network: Network, points: np.ndarray | None) -> bool:
    return points is not None or (len(network.players) <= DRAWN_PLAYERS and len(network.edges) <= DRAWN_EDGES)


def matrix(network: Network) -> Panel:
    return Panel("Matrix of strengths", partial(_matrix, network), 5.4, 4.9)


def summaries(network: Network, payoff: str) -> list[Panel]:
    if network.learned.empty:
        return [canvas.blank("Edges", "There are no edges.")]
    strength = network.learned["strength"].to_numpy()
    draws = {
        "Degrees": partial(_degrees, network),
        "Strengths": partial(canvas.histogram, values=strength, x=f"sd of the {payoff} moved", y="edges"),
        "Most influential": partial(_influence, network),
    }
    return [Panel(title, draw, canvas.THIRD, 2.2) for title, draw in draws.items()]


def _network(estimate: xr.Dataset, truth: xr.Dataset | None, replicate: int | None) -> Network:
    one = one_replicate(estimate, replicate)
    return Network.of(one, None if truth is None else same_replicate(truth, one))


def _matrix(network: Network, axes: Axes) -> None:
    players, edges = len(network.players), network.learned
    block = -(-players // CELLS)
    cells = np.zeros([-(-players // block)] * 2)
    np.add.at(cells, (edges["target"] // block, edges["source"] // block), edges["strength"])
    shades = ListedColormap(colormaps["Blues"](np.linspace(0.25, 1, 192))).with_extremes(bad="white")
    far, ends = len(cells) * block - 0.5, (-0.5, players - 0.5)
    image = axes.imshow(
        np.where(cells > 0, cells, np.nan), shades, vmin=0, vmax=cells.max() or 1, interpolation="none",
        aspect="auto", extent=(-0.5, far, far, -0.5),
    )  # fmt: skip
    name = "strength" if block == 1 else f"sum over {block} × {block} players"
    axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.02, 0.45)), label=name)
    axes.spines[:].set_visible(True)
    for axis, most in ((axes.xaxis, 10 if max(map(len, network.players)) < 5 else 5), (axes.yaxis, 10)):
        marked = np.arange(0, players, -(-players // most))
        axis.set_ticks(marked, [label(name, 8) for name in network.players[marked]])
    for kind, marker in ((FALSE, "x"), (MISSED, "o")):
        wrong = network.edges.loc[network.edges["kind"] == kind, ["source", "target"]].to_numpy()
        if 0 < len(wrong) <= canvas.MANY_MARKS:  # more would hide the matrix
            axes.plot(*wrong.T, marker, color=KINDS[kind][0], mfc="none", mew=0.9, label=f"{kind} edge")
    axes.set(position=SQUARE, xlim=ends, ylim=ends[::-1], xlabel="source: who acts", ylabel="target")


def _degrees(network: Network, axes: Axes) -> None:
    degrees = [
        np.bincount(network.learned[end], minlength=len(network.players)) for end in ("target", "source")
    ]
    most = max(map(np.max, degrees))
    ends = np.arange(0, most + 2 + most // 20, 1 + most // 20) - 0.5
    axes.hist(degrees, ends.tolist(), color=[BLUE, ORANGE], label=["in", "out"])
    axes.set(xlabel="edges of a player", ylabel="players")
    axes.locator_params(integer=True)


def _influence(network: Network, axes: Axes) -> None:
    total = network.learned.groupby("source")["strength"].sum().nlargest(RANKED)
    axes.barh(range(len(total)), total, 0.62, color=BLUE, alpha=0.85)
    axes.locator_params("x", nbins=3)
    canvas.by_name(axes, network.players[total.index].tolist(), "strength, summed", 12)
