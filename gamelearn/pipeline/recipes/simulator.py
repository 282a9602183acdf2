"""Samples from a simulator's answers."""

from pathlib import Path
from typing import Any

import xarray as xr

from gamelearn.samples.simulator import Simulator
from gamelearn.settings.simulator import SimulatorSettings


def make(settings: dict[str, Any], answers: Path) -> xr.Dataset:
    simulator = Simulator(SimulatorSettings.parse(settings["simulator"]), answers)
    return simulator.collect(settings["seed"], settings["replicate"])
