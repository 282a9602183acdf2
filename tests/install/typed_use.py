# mypy: warn-unused-ignores
"""A user's program, for mypy alone: `make lint` checks it against the source, and `from-wheel` against the wheel."""

from typing import assert_type

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

import gamelearn

samples = gamelearn.read_table("plays.csv", action=["price", "ads"], time=False, bounds={"a": (0, 1)})
samples = gamelearn.from_arrays(np.ones((9, 2)), [[1, 2]] * 9, players=["a", "b"], bounds=(0, 1))
estimate = assert_type(gamelearn.learn(samples, forbidden=[("a", "b")]), xr.Dataset)
found = gamelearn.solve(np.sin, players=40, bounds=(1, 4), owners={"north": [0, 1]}, baseline=2)
assert_type(gamelearn.predict(estimate, gamelearn.equilibria(estimate, hold={"a": 0.5})), xr.DataArray)
assert_type(gamelearn.plot_graph(estimate), Figure)
assert_type(gamelearn.__version__, str)

gamelearn.learn(samples, metod="lasso")  # type: ignore[call-arg]
gamelearn.learn(samples, method="laso")  # type: ignore[arg-type]
gamelearn.lern(samples)  # type: ignore[attr-defined]
