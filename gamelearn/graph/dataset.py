"""The graph as a dataset: a list of edges, and the scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.graph.edges import edges
from gamelearn.model.schema import Variable, build, names, positions, replicate_of

VARIABLES = {
    "source": Variable(("edge",), "position in player of the one who acts, -1 for an empty slot"),
    "target": Variable(("edge",), "position in player of the one who is affected, -1 for an empty slot"),
    "score": Variable(("metric",), "count of edges, and scores where the truth is known"),
}


def graph_dataset(estimate: xr.Dataset, scores: Mapping[str, float]) -> xr.Dataset:
    """Of one replicate. Each edge keeps the measures that the estimate has for it."""
    table, players = edges(estimate).drop(columns="replicate"), pd.Index(names(estimate))
    values = {name: table[name].to_numpy() for name in table}
    values |= {end: players.get_indexer(table[end]).astype(np.int32) for end in ("source", "target")}
    described = {
        name: name if name in estimate else max(filter(name.startswith, map(str, estimate)), key=len)
        for name in table
        if name not in VARIABLES
    }
    measures = {
        name: Variable(("edge",), estimate[variable].long_name) for name, variable in described.items()
    }
    scores = {"edges": len(table), **scores}
    values["score"] = np.array(list(scores.values()), float)
    coords = {"player": names(estimate), "metric": list(scores), **positions(np.arange(len(players)))}
    return build(VARIABLES | measures, values, coords, {"columns": list(table)}, replicate_of(estimate))


def edge_table(graph: xr.Dataset) -> pd.DataFrame:
    """The same rows as `edges` gives for the estimate."""
    replicate, edge = np.nonzero(graph["source"].values >= 0)
    columns = {name: graph[name].values[replicate, edge] for name in graph.attrs["columns"]}
    columns |= {end: names(graph)[columns[end]] for end in ("source", "target")}
    return pd.DataFrame({"replicate": graph["replicate"].values[replicate], **columns})
