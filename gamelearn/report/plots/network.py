"""A graph as arrays, and its drawing with arrows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.path import Path

from gamelearn.errors import InputError
from gamelearn.estimate.variables import CANNOT_TELL, FAILED
from gamelearn.model.schema import names
from gamelearn.report.plots.canvas import BLUE, FULL, GREY, INK, MANY_MARKS, ORANGE, RED, Panel, inches, place
from gamelearn.report.plots.layout import layout
from gamelearn.report.words import label, number, some

ARROWS = 2000  # the strongest that are drawn
LABELLED = 150  # players
FOUND, FALSE, MISSED = "found", "false", "missed"
KINDS: dict[str, Any] = {FOUND: (BLUE, "solid"), FALSE: (RED, "solid"), MISSED: (ORANGE, (0, (2.5, 1.5)))}


@dataclass(frozen=True)
class Network:
    players: np.ndarray
    unknown: np.ndarray  # (player,): its neighbours could not be told
    edges: pd.DataFrame  # source and target as positions, strength and kind; strongest first

    @classmethod
    def of(cls, estimate: xr.Dataset, truth: xr.Dataset | None = None) -> Self:
        """Of one replicate. A true game marks the false edges, and adds the missed ones."""
        players = names(estimate)
        edges = _edges(estimate, np.arange(len(players))).assign(kind=FOUND)
        if truth is not None:
            true = _edges(truth, positions_of(names(truth), players))
            found, real = (table["source"] * len(players) + table["target"] for table in (edges, true))
            edges.loc[~found.isin(real), "kind"] = FALSE
            edges = pd.concat([edges, true[~real.isin(found)].assign(kind=MISSED)])
        status = estimate["status"].values[0] if "status" in estimate else np.full(len(players), "")
        edges = edges.sort_values("strength", ascending=False, kind="stable", ignore_index=True)
        return cls(players, np.isin(status, (CANNOT_TELL, FAILED)), edges)

    @property
    def learned(self) -> pd.DataFrame:
        return self.edges[self.edges["kind"] != MISSED]


def positions_of(wanted: np.ndarray, players: np.ndarray) -> np.ndarray:
    found = pd.Index(players).get_indexer(wanted)
    if len(wanted) != len(players) or (found < 0).any():
        raise InputError("The estimate and the true game have different players.")
    return found


def coordinates(positions: pd.DataFrame, players: np.ndarray) -> np.ndarray:
    """(player, 2), from a table `player, x, y`."""
    if not isinstance(positions, pd.DataFrame) or not {"player", "x", "y"} <= set(positions):
        raise InputError("positions: expected a data frame with the columns `player`, `x` and `y`.")
    table = positions.set_index(positions["player"].map(str))
    if table.index.has_duplicates:
        raise InputError(f"positions: there are several for {some(table.index[table.index.duplicated()])}.")
    points = table.reindex(players)[["x", "y"]].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if len(lacking := players[~np.isfinite(points).all(axis=1)]):
        raise InputError(f"positions: there are none for {some(lacking.tolist())}.")
    return points


def drawing(network: Network, points: np.ndarray | None) -> Panel:
    """At the given coordinates, or else laid out."""
    players = len(network.players)
    if points is None:
        height = float(np.clip(1.9 + 0.48 * np.sqrt(players), 2.4, 6.4))
        width = min(FULL, 1.6 * height)
        source, target = (network.edges[end].to_numpy() for end in ("source", "target"))
        points = layout(players, source, target, (width - 0.9) / (height - 1.2))
    else:
        across, up = np.ptp(points, axis=0)
        width, height = (
            FULL,
            1.2 + min((FULL - 0.9) * up / across if across else np.inf, 1.5 + 0.45 * np.sqrt(players), 6),
        )
    return Panel("Who affects whom", lambda figure: _draw(figure, network, points), width, height)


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


def _edges(game: xr.Dataset, position: np.ndarray) -> pd.DataFrame:
    if "source" not in game or "neighbor" not in game.dims:
        raise InputError("Expected a game or an estimate, as `learn` returns it.")
    source = game["source"].values[0]
    target, slot = np.nonzero(source >= 0)
    strength = np.nan_to_num(game["strength"].values[0][target, slot])
    return pd.DataFrame(
        {"source": position[source[target, slot]], "target": position[target], "strength": strength}
    )


def _draw(figure: FigureBase, network: Network, points: np.ndarray) -> None:
    axes, players = sheet(figure), len(network.players)
    points = fitted_into(points, np.array([0.45, 0.65]), inches(figure) - [0.45, 0.55])
    labels = [label(name, 20 if players <= 30 else 12) for name in network.players[: LABELLED + 1]]
    size = 8 if players <= 30 else 6
    inside = players <= LABELLED and all(len(text) <= 3 and text.isascii() for text in labels)
    radius = size / 56 if inside else min(0.055, 0.9 / np.sqrt(players))

    edges = network.edges.head(ARROWS)[::-1]
    strongest = edges["strength"].max() or 1.0
    thickest = float(np.clip(22 / np.sqrt(len(edges) + 1), 0.7, 2.2))
    handles = []
    for kind, (color, dashes) in KINDS.items():
        if len(part := edges[edges["kind"] == kind]):
            weight = np.sqrt(part["strength"].to_numpy() / strongest)
            widths = np.maximum(thickest * weight**2, 0.3 if kind == FOUND else 0.8)
            alpha = (0.3 + 0.6 * weight) * (0.6 if len(edges) > 350 else 1) if kind == FOUND else 1.0
            ends = points[part["source"]], points[part["target"]]
            _arrows(
                axes,
                *ends,
                radius,
                widths,
                dashes,
                color=color,
                alpha=alpha,
                rasterized=len(edges) > MANY_MARKS,
            )
            text = f"strength {number(strongest, 2)}" if kind == FOUND else f"{kind} edge"
            handles.append(Line2D([], [], color=color, linestyle=dashes, linewidth=thickest, label=text))

    fill = np.where(network.unknown, "#c4c9d0", "white" if inside else INK)
    axes.scatter(
        points[:, 0],
        points[:, 1],
        (144 * radius) ** 2,
        fill,
        edgecolors=GREY,
        linewidths=0.6,
        zorder=3,
        rasterized=players > MANY_MARKS,
    )
    if network.unknown.any():
        handles.append(
            Line2D(
                [],
                [],
                marker="o",
                markersize=7,
                linestyle="",
                color=GREY,
                mfc="#c4c9d0",
                mew=0.6,
                label="neighbours unknown",
            )
        )
    if players <= LABELLED:
        halo = None if inside else {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.6}
        drop = 0.35 * size / 72 if inside else radius + 1.1 * size / 72
        for (x, y), text in zip(points, labels, strict=True):
            axes.text(x, y - drop, text, size=size, ha="center", bbox=halo, zorder=4)
    if handles:
        axes.legend(handles=handles, loc="lower center", ncols=len(handles))


def _arrows(
    axes: Axes,
    start: np.ndarray,
    end: np.ndarray,
    radius: float,
    widths: np.ndarray,
    dashes: Any,
    **style: Any,
) -> None:
    """Arcs that bend to their right, so that opposite edges, and edges along one row, stay apart."""

    def unit(vectors: np.ndarray) -> np.ndarray:
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)

    right = np.array([[0, -1], [1, 0]])
    bend = (start + end) / 2 + 0.13 * (end - start) @ right
    leaving, arriving = unit(bend - start), unit(end - bend)
    head = (0.045 + 0.022 * widths)[:, None]
    tip = end - (radius + 0.012) * arriving
    neck, wing = tip - head * arriving, 0.38 * head * (arriving @ right)
    codes = [Path.MOVETO, Path.CURVE3, Path.CURVE3]
    arcs = [Path(arc, codes) for arc in np.stack([start + radius * leaving, bend, neck], axis=1)]
    color = style.pop("color")
    lines = PathCollection(
        arcs, facecolors="none", edgecolors=color, linewidths=widths, linestyles=[dashes], **style
    )
    heads = PolyCollection(
        list(np.stack([tip, neck + wing, neck - wing], axis=1)), facecolors=color, linewidths=0, **style
    )
    for collection in (lines, heads):
        axes.add_collection(collection, autolim=False)
