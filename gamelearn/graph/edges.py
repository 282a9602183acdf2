"""The edges and the nodes of a game, true or learned."""

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.schema import names, with_replicates

_SLOTS = ("replicate", "player", "neighbor")


def edges(estimate: xr.Dataset) -> pd.DataFrame:
    """List who affects whom: in each row, the action of `source` moves the payoff of `target`.

    Parameters
    ----------
    estimate
        A learned or true game.

    Returns
    -------
    DataFrame
        The rows of `edges.csv`, ordered by replicate, target and source. `strength` is the size of the effect
        in the payoff's units. An estimate adds `slope`, the mean change in the payoff for one unit more of
        the action. The default estimator also gives intervals for both, and a `confidence`.

    Examples
    --------
    >>> import gamelearn
    >>> game = gamelearn.generate_game(players=4, in_degree=1, utility="linear_quadratic")
    >>> gamelearn.edges(game)["target"].tolist()
    ['p0', 'p1', 'p2', 'p3']
    """
    if not isinstance(estimate, xr.Dataset) or "source" not in estimate:
        raise InputError("Expected a game or an estimate, as `learn` returns it.")
    estimate = with_replicates(estimate)
    source = estimate["source"].transpose(*_SLOTS).values
    replicate, target, slot = np.nonzero(source >= 0)
    order = np.lexsort((source[replicate, target, slot], target, replicate))
    at = replicate[order], target[order], slot[order]
    who = names(estimate)
    columns = {
        "replicate": estimate["replicate"].values[at[0]],
        "source": who[source[at]],
        "target": who[at[1]],
    }
    described = [
        str(name) for name, values in estimate.items() if set(values.dims) - {"decision"} == set(_SLOTS)
    ]
    for name in sorted(
        set(described) - {"source"}, key=lambda name: (name[:5] != "stren", name[:5] != "slope", name)
    ):
        values = estimate[name].transpose(*_SLOTS, ...).values[at]
        if values.ndim == 1 or values.shape[1] == 1:
            columns[name] = values.ravel()
        else:
            columns |= {
                f"{name}_{label}": each
                for label, each in zip(estimate["decision"].values, values.T, strict=True)
            }
    return pd.DataFrame(columns)


def players(one: xr.Dataset) -> pd.DataFrame:
    """A row for each player of one replicate, with every variable that has one value for it."""
    described = sorted(
        str(name) for name, values in one.items() if set(values.dims) == {"replicate", "player"}
    )
    return pd.DataFrame({"player": names(one)} | {name: one[name].values.ravel() for name in described})


def positions_of(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Of an estimate's players among those of the true game, or the reverse. They must be the same."""
    found = pd.Index(among).get_indexer(wanted)
    if len(wanted) != len(among) or (found < 0).any():
        raise InputError("The estimate and the true game have different players.")
    return found
