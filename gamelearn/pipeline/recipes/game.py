"""A generated game."""

from typing import Any

import xarray as xr

from gamelearn.games.generate import generate_game


def make(settings: dict[str, Any]) -> xr.Dataset:
    return generate_game(**settings)
