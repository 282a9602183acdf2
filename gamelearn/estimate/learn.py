"""Learning in two steps: `pool` across players, then `fit_block` for any block of them."""

from __future__ import annotations

from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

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
from gamelearn.model.arguments import Edges, known_keywords
from gamelearn.model.basis import DEFAULT_ORDER, Basis
from gamelearn.model.notes import as_attrs
from gamelearn.model.parallel import parallel_map
from gamelearn.model.schema import join, replicate_of, replicates
from gamelearn.settings.estimator import EstimatorSettings
from gamelearn.settings.game import Family


@known_keywords
def learn(
    samples: xr.Dataset,
    *,
    method: Literal["auto", "lasso"] = "auto",
    pairwise: bool | None = None,
    min_share: float | None = None,
    allowed: Edges | None = None,
    forbidden: Edges | None = None,
    known: Edges | None = None,
    penalty: ArrayLike | None = None,
    basis: Family | None = None,
    order: int | None = None,
) -> xr.Dataset:
    """Learn from samples who affects whom, and how.

    Parameters
    ----------
    samples
        From `read_table`, `from_arrays`, `query_simulator` or `query_oracle`. Each replicate is learned
        alone.
    method
        The estimator: `auto` needs no tuning, and `lasso` is the paper's.
    pairwise
        If true, leave out aggregates and the terms in which two neighbours act together.
    min_share
        The least share of a payoff's variance that counts as an edge: by default 0.0003. Without noise,
        fainter influence than that can be seen, and seldom matters.
    allowed
        The only edges that may be found, beside the known ones: a table with the columns `source, target`, or
        a list of such pairs.
    forbidden
        Edges that may not be found, in the same form.
    known
        Edges that are always fitted, in the same form.
    penalty
        The lasso's λ: a number, `theory` (equation 26), or by default a rule from the data. In Python it may
        be an array with one for each player, and `theory_penalty` stands in for `theory`.
    basis
        The lasso's basis: by default `cosine`.
    order
        The lasso's highest degree: 4, 3, 2, 2 for 1 to 4 decisions.

    Returns
    -------
    Dataset
        The estimate, for `edges`, `predict`, `equilibria` and `decide`. Its `status` says for each player
        whether the fit can be relied on, and `attrs["notes"]` how the samples were treated.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> estimate = gamelearn.learn(gamelearn.query_oracle(game, samples=100, sigma=0.1))
    >>> gamelearn.score(estimate, game)["exact_players"].item()
    1.0
    """
    if not isinstance(samples, xr.Dataset) or not {"action", "payoff", "bounds"} <= set(samples):
        raise InputError("Expected samples, as `read_table` or `from_arrays` returns them.")
    settings = EstimatorSettings.among(locals())
    each = np.asarray(penalty, float).ravel() if penalty is not None and np.ndim(penalty) else None
    chosen = EstimatorSettings.parse(settings if each is None else settings | {"penalty": 1.0})
    parts = [
        with_reference(fit_block(one, chosen, pool(one, chosen), penalty=each), one)
        for one in replicates(samples)
    ]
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
    shared = shared_weights(estimator.searcher.among) if isinstance(estimator, Auto) else None
    estimate = block_dataset(
        design, block_players, estimator.basis, estimator.knots[block_players], results, shared
    )
    labels = {name: samples.variables[name] for name in ("replicate", "decision")}
    units = {name: value for name, value in samples.attrs.items() if name in ("log_action", "log_payoff")}
    notes = describe(
        design,
        dependence,
        modelled=settings.method != "lasso",
        attenuated=bool(pooled.get("attenuated", False)),
    )
    return estimate.assign_coords(labels).assign_attrs(units, method=settings.method, **as_attrs(notes))


def _auto(design: Design, dependence: Dependence, settings: EstimatorSettings, pooled: xr.Dataset) -> Auto:
    hyperparameters = Hyperparameters.from_dataset(pooled)
    features = Features(design, dependence, hyperparameters.family)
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
