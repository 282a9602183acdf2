"""A graph as the plots need it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.graph.edges import edges, positions_of
from gamelearn.model.schema import names
from gamelearn.model.status import CANNOT_TELL, FAILED
from gamelearn.report.plots.canvas import BLUE, ORANGE, RED
from gamelearn.report.words import some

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
        links = _edges(estimate, players).assign(kind=FOUND)
        if truth is not None:
            positions_of(names(truth), players)
            true = _edges(truth, players)
            found, real = (table["source"] * len(players) + table["target"] for table in (links, true))
            links.loc[~found.isin(real), "kind"] = FALSE
            links = pd.concat([links, true[~real.isin(found)].assign(kind=MISSED)])
        status = estimate["status"].values[0] if "status" in estimate else np.full(len(players), "")
        links = links.sort_values("strength", ascending=False, kind="stable", ignore_index=True)
        return cls(players, np.isin(status, (CANNOT_TELL, FAILED)), links)

    @property
    def learned(self) -> pd.DataFrame:
        return self.edges[self.edges["kind"] != MISSED]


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


def _edges(game: xr.Dataset, players: np.ndarray) -> pd.DataFrame:
    table = edges(game)
    ends = {end: pd.Index(players).get_indexer(table[end]) for end in ("source", "target")}
    return pd.DataFrame(ends | {"strength": table["strength"].fillna(0)})
