"""The fit that a report is about: the first replicate, at the last point of a sweep."""

from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.files.escapes import visible
from gamelearn.graph.edges import edges
from gamelearn.model.schema import logged, names
from gamelearn.model.status import CANNOT_TELL, FAILED, FITTED
from gamelearn.report.points import points
from gamelearn.report.words import in_own_words, label
from gamelearn.store.result import Result

SETTLED = "settled"  # a learning curve's verdict; its own module would load the estimators
LOW_R2 = 0.5
LOW_CONFIDENCE = 0.9
NAME = 80  # characters


def _stage(name: str) -> "cached_property[xr.Dataset | None]":
    def opened(subject: "Subject") -> xr.Dataset | None:
        if name not in subject.result:
            return None
        return in_own_words(subject.result.replicate(name, subject.replicate), subject.table)

    return cached_property(opened)


class Subject:
    """One replicate's datasets, each opened once. A stage that the result lacks is None."""

    game, next, certificate = _stage("game"), _stage("next"), _stage("certificate")
    curve, _equilibria = _stage("learning_curve"), _stage("equilibria")

    def __init__(self, result: Result, replicate: int = 0) -> None:
        self.result, self.replicate = result, replicate
        self.table = result.manifest["settings"].get("table") or {}
        self.estimate = in_own_words(result.replicate("estimate", replicate), self.table)
        self.samples = result.replicate("samples", replicate)
        # What a search in the simulator has `found` stands in place of the learned game's `play`.
        sought = self._equilibria is not None and "seek" in self._equilibria.attrs
        self.found: xr.Dataset | None = self._equilibria if sought else None
        self.play: xr.Dataset | None = None if sought else self._equilibria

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
        return np.exp(ends, out=ends, where=logged(self.estimate)[:, None])

    @cached_property
    def action_scale(self) -> np.ndarray:
        """(player, decision): what an action is rounded against. It is its range, or under `log` at most its low end."""
        low, width = self.action_range[..., 0], np.ptp(self.action_range, axis=2)
        return np.where((width == 0) | (logged(self.estimate) & (low < width)), np.abs(low), width)

    @cached_property
    def labels(self) -> pd.Series:
        """By name, what the tables and the cards call a player. Names that would be shortened alike stay whole."""
        whole = pd.Series(names(self.estimate), names(self.estimate))
        short = whole.map(lambda name: label(name, NAME))
        return short.mask(short.duplicated(keep=False), whole.map(visible))

    @cached_property
    def player_marks(self) -> np.ndarray:
        """Why to trust each player's fit less, in a word or two; empty if there is no cause."""
        status, reason = self.estimate["status"].values[0], self.estimate["reason"].values[0]
        r2 = self.estimate["r2"].values[0] if "r2" in self.estimate else np.nan
        causes = [status == FAILED, status == CANNOT_TELL, (r2 < LOW_R2) & (status == FITTED), reason != ""]
        return np.select(causes, [FAILED, CANNOT_TELL, "low R²", "less certain"], "")

    @cached_property
    def action_marks(self) -> np.ndarray:
        """Likewise, for each player's advised action. A search checks its answer, and does not rest on the fit."""
        if self.found is not None:
            return np.full(len(self.player_marks), "")
        pressed = np.any(list(self.at_the_edge.values()), axis=0)
        return np.where(pressed & (self.player_marks == ""), "edge of data", self.player_marks)

    @cached_property
    def edge_marks(self) -> np.ndarray:
        """Likewise, for each row of `edges`."""
        ambiguous, confidence = self.edges.reindex(columns=["ambiguous", "confidence"]).to_numpy(float).T
        return np.select([ambiguous > 0, confidence < LOW_CONFIDENCE], ["ambiguous", "low confidence"], "")

    @cached_property
    def at_the_edge(self) -> dict[str, np.ndarray]:
        """By stated point, which players it puts where a table's actions end, though no bound says that they must."""
        if self.play is None or not self.table or self.table.get("bounds"):
            return {}
        ends, pressed = self.action_range, {}
        open_end = self.estimate["open_end"].values[0] if "open_end" in self.estimate else True
        places = {
            "equilibrium": points(self.play)[0].stated("action"),
            "team optimum": self.play["team_action"].values[0],
        }
        for place, action in places.items():
            near = np.abs(action[..., None] - ends) < 1e-6 * np.diff(ends)
            pressed[place] = (near & open_end).any(axis=(1, 2))
        return {place: who for place, who in pressed.items() if who.any()}
