"""The paper's oracle: payoffs from noisy basis values."""

from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.game import Game, from_unit
from gamelearn.model.schema import join, replicate_of, replicates
from gamelearn.model.streams import stream
from gamelearn.samples.dataset import from_arrays
from gamelearn.samples.designs import to_ball, unit_design
from gamelearn.samples.noise import weighted_noise
from gamelearn.settings import limits
from gamelearn.settings.game import OracleSettings


def query_oracle(game: xr.Dataset, *, seed: int = 0, **settings: Any) -> xr.Dataset:
    """Sample a game. It takes the settings of `oracle`; more samples extend the earlier ones.

    >>> samples = query_oracle(game, samples=400, sigma=0.3)
    """
    chosen = OracleSettings.parse(settings)
    if chosen.samples * game.sizes["player"] * game.sizes["decision"] > limits.VALUES:
        raise InputError(
            f"samples: {chosen.samples:,} are past the limit of {limits.VALUES:,} actions in all."
        )
    parts = [_query(Game.from_dataset(one), chosen, seed, replicate_of(one)) for one in replicates(game)]
    return join(parts, "replicate")


def _query(game: Game, settings: OracleSettings, seed: int, replicate: int) -> xr.Dataset:
    actions = _actions(game, settings, seed, replicate)
    payoffs = game.payoffs(actions)
    for player, weights in enumerate(game.coefficient):
        rng = stream(seed, "noise", replicate, player)
        payoffs[:, player] += settings.sigma * weighted_noise(
            settings.noise, weights.ravel(), len(payoffs), rng
        )
    bounds = game.knots[..., 0], game.knots[..., -1]
    samples = from_arrays(actions, payoffs, list(game.players), bounds, replicate=replicate)
    return samples.assign_attrs(budget=game.budget) if game.budget else samples


def _actions(game: Game, settings: OracleSettings, seed: int, replicate: int) -> np.ndarray:
    shape = (settings.samples, len(game.players), game.basis.decisions)
    points = unit_design(settings.design, shape, seed, replicate, settings.correlation)
    return game.budget * to_ball(points) if game.budget else from_unit(points, game.knots)
