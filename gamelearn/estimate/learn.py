"""Learning in two steps: `pool` across players, then `fit_block` for any block of them."""

from typing import Any

import numpy as np
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.estimate.auto.estimator import Auto
from gamelearn.estimate.auto.features import Features
from gamelearn.estimate.auto.functions import shared_weights
from gamelearn.estimate.auto.hyperparameters import Hyperparameters
from gamelearn.estimate.auto.pooling import learn_hyperparameters
from gamelearn.estimate.dependence import Dependence
from gamelearn.estimate.design import Design
from gamelearn.estimate.lasso import Lasso
from gamelearn.estimate.notes import describe
from gamelearn.estimate.reference import with_reference
from gamelearn.estimate.variables import block_dataset
from gamelearn.model.basis import DEFAULT_ORDER, Basis
from gamelearn.model.parallel import parallel_map
from gamelearn.model.schema import join, replicate_of, replicates
from gamelearn.settings.estimator import EstimatorSettings


def learn(samples: xr.Dataset, **settings: Any) -> xr.Dataset:
    """Learn each replicate's game. It takes the settings of `estimator`; `penalty` may be one for each player.

    >>> estimate = learn(samples, method="lasso", penalty=0.3)
    """
    if not isinstance(samples, xr.Dataset) or not {"action", "payoff", "bounds"} <= set(samples):
        raise InputError("Expected samples, as `read_table` or `from_arrays` returns them.")
    penalty = (
        np.asarray(settings.pop("penalty"), float).ravel() if np.ndim(settings.get("penalty", 0)) else None
    )
    chosen = EstimatorSettings.parse(settings if penalty is None else settings | {"penalty": 1.0})
    parts = [
        with_reference(fit_block(one, chosen, pool(one, chosen), penalty=penalty), one)
        for one in replicates(samples)
    ]
    if "control" in parts[0].dims:  # a whole number may take other values in each replicate
        controls = np.array(list({name: None for part in parts for name in part["control"].values}), object)
        parts = [part.reindex(control=controls, fill_value=0.0) for part in parts]
    return join(parts, "replicate")


def pool(samples: xr.Dataset, settings: EstimatorSettings) -> xr.Dataset:
    """What is learned across the players of one replicate, before any is fitted. The lasso needs nothing."""
    if settings.method == "lasso":
        return xr.Dataset()
    return learn_hyperparameters(samples, settings).to_dataset(replicate_of(samples))


def fit_block(
    samples: xr.Dataset,
    settings: EstimatorSettings,
    pooled: xr.Dataset,
    block: int = 0,
    blocks: int = 1,
    penalty: np.ndarray | None = None,
) -> xr.Dataset:
    """The estimate of one block of players, from their payoffs alone. Blocks join along `player`.

    It is empty where there are more blocks than tiles. `penalty`, one for each player, overrides the settings'.
    """
    design = Design(samples, screened=settings.method == "auto")
    tiles = list(design.tiles(block, blocks))
    if not tiles:
        return xr.Dataset()
    dependence = Dependence(design)
    estimator = (
        _lasso(design, settings, penalty)
        if settings.method == "lasso"
        else _auto(design, dependence, settings, pooled)
    )
    results = [result for tile in parallel_map(estimator.fit, tiles, "learning") for result in tile]
    block_players = np.concatenate(tiles)
    shared = shared_weights(estimator.climber.among) if isinstance(estimator, Auto) else None
    estimate = block_dataset(
        design, block_players, estimator.basis, estimator.knots[block_players], results, shared
    )
    labels = {name: samples.variables[name] for name in ("replicate", "decision")}
    units = {name: value for name, value in samples.attrs.items() if name in ("log_action", "log_payoff")}
    notes = describe(design, dependence, modelled=settings.method != "lasso")
    return estimate.assign_coords(labels).assign_attrs(units, method=settings.method, notes=notes)


def _auto(design: Design, dependence: Dependence, settings: EstimatorSettings, pooled: xr.Dataset) -> Auto:
    hyperparameters = Hyperparameters.from_dataset(pooled)
    features = Features(design, dependence, hyperparameters.family)
    features.differentiate()
    return Auto(features, settings, hyperparameters)


def _lasso(design: Design, settings: EstimatorSettings, penalty: np.ndarray | None) -> Lasso:
    if penalty is None and settings.penalty == "theory":
        raise InputError(
            "penalty: `theory` needs the true game. Pass `theory_penalty(game, samples)` instead."
        )
    if penalty is None and settings.penalty is not None:
        penalty = np.full(len(design.players), settings.penalty)
    if penalty is not None and (penalty.shape != design.players.shape or not (penalty > 0).all()):
        raise InputError(
            f"penalty: expected a positive number, or one for each of the {len(design.players)} players."
        )
    decisions = design.actions.shape[2]
    return Lasso(
        design,
        Basis(settings.basis or "cosine", settings.order or DEFAULT_ORDER[decisions], decisions),
        penalty,
    )
