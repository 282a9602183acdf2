"""Samples from a simulator's answers."""

from pathlib import Path
from typing import Any

import xarray as xr

from gamelearn.samples.simulator import collect
from gamelearn.settings.simulator import SimulatorSettings


def make(settings: dict[str, Any], answers: Path) -> xr.Dataset:
    return collect(
        SimulatorSettings.parse(settings["simulator"]), answers, settings["seed"], settings["replicate"]
    )
