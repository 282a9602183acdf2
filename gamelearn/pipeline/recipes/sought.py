"""Samples from the rounds of a search."""

from pathlib import Path
from typing import Any

import xarray as xr

from gamelearn.pipeline.recipes.rounds import finished


def make(settings: dict[str, Any], answers: Path) -> xr.Dataset:
    return finished(settings, answers).samples()
