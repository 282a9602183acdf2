"""The fit that a report is about: the first replicate, at the last point of a sweep."""

from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.graph.edges import edges
from gamelearn.store.result import Result

SETTLED = "settled"  # a learning curve's verdict; its own module would load the estimators


class Subject:
    """One replicate's datasets, each opened once. A stage that the result lacks is None."""

    def __init__(self, result: Result, replicate: int = 0) -> None:
        self.result, self.replicate = result, replicate
        self.estimate = result.replicate("estimate", replicate)

    @cached_property
    def samples(self) -> xr.Dataset:
        return self.result.replicate("samples", self.replicate)

    @cached_property
    def game(self) -> xr.Dataset | None:
        return self._optional("game")

    @cached_property
    def play(self) -> xr.Dataset | None:
        return self._optional("equilibria") if self.found is None else None

    @cached_property
    def found(self) -> xr.Dataset | None:
        """What a search in the simulator has found, in place of the learned game's equilibria."""
        found = self._optional("equilibria")
        return found if found is not None and "seek" in found.attrs else None

    @cached_property
    def next(self) -> xr.Dataset | None:
        return self._optional("next")

    @cached_property
    def curve(self) -> xr.Dataset | None:
        return self._optional("learning_curve")

    @cached_property
    def certificate(self) -> xr.Dataset | None:
        return self._optional("certificate")

    @cached_property
    def edges(self) -> pd.DataFrame:
        """Strongest first."""
        table = edges(self.estimate).drop(columns="replicate")
        return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each replicate at this point."""
        here = [fit["point"] == self.result.point for fit in self.result.manifest["fits"]]
        return self.result.metrics[here].drop(columns=["replicate", *self.result.point])

    @cached_property
    def action_range(self) -> np.ndarray:
        """(player, decision, 2): the lowest and highest action observed, in the user's units."""
        ends = self.estimate["action_range"].values[0].copy()
        logged = np.broadcast_to(self.estimate.attrs.get("log_action", 0), ends.shape[1]).astype(bool)
        ends[:, logged] = np.exp(ends[:, logged])
        return ends

    def _optional(self, stage: str) -> xr.Dataset | None:
        return self.result.replicate(stage, self.replicate) if stage in self.result else None
