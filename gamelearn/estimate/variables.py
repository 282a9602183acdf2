"""What an estimate holds beside the variables of a game, and how players' results become one."""

from typing import Any

import numpy as np
import xarray as xr

from gamelearn.estimate.constants import DEGREE
from gamelearn.estimate.design import Design
from gamelearn.model.aggregates import VARIABLES as AGGREGATE_VARIABLES
from gamelearn.model.aggregates import Aggregates
from gamelearn.model.basis import Basis
from gamelearn.model.game import VARIABLES as GAME_VARIABLES
from gamelearn.model.game import Game
from gamelearn.model.schema import Variable, build, positions

_EDGE = ("player", "neighbor")
VARIABLES = {
    "status": Variable(("player",), "fitted, no neighbors, cannot tell, or failed"),
    "reason": Variable(("player",), "why the status is not fitted, or why to trust the fit less"),
    "samples_used": Variable(("player",), "samples with this player's action and payoff"),
    "action_range": Variable(("player", "decision", "bound"), "lowest and highest action in the samples"),
    "penalty": Variable(("player",), "the lasso's penalty λ"),
    "duality_gap": Variable(("player",), "bound on the lasso objective's distance from its minimum"),
    "strength": GAME_VARIABLES["strength"],
    "strategic_strength": GAME_VARIABLES["strategic_strength"],
    "strength_low": Variable(_EDGE, "lower end of the strength's 90% interval"),
    "strength_high": Variable(_EDGE, "upper end of the strength's 90% interval"),
    **{
        f"{prefix}slope{end}": Variable(
            (*dims, "decision"), f"{bound}mean change in the payoff for a unit more of {whose} action"
        )
        for prefix, dims, whose in (("", _EDGE, "the neighbour's"), ("own_", ("player",), "the own"))
        for end, bound in (
            ("", ""),
            ("_low", "lower end of the 90% interval of the "),
            ("_high", "upper end of the 90% interval of the "),
        )
    },
    "thin_share": Variable(("player",), "share of the payoff's variance due to players too weak to be named"),
    "share": Variable(_EDGE, "share of the payoff's variance that the neighbour moves"),
    "confidence": Variable(_EDGE, "chance that the edge is real"),
    "ambiguous": Variable(_EDGE, "1 if a player who acts alike may be the source instead", 0),
    "r2": Variable(("player",), "share of the payoff's variance predicted for left-out samples"),
    "detectable": Variable(("player",), "strength at which an edge would be found about 4 times in 5"),
    "control_coefficient": Variable(
        ("player", "control"), "change in the payoff for a unit of the control", 0.0
    ),
    "control_gain": Variable(
        ("player", "control"), "share by which a unit of the control scales the payoff", 0.0
    ),
    "control_slope": Variable(
        ("player", "control", "decision"), "change in the own slope for a unit of the control", 0.0
    ),
    "action_mean": Variable(
        ("player", "decision"), "mean action in the samples, about which that slope turns"
    ),
    "control_mean": Variable(
        ("player", "control"), "value of the control at which the game's payoffs hold", 0.0
    ),
}
_SLOPES = [name for name in VARIABLES if name.startswith(("slope", "own_slope"))]
_OF_LASSO = ("penalty", "duality_gap", "r2", "control_coefficient", *_SLOPES)  # their intervals stay NaN
_OF_AUTO = [
    name
    for name in VARIABLES
    if name not in (*_OF_LASSO[:2], "status", "reason", "samples_used", "action_range", "control_mean")
]


def block_dataset(
    design: Design,
    block: np.ndarray,
    basis: Basis,
    knots: np.ndarray,
    results: list[dict[str, Any]],
    shared: np.ndarray | None,
) -> xr.Dataset:
    """The estimate of a block, from each player's values of the variables above and of the fields of `Game`.

    A player lacks what could not be found. `shared` holds the sums that aggregates may load on; the lasso has none.
    """

    def stacked(name: str, empty: float, *least: int) -> np.ndarray:
        return _padded([result.get(name) for result in results], empty, least)

    size, actions, controls = basis.size, design.actions[:, block], design.controls.names
    game = Game(
        design.players[block], basis, knots, stacked("own", 0.0, size), stacked("source", -1, 1),
        stacked("coefficient", 0.0, 1, size, size - 1), design.budget, stacked("joint_source", -1, 0, 2),
        stacked("joint_coefficient", 0.0, 0, size - 1, size - 1), None if shared is None else _aggregates(results, shared),
    )  # fmt: skip
    values = {"action_range": np.stack([np.fmin.reduce(actions), np.fmax.reduce(actions)], axis=-1)}
    values |= {
        name: np.array([result[name] for result in results]) for name in ("status", "reason", "samples_used")
    }
    sizes = {"neighbor": game.source.shape[1], "decision": basis.decisions, "control": len(controls)}
    for name in _OF_LASSO if shared is None else _OF_AUTO:
        variable = VARIABLES[name]
        if controls or "control" not in variable.dims:
            empty = np.nan if variable.padding is None else variable.padding
            values[name] = stacked(name, empty, *(sizes[dim] for dim in variable.dims[1:]))
    coords: dict[str, Any] = {"bound": ["low", "high"], **positions(block)}
    if controls:
        coords["control"], values["control_mean"] = (
            controls,
            np.array([design.controls.of(at).means for at in block]),
        )
    described = build(VARIABLES, values, coords).drop_vars("player")
    return game.to_dataset().assign(described.data_vars.variables).assign_coords(described.coords.variables)


def _aggregates(results: list[dict[str, Any]], shared: np.ndarray) -> Aggregates | None:
    if not any(result.get("aggregates") for result in results):
        return None
    size, shared = shared.shape[-1], shared if len(shared) else np.zeros((1, *shared.shape[1:]))
    least = ((1,), (1, size), (len(shared),), (2,), (size, DEGREE))
    arrays = []
    for name, shape in zip(AGGREGATE_VARIABLES, least, strict=False):
        empty = -1 if name == "aggregate_member" else 0.0
        each = [
            _padded([one[name] for one in result.get("aggregates", ())], empty, shape) for result in results
        ]
        arrays.append(_padded(each, empty, (1, *shape)))
    return Aggregates(arrays[0].astype(np.int32), *arrays[1:], shared=shared)  # type: ignore[misc]


def _padded(values: list[Any], empty: float, least: tuple[int, ...]) -> np.ndarray:
    """The values, stacked and filled up to the largest. Their shape is at `least` this."""
    given = {
        at: each for at, value in enumerate(values) if value is not None and (each := np.asarray(value)).size
    }
    shapes = {least, *(value.shape for value in given.values())}
    array = np.full((len(values), *map(max, zip(*shapes, strict=True))), empty)
    for at, value in given.items():
        where: tuple[Any, ...] = (at, *map(slice, value.shape))
        array[where] = value
    return array
