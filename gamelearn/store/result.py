"""One version of an experiment, opened."""

import warnings
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.graph.dataset import edge_table
from gamelearn.model.arguments import FilePath
from gamelearn.model.schema import join
from gamelearn.store import datasets, versions
from gamelearn.store.workspace import Workspace


class Result:
    """Datasets by stage, with replicates joined: `result["estimate"]`. Of a sweep, they are one point's."""

    def __init__(self, workspace: Workspace, manifest: versions.Manifest, point: dict | None = None) -> None:
        self.workspace, self.manifest = workspace, manifest
        self.fits = versions.fits_at(manifest["fits"], point)
        self.point: dict = self.fits[0]["point"]
        self.stages: list[str] = list(self.fits[0]["datasets"])
        self._read = cache(datasets.read)

    def __contains__(self, stage: str) -> bool:
        return stage in self.stages

    def __getitem__(self, stage: str) -> xr.Dataset:
        if stage not in self:
            raise KeyError(f"This result has no {stage!r}. It has: {', '.join(self.stages)}.")
        return join([self.replicate(stage, number) for number in range(len(self.fits))], "replicate")

    def __repr__(self) -> str:
        return f"<Result {self.manifest['experiment']} {self.manifest['version']}: {', '.join(self.stages)}>"

    def replicate(self, stage: str, number: int = 0) -> xr.Dataset:
        """One replicate, read lazily."""
        return self._read(self.workspace.dataset(self.fits[number]["datasets"][stage]))

    @cached_property
    def edges(self) -> pd.DataFrame:
        """As in `edges.csv`."""
        return edge_table(self["graph"])

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """As in `metrics.csv`: a row for each point and replicate."""
        return metrics_table(self.workspace, self.manifest["fits"])

    @cached_property
    def sweep(self) -> xr.Dataset:
        """The metrics, with a dimension for each swept setting and for replicates."""
        table, keys = self.metrics, [*self.point, "replicate"]
        table = table.assign(**{key: table[key].map(str) for key in keys if table[key].dtype == object})
        in_order = {key: np.asarray(table[key].unique()) for key in keys}
        sweep = table.set_index(keys).astype(float).to_xarray().reindex(in_order)
        for name, variable in sweep.variables.items():
            variable.attrs["long_name"] = name if name in keys else str(name).replace("_", " ")
        return sweep


def metrics_table(workspace: Workspace, fits: list[dict]) -> pd.DataFrame:
    rows = []
    for fit in fits:
        graph = datasets.read(workspace.dataset(fit["datasets"]["graph"]))
        names, scores = graph["metric"].values, graph["score"].values
        rows.append(
            {"replicate": fit["replicate"], **fit["point"], **dict(zip(names, scores[0], strict=True))}
        )
    table = pd.DataFrame(rows)
    counts = [name for name in table if name.endswith("edges") or name == "exact_graph"]
    return table.astype(
        {name: int for name in counts if name not in fits[0]["point"] and table[name].notna().all()}
    )


def open_version(
    experiment: str,
    version: str = versions.CURRENT,
    *,
    point: dict[str, Any] | None = None,
    workspace: FilePath = ".",
) -> Result:
    """Open a result that the pipeline has stored.

    Parameters
    ----------
    experiment
        Its name in the config.
    version
        A tag, or a version as `gamelearn log` lists it; by default the current one.
    point
        `{setting: value}`, to choose among the points of a sweep; by default the last.
    workspace
        The folder in which the pipeline ran.

    Returns
    -------
    Result
        It gives the datasets by stage, as in `result["estimate"]`, the tables `edges` and `metrics`, and the
        dataset `sweep`.

    Examples
    --------
    >>> import gamelearn
    >>> result = gamelearn.open_version("demo")  # after `gamelearn init .` and `snakemake`
    >>> result["estimate"]["source"].dims
    ('replicate', 'player', 'neighbor')
    """
    place = Workspace(Path(workspace).absolute())
    manifest = versions.find(place, experiment, version)
    if difference := versions.require_stored(place, manifest):
        warnings.warn(difference, stacklevel=2)
    return Result(place, manifest, point)
