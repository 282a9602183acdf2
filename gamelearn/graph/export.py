"""Tables and graphs for other programs."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.files.escapes import protect, visible
from gamelearn.graph.edges import edges
from gamelearn.graph.players import one_replicate, players

if TYPE_CHECKING:
    import networkx as nx

# Spreadsheets also split unquoted cells at these, and read `007` as 7.
_NEEDS_QUOTES = re.compile(r"[;\t\r]|^0\d")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TYPES = {"f": "double", "i": "long", "u": "long", "b": "boolean"}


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


def actions_table(play: xr.Dataset, names: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """The advice of `decide`: a row for each player and decision. What the samples do not support is empty.

    `names` are the settings of the user's table, whose names for players and actions are used.
    """
    first, names, columns = play.isel(equilibrium=0, drop=True), names or {}, {}
    for name, prefix in (("baseline", "baseline_"), ("equilibrium", ""), ("team_optimum", "team_")):
        stated = first.get(prefix + "supported", True) & (first["is_equilibrium"] if not prefix else True)
        columns[name] = first.get(prefix + "action", first["action"] + np.nan).where(
            stated | (name == "baseline")
        )
        for side in ("low", "high") * (name != "baseline"):
            ends = first.get(prefix + "action_interval")
            columns[f"{name}_{side}"] = (
                columns[name] + np.nan if ends is None else ends.sel(bound=side, drop=True).where(stated)
            )
    advice = first.get("advice", xr.DataArray("team optimum"))
    columns["advice"] = xr.where(
        advice == "team optimum", first["team_action"], columns["baseline"].where(advice == "baseline")
    )
    described = {name: first[name] for name in ("owner", "decision_name") if name in first}
    table = xr.Dataset(described | columns).to_dataframe(["replicate", "player", "decision"])
    table = table[first["action"].notnull().values.ravel()].reset_index()
    if "decision_name" in table:
        table["decision"] = table.pop("decision_name")
    elif play.sizes["decision"] == 1:
        table["decision"] = names.get("action", ["action"])[0]
    given = {key: np.ravel(names.get(key, key)).tolist() for key in ("player", "decision")}
    own = {key: protect(name) for key, (name, *more) in given.items() if not more and name not in table}
    return table.drop(columns="replicate" if play.sizes["replicate"] == 1 else []).rename(columns=own)


def to_networkx(estimate: xr.Dataset, *, replicate: int | None = None) -> "nx.DiGraph":
    """A game or an estimate as a graph: every player with its fit, and the edges with their measures.

    An edge runs from the player who acts to the one whose payoff moves. `replicate` is by default the first.

    >>> networkx.pagerank(to_networkx(estimate), weight="strength")
    """
    import networkx as nx

    nodes, links = _tables(estimate, replicate)
    graph = nx.DiGraph()
    graph.add_nodes_from((row.pop("player"), row) for row in nodes.to_dict("records"))
    graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in links.to_dict("records"))
    return graph


def write_graphml(estimate: xr.Dataset, path: str | Path, *, replicate: int | None = None) -> None:
    """What `to_networkx` holds, as GraphML, which leaves out missing values.

    networkx's own writer builds an element for each value, and takes several times as long.
    """
    nodes, links = _tables(estimate, replicate)
    ids = _identifiers(nodes.pop("player").tolist())
    ends = zip(links.pop("source").tolist(), links.pop("target").tolist(), strict=True)
    with Path(path).open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for kind, table in (("node", nodes), ("edge", links)):
            file.writelines(
                f'<key id="{kind[0]}{key}" for="{kind}" attr.name={quoteattr(name)} '
                f'attr.type="{_TYPES.get(table[name].dtype.kind, "string")}"/>\n'
                for key, name in enumerate(table)
            )
        file.write('<graph edgedefault="directed">\n')
        for node, data in zip(ids.values(), _data(nodes, "n"), strict=True):
            file.write(f"<node id={node}>{data}</node>\n")
        for (source, target), data in zip(ends, _data(links, "e"), strict=True):
            file.write(f"<edge source={ids[source]} target={ids[target]}>{data}</edge>\n")
        file.write("</graph>\n</graphml>\n")


def _tables(estimate: xr.Dataset, replicate: int | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    one = one_replicate(estimate, replicate)
    return players(one), edges(one).drop(columns="replicate")


def _identifiers(names: list[str]) -> dict[str, str]:
    """Each name as an attribute. Those that had to be respelled stay apart from all others."""
    taken, ids = set(names), {}
    for name in names:
        spelled = _xml(name)
        while spelled != name and spelled in taken:
            spelled += "_"
        taken.add(spelled)
        ids[name] = quoteattr(spelled)
    return ids


def _xml(text: str) -> str:
    return _NOT_XML.sub(lambda found: visible(found[0]), text)


def _data(table: pd.DataFrame, prefix: str) -> Iterator[str]:
    """The elements of each row."""
    columns = [[""] * len(table)]
    for key, name in enumerate(table):
        values, kind = table[name].tolist(), table[name].dtype.kind
        if kind == "b":
            values = ["true" if value else "false" for value in values]
        elif kind not in _TYPES:
            values = [escape(_xml(value)) for value in values]
        present = np.isfinite(table[name]).tolist() if kind == "f" else [value != "" for value in values]
        tag = f'<data key="{prefix}{key}">'
        columns.append([f"{tag}{v}</data>" if keep else "" for v, keep in zip(values, present, strict=True)])
    return map("".join, zip(*columns, strict=True))
