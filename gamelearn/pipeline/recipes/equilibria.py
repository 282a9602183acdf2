"""Equilibria, the team optimum and what-if scenarios."""

from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr

from gamelearn.analysis.decisions import decide
from gamelearn.samples.simulator import evaluate
from gamelearn.settings.play import PlaySettings
from gamelearn.settings.simulator import SimulatorSettings


def make(
    settings: dict[str, Any],
    samples: xr.Dataset,
    estimate: xr.Dataset,
    game: xr.Dataset | None = None,
    answers: Path | None = None,
) -> xr.Dataset:
    simulate = partial(evaluate, SimulatorSettings.parse(settings["simulator"]), answers) if answers else None
    play = PlaySettings.parse(settings["play"])
    baseline = False if settings["baseline"] is None and not settings["table"] else settings["baseline"]
    stakes = {"owners": settings["owners"], "baseline": baseline}
    return decide(
        estimate.load(), samples, play, **stakes, seed=settings["seed"], game=game, simulate=simulate
    )
