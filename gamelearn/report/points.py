"""The equilibria, the team optimum, the baseline and the scenarios of one replicate, as one list."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from gamelearn.report.words import label


@dataclass(frozen=True)
class Point:
    name: str
    prefix: str  # of its variables
    play: xr.Dataset
    position: tuple[int, ...]  # along `replicate`, and `equilibrium` or `scenario`

    def get(self, variable: str) -> np.ndarray:
        """A single NaN where the dataset lacks the variable."""
        name = self.prefix + variable
        return np.asarray(self.play[name].values[self.position] if name in self.play else np.nan)

    @property
    def supported(self) -> bool:
        """Results of release 0.1 do not say, and are taken at their word."""
        return bool(self.get("supported"))

    def stated(self, variable: str) -> np.ndarray:
        """NaN where the point is a guess."""
        return self.get(variable) + (0 if self.supported else np.nan)


def points(play: xr.Dataset) -> list[Point]:
    filled = np.flatnonzero(np.isfinite(play["action"].values[0]).any(axis=(1, 2))).tolist() or [0]
    found = []
    for k in filled:
        name = "equilibrium" if play["is_equilibrium"].values[0, k] else "least regret"
        name = name if Point(name, "", play, (0, k)).supported else "guess"
        found.append(Point(f"{name} {k + 1}" if len(filled) > 1 else name, "", play, (0, k)))
    if "team_action" in play:
        found.append(Point("team optimum", "team_", play, (0,)))
    if "baseline_action" in play:
        found.append(Point("baseline", "baseline_", play, (0,)))
    scenarios = play["scenario"].values.tolist() if "scenario" in play.dims else []
    return found + [Point(f"“{label(name)}”", "what_if_", play, (0, k)) for k, name in enumerate(scenarios)]
