"""The Horns Rev 1 wind farm in FLORIS: from each turbine's yaw in degrees to its power in kW."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from floris import FlorisModel
from floris.turbine_library import build_cosine_loss_turbine_dict

HERE = Path(__file__).parent
WIND = {"wind_directions": 225.0, "wind_speeds": 8.0, "turbulence_intensities": 0.06}


@cache
def farm() -> FlorisModel:
    layout, curves = pd.read_csv(HERE / "layout.csv"), pd.read_csv(HERE / "v80.csv")
    v80 = build_cosine_loss_turbine_dict(curves.to_dict("list"), "V80", hub_height=70.0, rotor_diameter=80.0)
    model = FlorisModel("defaults")
    model.set(
        layout_x=layout["x"].to_numpy(),
        layout_y=layout["y"].to_numpy(),
        turbine_type=[v80],
        reference_wind_height=70.0,
    )
    return model


def power(actions: np.ndarray) -> np.ndarray:
    """From (batch, turbine, 1) to (batch, turbine)."""
    model = farm()
    model.reset_operation()
    model.set(
        **{name: np.full(len(actions), value) for name, value in WIND.items()}, yaw_angles=actions[..., 0]
    )
    model.run()
    return model.get_turbine_powers() / 1000
