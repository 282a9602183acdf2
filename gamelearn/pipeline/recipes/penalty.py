"""The penalty of equation 26, which needs the truth and so is computed outside the learner."""

from typing import Any

import xarray as xr

from gamelearn.analysis.certificate import theory_penalty
from gamelearn.estimate.variables import VARIABLES
from gamelearn.model.schema import build, names, replicate_of


def make(settings: dict[str, Any], game: xr.Dataset, samples: xr.Dataset) -> xr.Dataset:
    penalty = theory_penalty(game.load(), samples.load(), **settings)
    return build(VARIABLES, {"penalty": penalty}, {"player": names(game)}, replicate=replicate_of(game))
