"""Tables and graphs for other programs."""

import csv
import re
from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.files.escapes import protect, visible
from gamelearn.graph.edges import edges, players
from gamelearn.model.schema import one_replicate

if TYPE_CHECKING:
    import networkx as nx

# Spreadsheets also split unquoted cells at these, and read `007` as 7.
_NEEDS_QUOTES = re.compile(r"[;\t\r]|^0\d")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A file in which a spreadsheet finds no formula. Numbers and ordinary text are written as they are."""
    table, texts = table.copy(), set()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = [protect(cell) if isinstance(cell, str) else cell for cell in table[name].tolist()]
        texts |= {cell for cell in table[name].tolist() if isinstance(cell, str)}
    quoting: Any = csv.QUOTE_NONNUMERIC if any(map(_NEEDS_QUOTES.search, texts)) else csv.QUOTE_MINIMAL
    # Without the byte-order mark, Excel takes UTF-8 for the local code page.
    with path.open(
        "w", encoding="utf-8" if all(map(str.isascii, texts)) else "utf-8-sig", newline=""
    ) as file:
        table.head(0).to_csv(file, index=False, lineterminator="\n")
        table.to_csv(file, index=False, header=False, lineterminator="\n", quoting=quoting)


def actions_table(play: xr.Dataset) -> pd.DataFrame:
    """The advice of `decide`: a row for each player and decision. What the samples do not support is empty."""
    first = play.isel(replicate=0, equilibrium=0, drop=True)
    nothing = first["action"] + np.nan
    columns = {name: first[name] for name in ("owner", "decision_name") if name in first}
    columns["baseline"] = first.get("baseline_action", nothing)
    for name, prefix in (("equilibrium", ""), ("team_optimum", "team_")):
        stated = first.get(prefix + "supported", True) & (first["is_equilibrium"] if not prefix else True)
        columns[name], ends = first[prefix + "action"].where(stated), first.get(prefix + "action_interval")
        for side in ("low", "high"):
            columns[f"{name}_{side}"] = (
                nothing if ends is None else ends.sel(bound=side, drop=True).where(stated)
            )
    advice = first.get("advice", xr.DataArray("team optimum")).item()
    columns["advice"] = {"team optimum": first["team_action"], "baseline": columns["baseline"]}.get(
        advice, nothing
    )
    table = xr.Dataset(columns).to_dataframe(["player", "decision"])
    table = table[first["action"].notnull().values.ravel()].reset_index()
    return table.assign(decision=table.pop("decision_name")) if "decision_name" in table else table


def to_networkx(estimate: xr.Dataset, *, replicate: int | None = None) -> "nx.DiGraph":
    """Turn a game into a networkx graph.

    Parameters
    ----------
    estimate
        A learned or true game.
    replicate
        The label of the replicate to take. By default it is the first.

    Returns
    -------
    networkx.DiGraph
        Every player with its fit, and every edge with the measures of `edges`. An edge runs from the player who
        acts to the one whose payoff moves.

    Examples
    --------
    >>> import gamelearn
    >>> graph = gamelearn.to_networkx(gamelearn.generate_game(players=6, in_degree=2))
    >>> graph.number_of_edges()
    12
    """
    one = one_replicate(estimate, replicate)
    return _graph(players(one), edges(one), lambda value: True)


def write_graphml(estimate: xr.Dataset, path: str | Path, *, replicate: int | None = None) -> None:
    """Write what `to_networkx` holds as GraphML, without the missing values.

    Parameters
    ----------
    estimate, replicate
        As for `to_networkx`.
    path
        The file to write.

    Examples
    --------
    >>> import gamelearn
    >>> gamelearn.write_graphml(gamelearn.generate_game(players=6, in_degree=2), "graph.graphml")
    """
    import networkx as nx

    one = one_replicate(estimate, replicate)
    nodes, links = players(one), edges(one)
    ids = _identifiers(nodes["player"].tolist())
    nodes = nodes.map(lambda value: _xml(value) if isinstance(value, str) else value).assign(
        player=ids.values()
    )
    links = links.assign(source=links["source"].map(ids), target=links["target"].map(ids))
    graph = _graph(nodes, links, lambda value: value not in ("", inf, -inf) and value == value)
    with Path(path).open("wb") as file:
        nx.write_graphml(graph, file, prettyprint=False)


def _graph(nodes: pd.DataFrame, links: pd.DataFrame, kept: Callable[[Any], bool]) -> "nx.DiGraph":
    import networkx as nx

    def measures(table: pd.DataFrame) -> list[dict]:
        rows = table.drop(columns=["replicate", "player", "source", "target"], errors="ignore").to_dict(
            "index"
        )
        return [{name: value for name, value in row.items() if kept(value)} for row in rows.values()]

    graph = nx.DiGraph()
    graph.add_nodes_from(zip(nodes["player"].tolist(), measures(nodes), strict=True))
    graph.add_edges_from(
        zip(links["source"].tolist(), links["target"].tolist(), measures(links), strict=True)
    )
    return graph


def _identifiers(names: list[str]) -> dict[str, str]:
    """Each name as XML can hold it. Those that had to be respelled stay apart from all others."""
    taken, ids = set(names), {}
    for name in names:
        spelled = _xml(name)
        while spelled != name and spelled in taken:
            spelled += "_"
        taken.add(spelled)
        ids[name] = spelled
    return ids


def _xml(text: str) -> str:
    return _NOT_XML.sub(lambda found: visible(found[0]), text)
