"""Tables and graphs for other programs."""

from pathlib import Path

import pandas as pd
import xarray as xr

from gamelearn.graph.edges import edges


def write_csv(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False)


def write_graphml(estimate: xr.Dataset, path: Path) -> None:
    import networkx as nx

    nx.write_graphml(nx.from_pandas_edgelist(edges(estimate), edge_attr=True, create_using=nx.DiGraph), path)
