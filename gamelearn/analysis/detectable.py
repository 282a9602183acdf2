"""How weak an edge could still be hiding."""

import numpy as np
import xarray as xr
from scipy.special import ndtri

from gamelearn.estimate.design import Design
from gamelearn.model.game import Game
from gamelearn.model.status import FITTED, NO_NEIGHBORS

CHANCE = 0.8  # of finding an edge of the stated strength
LEADING = 0.5  # share of a typical edge's variance in its largest term


def told(estimate: xr.Dataset) -> np.ndarray:
    """The players of one replicate for which the estimate gives an answer."""
    return np.isin(estimate["status"].values[0], (FITTED, NO_NEIGHBORS))


def detectable(samples: xr.Dataset, estimate: xr.Dataset) -> np.ndarray:
    """For each player, the strength of a further edge that would be found; NaN where any could hide."""
    strength = estimate["detectable"].values[0] if "detectable" in estimate else _of_lasso(samples, estimate)
    return np.where(told(estimate) & np.isfinite(strength), strength, np.nan)


def _of_lasso(samples: xr.Dataset, estimate: xr.Dataset) -> np.ndarray:
    """The lasso finds an edge once its largest term passes λ/2, if actions are independent and evenly spread.

    Until then the edge counts as noise, which raises λ, which shrinks the other terms and adds to the noise.
    """
    design, game = Design(samples), Game.from_dataset(estimate)
    residual = design.payoffs(np.arange(len(game.players))) - game.payoffs(design.actions).T
    size = np.fmax.reduce(np.abs(residual), axis=1) + 1e-300  # or squares could overflow
    spread = size * np.ma.masked_invalid(residual / size[:, None]).std(axis=1).filled(np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        threshold = estimate["penalty"].values[0] / 2 / spread
        needed = threshold + ndtri(CHANCE) / np.sqrt(estimate["samples_used"].values[0])
        unshrunk = np.maximum(1 - np.count_nonzero(game.coefficient, axis=(1, 2, 3)) * threshold**2, 0)
        return needed * spread / np.sqrt(LEADING - needed**2 / unshrunk)
