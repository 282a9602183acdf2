"""What an estimate holds beside the variables of a game, and how players' results become one."""

from typing import Any

import numpy as np
import xarray as xr

from gamelearn.estimate.design import Design
from gamelearn.model.basis import Basis
from gamelearn.model.game import VARIABLES as GAME_VARIABLES
from gamelearn.model.game import Game
from gamelearn.model.schema import Variable, build, positions

Z90 = 1.6449  # half the width of a 90% interval, in standard errors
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
    "share": Variable(_EDGE, "share of the payoff's variance that the neighbour moves"),
    "confidence": Variable(_EDGE, "chance that the edge is real"),
    "ambiguous": Variable(_EDGE, "1 if a player who acts alike may be the source instead", 0),
    "r2": Variable(("player",), "share of the payoff's variance predicted for left-out samples"),
    "detectable": Variable(("player",), "strength at which an edge would be found about 4 times in 5"),
    "control_coefficient": Variable(("player", "control"), "change in the payoff for a unit of the control"),
    "control_mean": Variable(("player", "control"), "value of the control at which the game's payoffs hold"),
}


def block_dataset(
    design: Design, block: np.ndarray, basis: Basis, knots: np.ndarray, results: list[dict[str, Any]]
) -> xr.Dataset:
    """The estimate of a block, from each player's values of the variables above and of the fields of `Game`."""

    def slots(name: str, empty: float, *shape: int, least: int = 1) -> np.ndarray:
        values = [result.get(name, ()) for result in results]
        array = np.full((len(block), max(least, *map(len, values)), *shape), empty)
        for row, value in zip(array, values, strict=True):
            if len(value):
                row[: len(value)] = value
        return array

    size, actions = basis.size, design.actions[:, block]
    game = Game(
        design.players[block], basis, knots, np.array([result["own"] for result in results]),
        slots("source", -1), slots("coefficient", 0.0, size, size - 1), design.budget,
        slots("joint_source", -1, 2, least=0), slots("joint_coefficient", 0.0, size - 1, size - 1, least=0),
    )  # fmt: skip
    values = {"action_range": np.stack([np.fmin.reduce(actions), np.fmax.reduce(actions)], axis=-1)}
    for name in filter(results[0].__contains__, VARIABLES):
        variable = VARIABLES[name]
        if variable.dims == _EDGE:
            values[name] = slots(name, np.nan if variable.padding is None else variable.padding)
        elif (array := np.array([result[name] for result in results])).size:
            values[name] = array
    coords: dict[str, Any] = {"bound": ["low", "high"], **positions(block)}
    if "control_coefficient" in values:
        coords["control"], values["control_mean"] = design.control_means(block)
    described = build(VARIABLES, values, coords).drop_vars("player")
    return game.to_dataset().assign(described.data_vars.variables).assign_coords(described.coords.variables)
