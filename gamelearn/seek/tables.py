"""`actions.csv` of a search, and `next.csv` of a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gamelearn.files.sheet import key


def found_table(found: xr.Dataset) -> pd.DataFrame:
    """A row for each player and decision, from a search's `equilibria.zarr`."""
    found = found.isel(equilibrium=0, drop=True, missing_dims="ignore")
    prefix = "team_" * (found.attrs["seek"] == "team_optimum")
    columns = {"owner": "owner"} if not prefix and (found["owner"] != found["player"]).any() else {}
    columns |= {"baseline": "baseline_action", found.attrs["seek"]: f"{prefix}action"}
    columns |= {name: prefix + name for name in ("payoff", "regret", "regret_high")}
    columns["converged"] = "condition_converged" if "condition" in found.dims else "converged"
    order = [dim for dim in ("replicate", "condition", "player", "decision") if dim in found.dims]
    table = (
        xr.Dataset({name: found[source] for name, source in columns.items()})
        .to_dataframe(order)
        .reset_index()
    )
    keywords = [name for name in found.coords if found[name].dims == ("condition",)]
    table = table[[*dict.fromkeys(["replicate", *keywords, *table])]]
    if found.sizes["decision"] == 1:
        table["decision"] = "action"
    return table.drop(columns="replicate" if found.sizes["replicate"] == 1 else [])


def next_table(proposed: xr.Dataset, samples: xr.Dataset, names: Mapping[str, Any]) -> pd.DataFrame:
    """Rows under the header of the user's table, with new numbers for the samples and blanks to fill in."""
    action = proposed["action"].values[0]
    count, _, decisions = action.shape
    used = pd.to_numeric(pd.Series(samples["sample"].values), errors="coerce")
    numbers = int(max(used.max() + 1 if used.notna().any() else 0, len(used))) + np.arange(count)
    sample, player, split = names["sample"][0], names["player"][0], len(names["action"]) < decisions
    plain = [sample, player, *[names["decision"]] * split, *names["action"], names["payoff"]]
    header = list(samples.attrs.get("header", plain))
    place = {key(name): at for at, name in enumerate(header)} | {name: at for at, name in enumerate(header)}
    if "action_columns" in samples.attrs:
        table = pd.DataFrame(
            action.swapaxes(1, 2).reshape(count, -1), columns=samples.attrs["action_columns"]
        )
        table = table.drop(columns=-1, errors="ignore").assign(**{sample: numbers})
    else:
        levels = {sample: numbers, player: proposed["player"].values}
        levels |= {names["decision"]: proposed["decision"].values} if split else {}
        index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
        table = (
            pd.DataFrame(action.reshape(len(index), -1), index, names["action"])
            .dropna(how="all")
            .reset_index()
        )
        if len(names["player"]) > 1:
            table[names["player"]] = table[player].str.split("/", n=len(names["player"]) - 1, expand=True)
    table = table.rename(
        columns=lambda name: place.get(name, place.get(key(name))) if isinstance(name, str) else name
    )
    return table.reindex(columns=range(len(header))).set_axis(header, axis=1)
