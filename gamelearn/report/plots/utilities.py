"""What an edge does: the part of a payoff that one neighbour or one aggregate moves, as a heat map."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gamelearn.errors import InputError
from gamelearn.graph.edges import positions_of
from gamelearn.model.game import Game
from gamelearn.model.schema import logged, names, one_replicate, same_replicate
from gamelearn.model.slices import Slices, observed
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import HALF, THIRD, Panel
from gamelearn.report.plots.network import Network
from gamelearn.report.words import arrow, count, decision_names, label

GRID = np.linspace(0, 1, 41)
AGGREGATES = 3  # that are drawn
LEVELS = 15  # odd, so that one band is centred on zero

Side = tuple[np.ndarray, str]  # of a map: its values and its name


def plot_utilities(
    estimate: xr.Dataset,
    *,
    edges: int | Sequence[tuple[str, str]] = 6,
    truth: xr.Dataset | None = None,
    replicate: int | None = None,
) -> Figure:
    """Plot what edges do to their targets' payoffs, as heat maps over the two players' actions.

    A map shows the payoff less its mean over the source's action, with all other actions at mid-range. With
    several decisions, it shows the pair that matters most.

    Parameters
    ----------
    estimate, replicate
        As for `plot_graph`.
    edges
        How many of the strongest edges to plot, or a list of `(source, target)`. Given a number, up to three
        of the strongest aggregates follow.
    truth
        The true game, whose maps then stand beside the learned ones on the same scale.

    Returns
    -------
    Figure
        The maps, with the target's action across and the source's upwards.

    Examples
    --------
    >>> import gamelearn
    >>> figure = gamelearn.plot_utilities(gamelearn.generate_game(players=6, in_degree=2), edges=2)
    """
    one = one_replicate(estimate, replicate)
    true = None if truth is None else same_replicate(truth, one)
    return canvas.compose(utilities(one, true, edges) or [canvas.blank("Utilities", "There are no edges.")])


def utilities(
    estimate: xr.Dataset, truth: xr.Dataset | None, edges: int | Sequence[tuple[str, str]]
) -> list[Panel]:
    network, learned, panels = (
        Network.of(estimate),
        Slices(Game.from_dataset(estimate), observed(estimate)),
        [],
    )
    if isinstance(edges, int | np.integer):
        most = max(int(edges), 0)
        pairs = network.edges[["source", "target"]].head(most).to_numpy()
    else:
        most, position = 0, {name: i for i, name in enumerate(network.players)}
        if strangers := [name for pair in edges for name in pair if str(name) not in position]:
            raise InputError(f"edges: there is no player {strangers[0]!r}.")
        pairs = np.array([[position[str(name)] for name in pair] for pair in edges])
    if truth is not None:
        place = positions_of(network.players, names(truth))
        true = Slices(Game.from_dataset(truth), observed(truth))
        true.ends[place] = learned.ends
    for pair in pairs:
        maps = {"": _maps(learned, pair[1:], learned.edges(pair[:1], pair[1:], GRID))}
        if truth is not None:
            source, target = place[pair, None]
            maps = {", learned": maps[""], ", true": _maps(true, target, true.edges(source, target, GRID))}
        other, own = _widest(next(iter(maps.values())))
        reach = max(np.abs(values[other, own]).max() for values in maps.values())
        sides = _side(estimate, pair[1], own), _side(estimate, pair[0], other)
        title = arrow(network.players[pair[0]], network.players[pair[1]], 13)
        for kind, values in maps.items():
            draw = partial(_draw, *sides, values[other, own], reach)
            panels.append(Panel(title + kind, draw, THIRD if truth is None else HALF, 2.1))
    if sums := learned.game.aggregates:
        size = np.nan_to_num(np.abs(sums.coefficient).sum(axis=(2, 3)))
        strongest = sorted(zip(*np.nonzero(size), strict=True), key=lambda at: -size[at])
        panels += [_aggregate(estimate, learned, *at) for at in strongest[: min(most, AGGREGATES)]]
    return panels


def _aggregate(game: xr.Dataset, learned: Slices, target: int, slot: int) -> Panel:
    moved = learned.through(np.array([target]), slot, 2 * GRID[None, None] - 1)
    maps = _maps(learned, np.array([target]), moved - moved.mean(axis=2, keepdims=True))
    own = _widest(maps)[1]
    members = count(int(np.sum(game["aggregate_member"].values[0, target, slot] >= 0)), "player")
    who = "market" if game["aggregate_loading"].values[0, target, slot].any() else members
    sides = _side(game, target, own), (GRID, "aggregate, low to high")
    draw = partial(_draw, *sides, maps[0, own], np.abs(maps[0, own]).max())
    return Panel(f"{who} → {label(names(game)[target], 13)}", draw, THIRD, 2.1)


def _maps(slices: Slices, target: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Of one edge: (source's decision, target's decision, source's action, target's action)."""
    return np.einsum("sgt,dht->sdgh", moved[0], slices.along(target, GRID)[0])


def _widest(maps: np.ndarray) -> tuple[int, int]:
    return divmod(int(maps.std(axis=(2, 3)).argmax()), maps.shape[1])


def _side(game: xr.Dataset, player: int, decision: int) -> Side:
    low, high = observed(game)[player, decision]
    what = "log " * int(logged(game)[decision]) + label(decision_names(game)[player, decision], 12)
    return low + (high - low or 1) * GRID, f"{what} of {label(names(game)[player], 12)}"


def _draw(x: Side, y: Side, values: np.ndarray, reach: float, axes: Axes) -> None:
    reach = reach * 1.001 or 1.0
    levels = np.linspace(-reach, reach, LEVELS + 1)
    bands = axes.contourf(x[0], y[0], values, levels, cmap="RdBu_r", vmin=-reach, vmax=reach)
    bands.set(edgecolor="face", linewidth=0.2)  # or seams show between the bands
    axes.set(xlabel=x[1], ylabel=y[1])
    axes.locator_params("x", nbins=3)
    canvas.color_bar(axes, bands)
