"""The joint actions that are worth adding to a table."""

from typing import Any

import xarray as xr

from gamelearn.errors import InputError
from gamelearn.model.schema import Variable, build
from gamelearn.seek.solve import suggest
from gamelearn.settings import limits

VARIABLES = {
    "action": Variable(("sample", "player", "decision"), "joint action to try next"),
    "verdict": Variable((), "how good the best sample is, in words"),
}


def make(settings: dict[str, Any], samples: xr.Dataset) -> xr.Dataset:
    """Unless they were asked for, whatever stands in their way is told, and does not stop the run."""
    asked, stakes = (
        settings["next"] is not None,
        {key: settings[key] for key in ("owners", "baseline", "seed")},
    )
    if not asked and samples.sizes["player"] > limits.UNASKED:
        return build(
            VARIABLES, {"verdict": f"With over {limits.UNASKED} players, set `next: true` to get them."}
        )
    try:
        actions = suggest(samples.load(), **settings["next"] or {}, **stakes)
    except InputError as error:
        if asked:
            raise
        return build(VARIABLES, {"verdict": str(error)})
    values = {"action": actions.values, "verdict": actions.attrs["verdict"]}
    return build(
        VARIABLES, values, {str(dim): actions[dim].values for dim in actions.dims}, {"asked": int(asked)}
    )
