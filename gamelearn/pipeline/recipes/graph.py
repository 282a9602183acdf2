"""The learned edges, scored where the truth is known."""

from typing import Any

import xarray as xr

from gamelearn.analysis.certificate import summarise
from gamelearn.files.edge_list import read_edges
from gamelearn.graph.dataset import graph_dataset
from gamelearn.graph.scores import score


def make(
    settings: dict[str, Any],
    estimate: xr.Dataset,
    game: xr.Dataset | None = None,
    certificate: xr.Dataset | None = None,
) -> xr.Dataset:
    estimate.load()
    truth = read_edges(settings["truth"]) if settings["truth"] else game
    scores = {} if truth is None else score(estimate, truth).drop(columns="replicate").iloc[0].to_dict()
    return graph_dataset(estimate, scores | ({} if certificate is None else summarise(certificate)))
