"""The edges of a game, true or learned."""

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.schema import names

_SLOTS = ("replicate", "player", "neighbor")


def edges(estimate: xr.Dataset) -> pd.DataFrame:
    """A row for each edge, as in `edges.csv`: `source`'s action moves `target`'s payoff.

    Rows are ordered by replicate, target and source, with players in the dataset's order.
    """
    if not isinstance(estimate, xr.Dataset) or "source" not in estimate:
        raise InputError("Expected a game or an estimate, as `learn` returns it.")
    if "replicate" not in estimate.dims:
        estimate = estimate.expand_dims("replicate")
    source = estimate["source"].transpose(*_SLOTS).values
    replicate, target, slot = np.nonzero(source >= 0)
    order = np.lexsort((source[replicate, target, slot], target, replicate))
    at = replicate[order], target[order], slot[order]
    players = names(estimate)
    columns = {
        "replicate": estimate["replicate"].values[at[0]],
        "source": players[source[at]],
        "target": players[at[1]],
    }
    described = [
        name for name, values in estimate.items() if set(values.dims) == set(_SLOTS) and name != "source"
    ]
    for name in sorted(map(str, described), key=lambda name: (not name.startswith("strength"), name)):
        columns[name] = estimate[name].transpose(*_SLOTS).values[at]
    return pd.DataFrame(columns)
