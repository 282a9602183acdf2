"""What an edge does: the part of a payoff that one neighbour or one aggregate moves, as a heat map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import xarray as xr
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import MaxNLocator

from gamelearn.errors import InputError
from gamelearn.graph.players import one_replicate
from gamelearn.model.aggregates import polynomials
from gamelearn.model.basis import Basis
from gamelearn.model.schema import names, replicate_of
from gamelearn.report.plots import canvas
from gamelearn.report.plots.canvas import Panel
from gamelearn.report.plots.network import Network, positions_of
from gamelearn.report.words import count, label

GRID = 41
AGGREGATES = 3  # that are drawn
LEVELS = 15  # odd, so that one band is centred on zero


def plot_utilities(
    estimate: xr.Dataset,
    *,
    edges: int | Sequence[tuple[str, str]] = 6,
    truth: xr.Dataset | None = None,
    replicate: int | None = None,
) -> Figure:
    """Heat maps of the strongest `edges`, or of those listed as (source, target), beside a true game's.

    With several decisions, a map shows the pair that matters most, with the others at mid-range. A member
    of an aggregate is shown with the rest of it at mid-range. The strongest aggregates follow the strongest edges.

    >>> plot_utilities(estimate, edges=[("T00", "T08")])
    """
    one = one_replicate(estimate, replicate)
    true = None if truth is None else one_replicate(truth, replicate_of(one))
    return canvas.compose(utilities(one, true, edges) or [canvas.blank("Utilities", "There are no edges.")])


def utilities(
    estimate: xr.Dataset, truth: xr.Dataset | None, edges: int | Sequence[tuple[str, str]]
) -> list[Panel]:
    network = Network.of(estimate)
    if isinstance(edges, int | np.integer):
        pairs = network.edges[["source", "target"]].head(max(int(edges), 0)).to_numpy().tolist()
    else:
        position = {name: i for i, name in enumerate(network.players)}
        if strangers := [name for pair in edges for name in pair if str(name) not in position]:
            raise InputError(f"edges: there is no player {strangers[0]!r}.")
        pairs = [[position[str(name)] for name in pair] for pair in edges]
    learned = Surfaces(estimate)
    true = None if truth is None else (Surfaces(truth), positions_of(network.players, names(truth)))
    panels = []
    for source, target in pairs:
        slices = product(learned.lines(target), learned.lines(source))
        own, other, values = max(
            ((own, other, learned.moved(target, source, own, other)) for own, other in slices),
            key=lambda found: found[2].std(),
        )
        maps = {"learned": values}
        if true is not None:
            maps["true"] = true[0].moved(true[1][target], true[1][source], own, other)
        title = f"{label(network.players[source], 13)} → {label(network.players[target], 13)}"
        size = (canvas.THIRD, 1.95) if truth is None else (canvas.HALF, 2.05)
        panels.append(Panel(title, partial(_draw, own, other, maps), *size))
    if isinstance(edges, int | np.integer):
        panels += [
            _aggregate(learned, *place) for place in learned.strongest_aggregates()[: min(edges, AGGREGATES)]
        ]
    return panels


def _aggregate(learned: "Surfaces", target: int, slot: int) -> Panel:
    game, level = learned.game, np.linspace(-1, 1, GRID)
    own, values = max(
        ((own, learned.through(target, slot, own, level)) for own in learned.lines(target)),
        key=lambda found: found[1].std(axis=0).sum(),
    )
    other = Line((level[:, None] + 1) / 2, 0, "aggregate, low to high")
    members = np.sum(game["aggregate_member"].values[0, target, slot] >= 0)
    who = (
        "market" if game["aggregate_loading"].values[0, target, slot].any() else count(int(members), "player")
    )
    draw = partial(_draw, own, other, {"learned": values - values.mean(axis=0)})
    return Panel(f"{who} → {label(learned.players[target], 13)}", draw, canvas.THIRD, 1.95)


@dataclass(frozen=True)
class Line:
    """Actions (grid, decision) of one player, along which only one decision changes."""

    actions: np.ndarray
    decision: int
    name: str


class Surfaces:
    """The edges of one replicate. A `Game` would load the compiler, which takes longer than all the plots."""

    def __init__(self, game: xr.Dataset) -> None:
        self.game, self.players = game, names(game)
        self.basis = Basis(game.attrs["basis"], int(game.attrs["order"]), game.sizes["decision"])
        self.knots, self.source, self.coefficient = (
            game[name].values[0] for name in ("knots", "source", "coefficient")
        )
        self.seen = game["action_range"].values[0] if "action_range" in game else self.knots[..., [0, -1]]

    def lines(self, player: int) -> list[Line]:
        decisions, lines = self.game["decision"].values, []
        logs = np.broadcast_to(self.game.attrs.get("log_action", 0), len(decisions))
        low, high = np.nan_to_num(self.seen[player]).T
        for d, decision in enumerate(decisions):
            actions = np.tile((low + high) / 2, (GRID, 1))
            actions[:, d] = np.linspace(low[d], high[d] if high[d] > low[d] else low[d] + 1, GRID)
            what = (
                decision
                if isinstance(decision, str)
                else "action"
                if len(logs) == 1
                else f"decision {decision}"
            )
            name = f"{'log ' if logs[d] else ''}{label(what, 12)} of {label(self.players[player], 12)}"
            lines.append(Line(actions, d, name))
        return lines

    def moved(self, target: int, source: int, own: Line, other: Line) -> np.ndarray:
        """(other, own): the target's payoff from this edge, less its mean over the source's action."""
        coefficient = self.coefficient[target, self.source[target] == source].sum(axis=0)
        values = (
            self._terms(source, other)[:, 1:]
            @ coefficient.reshape(self.basis.size, -1).T
            @ self._terms(target, own).T
        )
        for slot in range(self.game.sizes.get("aggregate", 0)):
            member, weight, loading, ends = (
                self.game[f"aggregate_{name}"].values[0, target, slot]
                for name in ("member", "weight", "loading", "range")
            )
            curve = (
                weight[member == source].sum(axis=0)
                + loading @ self.game["shared_weight"].values[0, :, source]
            )
            part = self._terms(source, other) @ curve
            values += self.through(target, slot, own, 2 * (part - part.mean()) / (np.ptp(ends) or 1))
        return np.nan_to_num(values - values.mean(axis=0))

    def through(self, target: int, slot: int, own: Line, level: np.ndarray) -> np.ndarray:
        """(level, own): what an aggregate adds to the target's payoff."""
        coefficient = self.game["aggregate_coefficient"].values[0, target, slot]
        return (self._terms(target, own) @ coefficient @ polynomials(level, coefficient.shape[1])).T

    def strongest_aggregates(self) -> list[tuple[int, int]]:
        """As (player, slot)."""
        if "aggregate_coefficient" not in self.game:
            return []
        size = np.nan_to_num(np.abs(self.game["aggregate_coefficient"].values[0]).sum(axis=(2, 3)))
        return sorted(zip(*np.nonzero(size), strict=True), key=lambda place: -size[place])

    def _terms(self, player: int, line: Line) -> np.ndarray:
        steps = np.linspace(0, 1, self.knots.shape[-1])
        t = [np.interp(x, knots, steps) for x, knots in zip(line.actions.T, self.knots[player], strict=True)]
        return self.basis(np.stack(t, axis=-1))


