"""A wind farm in FLORIS under any wind: from each turbine's yaw in degrees to its power in kW."""

from functools import cache

import numpy as np
from floris import FlorisModel

GRID = tuple((756.0 * column, 630.0 * row) for row in range(5) for column in range(5))  # in metres


@cache
def farm(layout: tuple) -> FlorisModel:
    model, (x, y) = FlorisModel("defaults"), np.transpose(layout)
    model.set(layout_x=x, layout_y=y)
    return model


def power(actions: np.ndarray, direction: float, speed: float, layout: tuple = GRID) -> np.ndarray:
    """From (batch, turbine, 1) to (batch, turbine)."""
    model, each = farm(layout), np.ones(len(actions))
    model.reset_operation()
    model.set(
        wind_directions=direction * each,
        wind_speeds=speed * each,
        turbulence_intensities=0.06 * each,
        yaw_angles=actions[..., 0],
    )
    model.run()
    return model.get_turbine_powers() / 1000