def _draw(own: Line, other: Line, maps: dict[str, np.ndarray], figure: FigureBase) -> None:
    reach = max(np.abs(values).max() for values in maps.values()) * 1.001 or 1.0
    x, y, side = own.actions[:, own.decision], other.actions[:, other.decision], 1.2
    for column, (name, values) in enumerate(maps.items()):
        left = 0.54 + column * (side + 0.1)
        axes = canvas.place(figure, left, 0.42, side, side)
        bands = axes.contourf(
            x, y, values, np.linspace(-reach, reach, LEVELS + 1), cmap="RdBu_r", vmin=-reach, vmax=reach
        )
        bands.set(edgecolor="face", linewidth=0.2)  # or seams show between the bands
        axes.spines[:].set_visible(True)
        axes.set(xticks=_ticks(x, 0.04 if len(maps) > 1 else 0), yticks=_ticks(y, 0))
        axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
        canvas.name_axes(axes, own.name, "" if column else other.name, 0.39)
        if column:
            axes.set_yticks([])
        if len(maps) > 1:
            axes.text(0.5, 1.04, name, transform=axes.transAxes, ha="center", color=canvas.GREY)
    canvas.color_bar(figure, bands, left + side + 0.07, 0.42, side)


def _ticks(grid: np.ndarray, margin: float) -> list[float]:
    """A few round values, which keep a share of the range from its ends."""
    low, high = grid[0] + margin * np.ptp(grid), grid[-1] - margin * np.ptp(grid)
    for bins in (4, 8):
        every = MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(grid[0], grid[-1])
        if len(inner := [float(tick) for tick in every if low <= tick <= high]) > 1:
            break
    return inner if sum(len(canvas.tick_label(tick)) + 1 for tick in inner) <= 16 else [inner[0], inner[-1]]
